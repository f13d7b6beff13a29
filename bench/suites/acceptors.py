"""DFAs from labelled strings

Random problems are made as in Abbadingo One, and named by states / training strings. One is solved
when 99% of its 1,800 test strings are right. CPU time includes starting and reading.
"""

import importlib
import random
import statistics
from collections.abc import Iterator
from pathlib import Path

from harness import Bench, Run, Table, Word

from suites import _flexfringe

SOLVED = 0.99


def problem(bench: Bench, states: int, strings: int, seed: int, noise: float = 0) -> list[Path]:
    """Write a training file, with a share `noise` of its labels flipped, and a clean test file."""
    tool = importlib.import_module("random_dfa")
    train, test = tool.abbadingo_problem(states, strings, seed)
    rng = random.Random(seed)
    train = [(word, label ^ (rng.random() < noise)) for word, label in train]
    return [
        bench.write(n, tool.abbadingo_text(rows)) for n, rows in (("train", train), ("test", test))
    ]


def learn(bench: Bench, train: Path, method: str, *options: Word) -> Run:
    """Learn `m.fsi` by `method`, which may be "default"."""
    named = [] if method == "default" else ["--method", method]
    return bench.fsinfer("learn", train, *named, *options, "-o", "m.fsi")


def accuracy(bench: Bench, test: Path) -> float:
    """The accuracy of `m.fsi`."""
    return float(bench.evaluate("m.fsi", test)["accuracy"])


def edsm(bench: Bench) -> Table:
    """`edsm` beside FlexFringe's."""
    table = Table(
        "EDSM",
        ["Problem", "Tool", "Accuracy", "CPU s", "MB"],
        "Seed 1, on one thread." + " FlexFringe was not given." * (bench.flexfringe is None),
    )
    for states, strings in [(256, 36992), (512, 115000)][: 1 if bench.quick else 2]:
        name = f"{states} / {strings:,}"
        train, test = problem(bench, states, strings, 1)
        run = learn(bench, train, "edsm", "--threads", 1)
        table.add(name, "fsinfer", accuracy(bench, test), run.cpu, run.peak_mb)
        if bench.flexfringe:
            run, machine = _flexfringe.learn(bench, bench.flexfringe, "edsm", train)
            rows = [line.split() for line in test.read_text().splitlines()[1:]]
            right = statistics.fmean(machine.accepts(row[2:]) == (row[0] == "1") for row in rows)
            table.add(name, "FlexFringe", right, run.cpu, run.peak_mb)
    return table


def sparse(bench: Bench) -> Table:
    """`beam` and the default on sparse samples."""
    table = Table(
        "Sparse samples",
        ["Problem", "Method", "Seeds", "Solved", "Median accuracy", "Mean CPU s", "Most MB"],
        "With `--time-limit 30` on all cores, from seed 1. The size of the target is not given.",
    )
    both = ["beam", "default"]
    problems = [(64, 2499, 10, both), (128, 7553, 10, both), (256, 19834, 10, both)]
    problems += [(64, 1521, 20, both), (512, 60000, 2, ["beam"]), (128, 4382, 3, ["beam"])]
    for states, strings, seeds, methods in [(64, 2499, 3, both)] if bench.quick else problems:
        for method in methods:
            runs, scores = [], []
            for seed in range(1, seeds + 1):
                train, test = problem(bench, states, strings, seed)
                runs.append(learn(bench, train, method, "--time-limit", 30))
                scores.append(accuracy(bench, test))
            table.add(
                f"{states} / {strings:,}",
                method,
                seeds,
                sum(score >= SOLVED for score in scores),
                statistics.median(scores),
                statistics.fmean(run.cpu for run in runs),
                max(run.peak_mb for run in runs),
            )
    return table


def exact(bench: Bench) -> Table:
    """Proofs of minimality."""
    table = Table(
        "Proved minima",
        ["Samples", "Count", "Proved", "Median CPU s", "Most CPU s", "Most MB"],
        "DFAMiner's samples, named by the states of their targets, with `--time-limit 10`.",
    )
    for states in (12, 14, 16):
        runs, proved = [], 0
        for path in sorted((bench.data / "exact").glob(f"res{states}-*.txt")):
            runs.append(learn(bench, path, "exact", "--time-limit", 10, "--threads", 1))
            proved += bench.fsinfer("show", "m.fsi", "--json").json()["minimal"]
        times = [run.cpu for run in runs]
        memory = max(run.peak_mb for run in runs)
        table.add(states, len(runs), proved, statistics.median(times), max(times), memory)
    return table


def stamina(bench: Bench) -> Table:
    """The default on StaMinA."""
    table = Table(
        "StaMinA",
        ["Problem", "Chosen", "Score", "CPU s", "MB"],
        "With no method and `--time-limit 20`. The score is the harmonic mean of the accuracies on "
        "each label, on a held-out fifth of the distinct strings.",
    )
    scores = []
    for number in range(16, 100, 20) if bench.quick else range(1, 100, 5):
        train, test = (bench.data / "stamina" / f"{number}_{n}.txt" for n in ("train", "heldout"))
        run = learn(bench, train, "default", "--time-limit", 20)
        result = bench.evaluate("m.fsi", test)
        score = statistics.harmonic_mean([result["accept_accuracy"], result["reject_accuracy"]])
        scores.append(float(score))
        method = bench.fsinfer("show", "m.fsi", "--json").json()["method"]
        table.add(number, method, scores[-1], run.cpu, run.peak_mb)
    solved = sum(score >= SOLVED for score in scores)
    table.add(f"Mean; {solved} reach 0.99", "", statistics.fmean(scores), "", "")
    return table


def noise(bench: Bench) -> Table:
    """The default on wrong labels."""
    table = Table(
        "Wrong labels",
        ["Flipped", "Seed", "Accuracy", "States", "Rows listed", "CPU s", "MB"],
        "32 / 10,000 with no options, tested on clean strings.",
    )
    for share in (0.05, 0.15):
        for seed in range(1, 2 if bench.quick else 4):
            train, test = problem(bench, 32, 10000, seed, share)
            run = learn(bench, train, "default")
            shown = bench.fsinfer("show", "m.fsi", "--json").json()
            listed = len(shown.get("suspect_lines", []))
            score = accuracy(bench, test)
            table.add(f"{share:.0%}", seed, score, shown["states"], listed, run.cpu, run.peak_mb)
    return table


def run(bench: Bench) -> Iterator[Table]:
    """Every table of this suite."""
    for table in (edsm, sparse, exact, stamina, noise):
        yield table(bench)
