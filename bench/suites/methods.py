"""Every method, beside its peer and through each interface

The inputs are generated, from a seed that nothing was tuned on, and the result is measured on
2,000 fresh examples. Every program has one thread, and its CPU time includes starting and reading.
`(none)` is `learn` with no method. Where no other tool does the job, the rival is another method.
"""

import importlib.util
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import generated as data
import lexicons
from harness import Bench, Table, Word

from suites import _flexfringe

PEER_SECONDS = 60

# Prints the CPU seconds to learn from a file and to answer the inputs in another.
PYTHON = """
import sys, time, fsinfer
method = None if sys.argv[1] == "(none)" else sys.argv[1]
inputs = open(sys.argv[3], encoding="utf-8").read().splitlines()
start = time.process_time()
model = fsinfer.learn(sys.argv[2], method, threads=1)
learned = time.process_time()
model.apply(inputs, threads=1)
print(learned - start, time.process_time() - learned)
"""


class Task(NamedTuple):
    """What to learn from, what to test on, and the field of `eval` that judges the result."""

    train: data.Generator
    test: data.Generator
    measure: str


class Figures(NamedTuple):
    """What one program did on one task."""

    cpu: float
    peak_mb: float
    quality: float


Rival = Callable[[Bench, Task, lexicons.Task], Figures | str]
"""Gives a rival's figures, or says why there are none."""


def own(method: str) -> Rival:
    """One of fsinfer's methods, with any options."""

    def learn(bench: Bench, task: Task, files: lexicons.Task) -> Figures:
        named = [] if method == "(none)" else ["--method", *method.split()]
        run = bench.fsinfer("learn", files.train, "-o", "m.fsi", "--threads", 1, *named)
        return Figures(run.cpu, run.peak_mb, bench.evaluate("m.fsi", files.test)[task.measure])

    return learn


def python_peer(name: str) -> Rival:
    """The function `name` of `_peers.py`."""

    def learn(bench: Bench, _task: Task, files: lexicons.Task) -> Figures | str:
        python = os.environ.get("NUMPY1_PYTHON") if name == "splearn" else None
        seconds = PEER_SECONDS // (6 if bench.quick else 1)
        limited = ("env", "OMP_NUM_THREADS=1", "timeout", seconds, python or sys.executable)
        script = Path(__file__).with_name("_peers.py")
        run = bench.run(*limited, script, name, files.train, files.test, allow=(0, 3, 124))
        if run.status != 0:
            return "absent" if run.status == 3 else f"over {seconds}"
        return Figures(run.json()["cpu"], run.peak_mb, run.json()["quality"])

    return learn


def flexfringe(heuristic: str) -> Rival:
    """FlexFringe, with one of the settings that it ships."""

    def rows(path: Path) -> list[tuple[list[str], str]]:
        cells = [(*line.split("\t"), "1") for line in path.read_text().splitlines()]
        return [(row[0].split() if row[0][-1].isdigit() else list(row[0]), row[1]) for row in cells]

    def learn(bench: Bench, _task: Task, files: lexicons.Task) -> Figures | str:
        if bench.flexfringe is None:
            return "absent"
        lines = [f"{label} {len(word)} {' '.join(word)}" for word, label in rows(files.train)]
        sample = bench.write("peer.dat", "\n".join([f"{len(lines)} 20", *lines]) + "\n")
        run, machine = _flexfringe.learn(bench, bench.flexfringe, heuristic, sample)
        right = (machine.accepts(word) == (label == "1") for word, label in rows(files.test))
        return Figures(run.cpu, run.peak_mb, fmean(right))

    return learn


def phonetisaurus(bench: Bench, _task: Task, files: lexicons.Task) -> Figures | str:
    """Phonetisaurus, with its usual settings."""
    for peer in lexicons.measure_peer(bench, [files]):
        return Figures(peer.training_cpu, peer.peak_mb, 1 - peer.word_error / 100)
    return "absent"


RIVALS = {
    "AALpy's RPNI": python_peer("aalpy_dfa"),
    "AALpy's Mealy RPNI": python_peer("aalpy_mealy"),
    "AALpy's Moore RPNI": python_peer("aalpy_moore"),
    "FlexFringe's EDSM": flexfringe("edsm"),
    "FlexFringe's AIC": flexfringe("aic"),
    "FlexFringe's ALERGIA": flexfringe("alergia"),
    "SigmaPie's OSTIA": python_peer("sigmapie_ostia"),
    "SigmaPie's SL": python_peer("sigmapie_local"),
    "hmmlearn": python_peer("hmmlearn"),
    "scikit-splearn": python_peer("splearn"),
    "Phonetisaurus": phonetisaurus,
}

TASKS = {
    "labelled": Task(data.labelled, data.labelled, "accuracy"),
    "patterned": Task(data.patterned, data.patterned, "accuracy"),
    "anomalies": Task(data.traces, data.anomalies, "accuracy"),
    "traces": Task(data.traces, data.traces, "perplexity"),
    "brackets": Task(data.brackets, data.brackets, "perplexity"),
    "steps": Task(data.steps, data.steps, "accuracy"),
    "rewritten": Task(data.rewritten, data.rewritten, "accuracy"),
    "variants": Task(data.variants, data.variants, "perplexity"),
    "hidden": Task(data.hidden, data.hidden, "perplexity"),
    "spoken": Task(data.spoken, data.spoken, "accuracy"),
}

# A method, its task, the usual number of examples, and its rival.
JOBS = [
    ("mca", "labelled", 20_000, "`pta`"),
    ("pta", "labelled", 20_000, "`rpni`"),
    ("rpni", "labelled", 20_000, "AALpy's RPNI"),
    ("edsm", "labelled", 20_000, "FlexFringe's EDSM"),
    ("beam", "labelled", 20_000, "FlexFringe's EDSM"),
    ("exact", "labelled", 20_000, "FlexFringe's EDSM"),
    ("(none)", "labelled", 20_000, "FlexFringe's EDSM"),
    ("patterns", "patterned", 1_000, "FlexFringe's EDSM"),
    ("mdl", "anomalies", 10_000, "FlexFringe's AIC"),
    ("alergia", "anomalies", 10_000, "FlexFringe's ALERGIA"),
    ("patterns", "anomalies", 10_000, "SigmaPie's SL"),
    ("spectral", "traces", 2_000, "scikit-splearn"),
    ("em", "traces", 2_000, "hmmlearn"),
    ("(none)", "traces", 2_000, "hmmlearn"),
    ("grammar", "brackets", 10_000, "`em`"),
    ("mealy", "steps", 20_000, "AALpy's Mealy RPNI"),
    ("moore", "steps", 20_000, "AALpy's Moore RPNI"),
    ("ostia", "rewritten", 10_000, "SigmaPie's OSTIA"),
    ("islfla", "rewritten", 10_000, "`ostia`"),
    ("sosfia", "rewritten", 10_000, "`ostia`"),
    ("equations", "rewritten", 10_000, "`ostia`"),
    ("(none)", "rewritten", 10_000, "`ostia`"),
    ("sdt", "variants", 10_000, "`pair-ngram`"),
    ("completion", "hidden", 10_000, "`em --states 1`"),
    ("em", "hidden", 2_000, "`em --states 1`"),
    ("pair-ngram", "spoken", 50_000, "Phonetisaurus"),
    ("pair-ensemble", "spoken", 2_000, "Phonetisaurus"),
]


def write(bench: Bench, name: str, rows: list[str]) -> Path:
    """A scratch file of `rows`."""
    return bench.write(name, "".join(f"{row}\n" for row in rows))


def library_timer() -> str:
    """The program of `benches/library.rs`, built if need be."""
    build = ["cargo", "bench", "--no-run", "--bench", "library", "--message-format", "json"]
    built = subprocess.run(build, cwd=Path(__file__).parent, check=True, capture_output=True)
    targets = [line for line in map(json.loads, built.stdout.splitlines()) if "target" in line]
    return next(str(line["executable"]) for line in targets if line["target"]["name"] == "library")


def cells(figures: Figures | str, task: Task) -> list[Word]:
    """CPU time, memory and result."""
    if isinstance(figures, str):
        return [figures, "", ""]
    quality = format(figures.quality, ".2%" if task.measure == "accuracy" else ".4f")
    return [figures.cpu, round(figures.peak_mb), quality]


def run(bench: Bench) -> Iterator[Table]:
    """Each job beside its rival, and then through the command, the library and Python."""
    rivals = Table(
        "Beside a rival",
        ["Method and data", "Examples", "CPU s", "MB", "Result"]
        + ["Rival", "Its CPU s", "Its MB", "Its result"],
        "A result is an accuracy, or else a perplexity, where less is better. On `anomalies`, half "
        "of the test traces have a stray event. scikit-splearn is told the target's size, and its "
        "weights need not add up to 1.",
        plot=["CPU s", "Its CPU s"],
    )
    interfaces = Table(
        "Through each interface",
        ["Method and data"]
        + [f"{job}: {way}" for job in ("Learn", "Apply") for way in ("command", "Rust", "Python")],
        "Milliseconds to learn from the same file, and to answer its inputs. Only the command's "
        "include starting, and saving or loading the model.",
    )
    timer, has_package = library_timer(), importlib.util.find_spec("fsinfer") is not None
    known: dict[tuple[str, lexicons.Task], Figures | str] = {}
    for method, name, usual, rival in JOBS:
        task, count = TASKS[name], usual // (10 if bench.quick else 1)
        rows = task.train(count, 1)
        train = write(bench, f"{name}-{count}.txt", rows)
        files = lexicons.Task(train, write(bench, f"{name}.test", task.test(2000, 2)))
        if (rival, files) not in known:
            known[rival, files] = (RIVALS.get(rival) or own(rival.strip("`")))(bench, task, files)
        ours, title = cells(own(method)(bench, task, files), task), f"{method}, {name}"
        rivals.add(title, count, *ours, rival, *cells(known[rival, files], task))

        inputs = write(bench, "inputs.txt", [row.split("\t")[0] for row in rows])
        applied = bench.fsinfer("apply", "m.fsi", inputs, "-q", "--threads", 1, allow=(0, 3))
        programs = [[timer]] + [[sys.executable, "-c", PYTHON]] * has_package
        times = [(str(ours[0]), str(applied.cpu))]
        for program in programs:
            learning, applying = bench.run(*program, method, train, inputs).stdout.split()
            times.append((learning, applying))
        absent = ["absent"] * (not has_package)
        learning_ms, applying_ms = ([1000 * float(time[at]) for time in times] for at in (0, 1))
        interfaces.add(title, *learning_ms, *absent, *applying_ms, *absent)
    yield rivals
    yield interfaces
