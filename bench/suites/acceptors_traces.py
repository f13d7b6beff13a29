"""Machines from traces

Mealy machines of real protocol implementations, and anomalies in HDFS logs. Every run has one
thread, and its CPU time includes starting and reading.
"""

import importlib.util
import random
import sys
from collections.abc import Iterator
from pathlib import Path

from harness import Bench, Table

from suites import _flexfringe

Walks = list[tuple[list[str], list[str]]]


def sampled_walks(bench: Bench, count: int, seed: int) -> Walks:
    """Random walks through `target.fsi`."""
    lines = bench.fsinfer("sample", "target.fsi", "-n", count, "--seed", seed).stdout.splitlines()
    sides = list(zip(*(line.split("\t") for line in lines), strict=True))
    joiners = [" || " if any(" || " in text for text in side) else " " for side in sides]
    return [(i.split(joiners[0]), o.split(joiners[1])) for i, o in zip(*sides, strict=True)]


def write_walks(bench: Bench, name: str, walks: Walks) -> Path:
    """Write walks without spaces inside symbols, so that both tools read the same file."""
    rows = ("\t".join(" ".join(s.replace(" ", "_") for s in side) for side in w) for w in walks)
    return bench.write(name, "\n".join(rows) + "\n")


def mealy(bench: Bench) -> Table:
    """`mealy` beside AALpy's RPNI."""
    count = 2000 if bench.quick else 10000
    has_peer = importlib.util.find_spec("aalpy") is not None
    table = Table(
        "Mealy machines",
        ["Target", "States", "Learned", "Accuracy", "From half", "CPU s", "MB"]
        + ["AALpy: learned", "Accuracy", "CPU s", "MB", "CPU ratio"] * has_peer,
        f"From {count:,} walks drawn by `fsinfer sample`, and from half of them. Accuracy is the "
        "share of the distinct walks among 2,000 others with every output right."
        + " AALpy is not installed."
        * (not has_peer),
    )
    targets = sorted((bench.data / "protocols").glob("[MT]*/*.dot"))
    for target in targets[:: 4 if bench.quick else 1]:
        bench.fsinfer("import", target, "-o", "target.fsi")
        walks = sampled_walks(bench, count, 1)
        others = {tuple(walk[0]): walk for walk in sampled_walks(bench, 2000, 2)}
        test = write_walks(bench, "test.tsv", list(others.values()))
        accuracies = []
        for part in (walks[: count // 2], walks):
            train = write_walks(bench, "train.tsv", part)
            ours = bench.fsinfer("learn", train, "--method", "mealy", "--threads", 1, "-o", "m.fsi")
            accuracies.append(float(bench.evaluate("m.fsi", test)["accuracy"]))
        sizes = [
            bench.fsinfer("show", m, "--json").json()["states"] for m in ("target.fsi", "m.fsi")
        ]
        row = [target.stem, *sizes, *reversed(accuracies), ours.cpu, ours.peak_mb]
        if has_peer:
            peer = bench.run(
                sys.executable, Path(__file__).with_name("_aalpy_mealy.py"), train, test
            )
            row += [peer.json()["states"], peer.json()["accuracy"], peer.cpu, peer.peak_mb]
            row.append(round(peer.cpu / ours.cpu))
        table.add(*row)
    return table


def hdfs(bench: Bench) -> Table:
    """Anomaly detection from normal traces alone."""
    names = ("hdfs_train", "hdfs_test_normal_sample", "hdfs_test_abnormal")
    train, normal, abnormal = (bench.data / "hdfs" / name for name in names)
    table = Table(
        "HDFS anomalies",
        ["Method", "Found %", "False alarms %", "CPU s", "MB"],
        "Learned from the normal training traces alone. FlexFringe's machine rejects a trace for "
        "an event or an end that its state never saw."
        + " FlexFringe was not given."
        * (bench.flexfringe is None),
    )
    target = "--false-alarms 0.004"
    for method in ("alergia", "mdl", f"alergia {target}", f"mdl {target}"):
        run = bench.fsinfer(
            "learn", train, "--method", *method.split(), "--threads", 1, "-o", "m.fsi"
        )
        rates = bench.fsinfer("eval", "m.fsi", normal, "--abnormal", abnormal, "--json").json()
        found, alarms = (100 * rates[name]["rate"] for name in ("found", "false_alarms"))
        table.add(f"`{method}`", f"{found:.2f}", f"{alarms:.2f}", run.cpu, run.peak_mb)
    if bench.flexfringe:
        traces = [line.split() for line in train.read_text().splitlines()]
        rows = [f"{len(traces)} 30", *(f"1 {len(trace)} {' '.join(trace)}" for trace in traces)]
        sample = bench.write("hdfs.dat", "\n".join(rows) + "\n")
        run, machine = _flexfringe.learn(bench, bench.flexfringe, "aic", sample)
        rejected = []
        for path in (abnormal, normal):
            verdicts = [machine.accepts(line.split()) for line in path.read_text().splitlines()]
            rejected.append(f"{100 * verdicts.count(False) / len(verdicts):.2f}")
        table.add("FlexFringe, AIC", *rejected, run.cpu, run.peak_mb)
    return table


def scale(bench: Bench) -> Table:
    """Time and memory on large inputs."""
    rng = random.Random(1)
    size = 100_000 if bench.quick else 1_000_000

    def traces(count: int, length: int, symbols: int) -> list[list[int]]:
        return [rng.choices(range(symbols), k=rng.randrange(1, 2 * length)) for _ in range(count)]

    table = Table(
        "Scale",
        ["Input", "Method", "States", "CPU s", "MB"],
        "Uniformly random strings. For `edsm`, those whose sum is a multiple of 3 are accepted.",
    )
    for name, strings in (
        (f"{size:,} symbols of 10", traces(size // 20, 20, 10)),
        (f"{10 * size:,} symbols of 10", traces(size // 2, 20, 10)),
        (f"{size:,} symbols of 10,000", traces(size // 20, 20, 10_000)),
        (f"one string of {size:,}", [rng.choices(range(10), k=size)]),
    ):
        texts = [" ".join(f"e{symbol}" for symbol in string) for string in strings]
        labels = ["+" if sum(string) % 3 == 0 else "-" for string in strings]
        bench.write("traces.txt", "\n".join(texts) + "\n")
        bench.write(
            "labelled.txt", "".join(f"{a} {b}\n" for a, b in zip(labels, texts, strict=True))
        )
        for method in ("edsm", "alergia", "mdl"):
            data = "labelled.txt" if method == "edsm" else "traces.txt"
            run = bench.fsinfer("learn", data, "--method", method, "--threads", 1, "-o", "m.fsi")
            states = bench.fsinfer("show", "m.fsi", "--json").json()["states"]
            table.add(name, f"`{method}`", states, run.cpu, run.peak_mb)
    return table


def run(bench: Bench) -> Iterator[Table]:
    """Every table of this suite."""
    yield mealy(bench)
    yield hdfs(bench)
    yield scale(bench)
