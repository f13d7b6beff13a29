"""Learn with a Python peer, and print as JSON its CPU seconds until then and its test result.

The arguments are the peer's name, a training file and a test file. Status 3 means it is absent.
"""

import contextlib
import json
import math
import sys
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from statistics import fmean
from typing import Any

Rows = list[list[str]]
Test = Callable[[Rows], float]

STATES = 10
"""As many as the target of the traces has."""


def _walk(machine: Any, word: str) -> list[Any]:
    """The states of an AALpy machine after each letter, as far as it has transitions."""
    states = [machine.initial_state]
    for letter in word:
        if letter not in states[-1].transitions:
            break
        states.append(states[-1].transitions[letter])
    return states


def _rpni(data: list[tuple[tuple[str, ...], Any]], kind: str) -> Any:
    return import_module("aalpy.learning_algs").run_RPNI(data, kind, print_info=False)


def aalpy_dfa(train: Rows) -> Test:
    """RPNI, and its accuracy."""
    machine = _rpni([(tuple(word), label == "1") for word, label in train], "dfa")

    def accepts(word: str) -> bool:
        states = _walk(machine, word)
        return len(states) > len(word) and bool(states[-1].is_accepting)

    return lambda test: fmean(accepts(word) == (label == "1") for word, label in test)


def _aalpy_steps(train: Rows, kind: str) -> Test:
    machine = _rpni([(tuple(x[: i + 1]), o) for x, y in train for i, o in enumerate(y)], kind)

    def outputs(word: str) -> list[str]:
        states = _walk(machine, word)
        if kind == "moore":
            return [state.output for state in states[1:]]
        return [state.output_fun.get(letter) for state, letter in zip(states, word, strict=False)]

    return lambda test: fmean(outputs(word) == list(output) for word, output in test)


def aalpy_mealy(train: Rows) -> Test:
    """RPNI for Mealy machines, and the share of traces with every output right."""
    return _aalpy_steps(train, "mealy")


def aalpy_moore(train: Rows) -> Test:
    """The same for Moore machines."""
    return _aalpy_steps(train, "moore")


def sigmapie_ostia(train: Rows) -> Test:
    """OSTIA, and its accuracy."""
    alphabets = (sorted({letter for row in train for letter in row[side]}) for side in (0, 1))
    machine = import_module("sigmapie.ostia").ostia(list(map(tuple, train)), *alphabets)

    def is_right(word: str, output: str) -> bool:
        try:
            return bool(machine.rewrite(word) == output)
        except ValueError:
            return False

    return lambda test: fmean(is_right(word, output) for word, output in test)


def sigmapie_local(train: Rows) -> Test:
    """A strictly 2-local grammar, and its accuracy."""

    def spelled(trace: str) -> str:
        return "".join(chr(0x100 + int(event[1:])) for event in trace.split())

    grammar = import_module("sigmapie").SL(k=2, data=[spelled(row[0]) for row in train])
    grammar.extract_alphabet()
    grammar.learn()

    def accepts(trace: str) -> bool:
        return set(grammar.ngramize_item(f">{spelled(trace)}<")) <= set(grammar.grammar)

    return lambda test: fmean(accepts(trace) == (label == "1") for trace, label in test)


def _numbered(rows: Rows) -> list[list[int]]:
    return [[int(event[1:]) for event in row[0].split()] for row in rows]


def hmmlearn(train: Rows) -> Test:
    """An HMM whose strings end in a symbol of their own, and its perplexity."""

    def column(rows: Rows) -> tuple[Any, list[int]]:
        strings = [[event + 1 for event in string] + [0] for string in _numbered(rows)]
        symbols = [[symbol] for string in strings for symbol in string]
        return import_module("numpy").array(symbols), list(map(len, strings))

    # An HMM needs a state for each arc of the target, which has three a state.
    model = import_module("hmmlearn.hmm").CategoricalHMM(
        3 * STATES + 1, n_iter=100, implementation="scaling", random_state=0
    )
    model.fit(*column(train))
    return lambda test: math.exp(-model.score(*column(test)) / sum(column(test)[1]))


def splearn(train: Rows) -> Test:
    """Spectral learning, and its perplexity. Negative weights count by their size."""

    def load(rows: Rows) -> Any:
        lines = [" ".join(map(str, [len(string), *string])) for string in _numbered(rows)]
        Path("peer.dat").write_text("\n".join([f"{len(lines)} 20", *lines]) + "\n")
        return import_module("splearn.datasets.base").load_data_sample("peer.dat").data

    model = import_module("splearn").Spectral(
        rank=STATES, lrows=3, lcolumns=3, version="factor", mode_quiet=True
    )
    model.fit(load(train))

    def perplexity(test: Rows) -> float:
        total = sum(math.log(max(abs(weight), 1e-300)) for weight in model.predict(load(test)))
        return math.exp(-total / sum(len(string) + 1 for string in _numbered(test)))

    return perplexity


def main(name: str, train: str, test: str) -> None:
    """Learn and test."""

    def read(path: str) -> Rows:
        return [line.split("\t") for line in Path(path).read_text(encoding="utf-8").splitlines()]

    with contextlib.redirect_stdout(sys.stderr):
        try:
            judge = globals()[name](read(train))
        except ImportError:
            sys.exit(3)
        result = {"cpu": time.process_time(), "quality": judge(read(test))}
    print(json.dumps(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
