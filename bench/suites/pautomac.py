"""PAutomaC

Plain `learn` on the problems of PAutomaC (Verwer, Eyraud and de la Higuera), except problem 22. A
score is the perplexity of the test strings, with the target's and the model's probabilities each
normalised over them. The excess is that score less the target's own.
"""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean, median

from harness import Bench, Table

SECONDS = 8
PROBLEMS = [problem for problem in range(1, 49) if problem != 22]


def read_strings(path: Path) -> list[list[str]]:
    """The symbols of each string of a problem's file."""
    return [line.split()[1:] for line in path.read_text().splitlines()[1:]]


def excess(folder: Path, problem: int, scores: Sequence[float]) -> float:
    """How far the log probabilities `scores` of a problem's test strings are from perfect."""
    solution = (folder / f"{problem}.pautomac_solution.txt").read_text().split()[1:]
    total = sum(map(float, solution))
    truth = [float(probability) / total for probability in solution]
    scale = math.log(sum(map(math.exp, scores)))
    cross = -sum(p * (score - scale) for p, score in zip(truth, scores, strict=True) if p)
    return math.exp(cross) - math.exp(-sum(p * math.log(p) for p in truth if p))


def run(bench: Bench) -> Iterator[Table]:
    """Each problem, and then the summary."""
    note = (
        f"Each problem has `--time-limit {SECONDS}`. That is wall time, so the CPU column shows "
        "how much of the machine a run had; more gives a lower excess."
    )
    if not bench.pautomac:
        yield Table("Problems", ["Not run"], "The suite needs `--pautomac`.")
        return
    table = Table("Problems", ["Problem", "Excess", "Model", "CPU s", "Peak MB"], note)
    figures = []
    for problem in PROBLEMS[::16] if bench.quick else PROBLEMS:
        train, test = (bench.pautomac / f"{problem}.pautomac.{part}" for part in ("train", "test"))
        learned = bench.fsinfer("learn", train, "-o", "m", "--time-limit", SECONDS)
        lines = bench.fsinfer("score", "m", test).stdout.splitlines()
        figures.append(excess(bench.pautomac, problem, [float(x.split("\t")[-1]) for x in lines]))
        method = bench.fsinfer("show", "m", "--json").json()["method"]
        table.add(problem, figures[-1], method, learned.cpu, learned.peak_mb)
    summary = Table("Summary", ["Problems", "Mean excess", "Median excess", "Worst excess"], note)
    summary.add(len(figures), mean(figures), median(figures), max(figures))
    yield summary
    yield table
