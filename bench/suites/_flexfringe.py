"""Running FlexFringe, and reading the machine that it writes."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import Bench, Run


@dataclass(frozen=True)
class Machine:
    """A deterministic machine whose start is called -1."""

    arcs: dict[tuple[str, str], str]
    accepting: set[str]

    def accepts(self, symbols: Sequence[str]) -> bool:
        """Whether `symbols` lead to a state in which an accepted string ended."""
        state = "-1"
        for symbol in symbols:
            state = self.arcs.get((state, symbol), "")
        return state in self.accepting


def learn(bench: Bench, binary: Path, heuristic: str, sample: Path) -> tuple[Run, Machine]:
    """Learn from an Abbadingo file with one of the settings that FlexFringe ships."""
    settings = binary.parent / "ini" / f"{heuristic}.ini"
    run = bench.run(binary, "--ini", settings, "--outputfile", "peer", sample)
    machine = json.loads((bench.scratch / "peer.final.json").read_text())
    arcs = {(edge["source"], edge["name"]): edge["target"] for edge in machine["edges"]}
    # A node's label is the one place that counts its strings by their labels in the file.
    finals = {str(node["id"]): node["label"].split("path:")[0].split() for node in machine["nodes"]}
    accepting = {
        state
        for state, counts in finals.items()
        if any(count.startswith("1:") and count != "1:0" for count in counts)
    }
    return run, Machine(arcs, accepting)
