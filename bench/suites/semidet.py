"""Semi-deterministic transducers

Targets come from `random_sdt.py`, half of them with their output sets drawn from a shared pool,
which makes common factors and similar states frequent. A result is exact when `fsinfer compare`
finds no difference from the target. No other tool learns these machines, so there is no peer.
"""

import importlib
import pickle
import random
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

from harness import Bench, Run, Table

FIRST_SEED = 100_000  # the learners were developed on lower seeds
READING = ["--format", "tsv", "--header", "no", "--columns", "input,output", "--keep-empty"]
EPSILON = "@0@"

ORACLE = """
import pickle, sys
sys.path.append(sys.argv[1])
from random_sdt import is_pair
target = pickle.load(open("target.pickle", "rb"))
for line in sys.stdin:
    print("yes" if is_pair(target, *line.rstrip("\\n").split("\\t")) else "no", flush=True)
"""


def generator() -> Any:
    """The shared generator, which is importable only once a run has begun."""
    return importlib.import_module("random_sdt")


def as_att(target: Any) -> str:
    """A target as AT&T text, with a path of arcs for each member of each set."""
    end, lines = len(target.edges) + 1, []
    fresh = end

    def write(source: int, letter: str, members: list[str], destination: int) -> None:
        nonlocal fresh
        for member in members:
            state, symbols = source, list(member) or [EPSILON]
            for index, symbol in enumerate(symbols):
                fresh += 1
                following = destination if index + 1 == len(symbols) else fresh
                lines.append(f"{state}\t{following}\t{EPSILON if index else letter}\t{symbol}\n")
                state = following

    write(0, EPSILON, list(target.initial), 1)
    for state, (edges, final) in enumerate(zip(target.edges, target.final, strict=True), 1):
        for letter, (members, following) in edges.items():
            write(state, letter, list(members), following + 1)
        write(state, EPSILON, list(final or []), end)
    return "".join(lines) + f"{end}\n"


def make_target(bench: Bench, trial: int, states: int) -> Any:
    """A random target, which is also saved as target.fsi."""
    target = generator().random_sdt(FIRST_SEED + trial, states, pool=4 * (trial % 2))
    bench.fsinfer("import", bench.write("target.att", as_att(target)), "-o", "target.fsi")
    return target


def write_pairs(bench: Bench, pairs: list[tuple[str, str]]) -> Path:
    """Put `pairs` in the training file."""
    return bench.write("pairs.tsv", "".join(f"{x}\t{y}\n" for x, y in pairs))


def learn(bench: Bench, *options: str) -> tuple[Run, bool]:
    """Learn from the training file, and say whether the result is exact."""
    words = ["learn", "pairs.tsv", "--method", "sdt", "-o", "learned.fsi", "--json", *READING]
    run = bench.fsinfer(*words, *options, allow=(0, 1))
    compare = ["compare", "learned.fsi", "target.fsi"]
    return run, run.status == 0 and bench.fsinfer(*compare, allow=(0, 1)).status == 0


def write_characteristic(bench: Bench) -> int:
    """Make the target's characteristic sample the training file, and count its pairs."""
    text = bench.fsinfer("sample", "target.fsi", "--characteristic").stdout
    bench.write("pairs.tsv", text)
    return text.count("\n")


def characteristic(bench: Bench) -> Table:
    """Queries and a characteristic sample."""
    table = Table(
        "Queries and a characteristic sample",
        ["States", "Oracle", "Targets", "Exact", "Pairs", "Queries", "CPU s", "Peak MB"],
        "Medians, but the greatest memory. A program's time includes its own.",
    )
    each = 10 if bench.quick else 125
    bench.write("oracle.py", ORACLE)
    program = ["--oracle", f"'{sys.executable}' oracle.py '{bench.shared / 'tools'}'"]
    model = ["--oracle-model", "target.fsi"]
    bands = [(2, 5), (6, 10), (11, 20), (21, 30)]
    cases = [(low, high, each, "model") for low, high in bands]
    for low, high, count, oracle in [*cases, (21, 30, 3, "Python"), (1000, 1000, 1, "model")]:
        sizes, results = [], []
        for trial in range(count):
            target = make_target(bench, 1000 * low + trial, low + trial % (high - low + 1))
            (bench.scratch / "target.pickle").write_bytes(pickle.dumps(target))
            sizes.append(write_characteristic(bench))
            results.append(learn(bench, *(model if oracle == "model" else program)))
        runs = [run for run, _ in results]
        table.add(
            f"{low}–{high}" if low < high else low,
            oracle,
            count,
            sum(exact for _, exact in results),
            round(median(sizes)),
            round(median(run.json()["queries"] for run in runs)),
            median(run.cpu for run in runs),
            max(run.peak_mb for run in runs),
        )
    return table


def random_pairs(bench: Bench) -> Table:
    """Queries and a random sample."""
    table = Table(
        "Queries and random pairs",
        ["Pairs", "Targets", "Exact", "Accept their sample", "Median queries", "Median CPU s"],
        "Targets have 3 to 10 states.",
    )
    for size in (100, 1000):
        exact, consistent, runs = 0, 0, []
        for trial in range(16 if bench.quick else 200):
            target = make_target(bench, trial, 3 + trial // 2 % 8)
            path = write_pairs(bench, generator().sample_pairs(target, size, trial))
            run, is_exact = learn(bench, "--oracle-model", "target.fsi")
            exact += is_exact
            consistent += "-inf" not in bench.fsinfer("score", "learned.fsi", path).stdout
            runs.append(run)
        queries = round(median(run.json()["queries"] for run in runs))
        table.add(size, len(runs), exact, consistent, queries, median(run.cpu for run in runs))
    return table


def corrupted(output: str, rng: random.Random) -> str:
    """`output` with one symbol inserted, deleted or replaced."""
    while True:
        at = rng.randint(0, len(output))
        changed = output[:at] + rng.choice(["", "A", "B", "C"]) + output[at + rng.randint(0, 1) :]
        if changed != output:
            return changed


def frequencies(bench: Bench) -> Table:
    """No oracle."""
    table = Table(
        "Frequencies alone",
        ["Pairs", "Corrupted", "Targets", "Exact", "Wrong pairs listed", "Most CPU s", "Peak MB"],
        "Targets have 3 to 10 states. A corrupted output has one edit, which may leave it right.",
    )
    tools = generator()
    for size, noise in [(1000, 0.0), (10_000, 0.0), (10_000, 0.01)]:
        exact, wrong, listed, runs = 0, 0, 0, []
        for trial in range(16 if bench.quick else 100):
            target, rng = make_target(bench, trial, 3 + trial // 2 % 8), random.Random(trial)
            pairs = [
                (x, corrupted(y, rng) if rng.random() < noise else y)
                for x, y in tools.sample_pairs(target, size, trial)
            ]
            write_pairs(bench, pairs)
            run, is_exact = learn(bench)
            lines = {line for line, pair in enumerate(pairs, 1) if not tools.is_pair(target, *pair)}
            aside = run.json()["set_aside"] if run.status == 0 else []
            exact, wrong = exact + is_exact, wrong + len(lines)
            listed += len(lines & {row["line"] for row in aside})
            runs.append(run)
        cpu, peak = max(run.cpu for run in runs), max(run.peak_mb for run in runs)
        table.add(size, f"{noise:.0%}", len(runs), exact, f"{listed:,} of {wrong:,}", cpu, peak)
    return table


def many_translations(bench: Bench) -> Table:
    """One input with 2^200 translations."""
    table = Table("An input with 2^200 translations", ["Job", "Right", "CPU s", "Peak MB"])
    arcs = "".join(f"{state}\t{state + 1}\ta\t{y}\n" for state in range(200) for y in "AB")
    bench.fsinfer("import", bench.write("chain.att", arcs + "200\n"), "-o", "chain.fsi")
    word = "a" * 200
    count = bench.fsinfer("show", "chain.fsi", "--input", word, "--json")
    test = bench.fsinfer("score", "chain.fsi", bench.write("pair.tsv", f"{word}\t{'AB' * 100}\n"))
    draw = bench.fsinfer("sample", "chain.fsi", "-n", 100)
    for job, run, is_right in [
        ("Count them", count, count.json()["translations"] == str(2**200)),
        ("Test a pair", test, float(test.stdout.split()[-1]) == 0),
        ("Draw 100", draw, len(set(draw.stdout.splitlines())) == 100),
    ]:
        table.add(job, "yes" if is_right else "no", run.cpu, run.peak_mb)
    return table


def run(bench: Bench) -> Iterator[Table]:
    """Every table."""
    for measure in (characteristic, random_pairs, frequencies, many_translations):
        yield measure(bench)
