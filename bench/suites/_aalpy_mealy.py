"""Learn a Mealy machine with AALpy's passive learner, and print its size and accuracy as JSON.

The arguments are a training file and a test file, each of `inputs<TAB>outputs` lines.
"""

import importlib
import json
import sys
from pathlib import Path
from typing import Any


def read(path: str) -> list[list[list[str]]]:
    """The inputs and outputs of each walk."""
    lines = Path(path).read_text().splitlines()
    return [[side.split() for side in line.split("\t")] for line in lines]


def follows(state: Any, inputs: list[str], outputs: list[str]) -> bool:
    """Whether the machine gives `outputs` from `state`."""
    for symbol, output in zip(inputs, outputs, strict=True):
        if state.output_fun.get(symbol) != output:
            return False
        state = state.transitions[symbol]
    return True


def main() -> None:
    """Learn and test."""
    prefixes = [
        (tuple(inputs[: step + 1]), output)
        for inputs, outputs in read(sys.argv[1])
        for step, output in enumerate(outputs)
    ]
    learners = importlib.import_module("aalpy.learning_algs")
    machine = learners.run_RPNI(prefixes, automaton_type="mealy", print_info=False)
    tests = read(sys.argv[2])
    right = sum(follows(machine.initial_state, inputs, outputs) for inputs, outputs in tests)
    print(json.dumps({"states": len(machine.states), "accuracy": right / len(tests)}))


if __name__ == "__main__":
    main()
