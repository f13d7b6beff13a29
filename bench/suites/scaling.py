"""Every method on large and awkward inputs

The inputs are generated, from a seed that nothing was tuned on. `(none)` is `learn` with no method.
[Every method](methods.md) has the results and the peers at the usual size.
"""

from collections.abc import Iterator

from generated import babble, noise, sparse, spoken, traces, words
from harness import Bench, Table, Word

from suites.methods import JOBS, TASKS, write

WIDE = "".join(map(chr, range(0x4E00, 0x4E00 + 5000)))


def learning(method: str) -> list[Word]:
    """The words that learn from `data.txt`."""
    return [
        "learn",
        "data.txt",
        "-o",
        "m.fsi",
        *["--method", *method.split()] * (method != "(none)"),
    ]


def growth(bench: Bench) -> Table:
    """Time and memory at the usual size and at ten times it."""
    seconds = ["CPU s", "CPU s, tenfold"]
    table = Table(
        "Ten times the examples",
        ["Method and data", "Examples", *seconds, "MB", "MB, tenfold", "Second thread"],
        "On one thread; the baseline is linear growth. A tenfold job of over two seconds then runs "
        "on two, and the gain is the ratio of wall times.",
        plot=seconds,
    )
    for method, task, usual, _ in JOBS:
        count, runs = usual // (10 if bench.quick else 1), []
        for size in (count, 10 * count):
            write(bench, "data.txt", TASKS[task].train(size, 1))
            runs.append(bench.fsinfer(*learning(method), "--threads", 1))
        small, large = runs
        gain = ""
        if large.wall > 2:
            gain = f"{large.wall / bench.fsinfer(*learning(method), '--threads', 2).wall:.2f}×"
        memory = [round(run.peak_mb) for run in runs]
        table.add(f"{method}, {task}", count, small.cpu, large.cpu, *memory, gain)
    return table


def long_jobs(bench: Bench) -> Table:
    """The gain from a second thread, for the methods that are quick on the inputs above."""
    table = Table(
        "Long jobs",
        ["Method and data", "Examples", "Wall s", "Wall s, two threads", "Gain", "MB"],
        "Greedy merging, as in `alergia`, has [one thread](../algorithms/acceptors.md). So do "
        "[the equations and SVDs of `completion`]"
        "(../algorithms/weighted.md#threads-and-time-limits).",
    )
    for method, generate, count in [
        ("beam", sparse, 3_000),
        ("exact", noise, 76),
        ("mdl --width 1500", traces, 10_000),
        ("alergia", babble, 600_000),
        ("completion", spoken, 20_000),
    ]:
        write(bench, "data.txt", generate(count, 1))
        one, two = (bench.fsinfer(*learning(method), "--threads", threads) for threads in (1, 2))
        figures = (one.wall, two.wall, f"{one.wall / two.wall:.2f}×", round(two.peak_mb))
        table.add(f"{method}, {generate.__name__}", count, *figures)
    return table


def awkward(bench: Bench) -> Table:
    """Large alphabets, long strings and many repeats, under a time limit."""
    limit, size = (1, 2_000) if bench.quick else (2, 20_000)
    shapes = {
        f"{size:,} strings over 5,000 symbols": words(size, 1, WIDE, 12),
        f"{size // 100:,} strings of about 1,000": words(size // 100, 1, "abcdefgh", 1200, 800),
        f"50 strings, each {size // 2:,} times": words(50, 1, "abcdefgh", 12) * (size // 2),
    }
    table = Table(
        "Awkward inputs",
        ["Method and data", *shapes],
        f"Wall seconds and peak memory, with `--time-limit {limit}` on all cores. The strings are "
        "random; a label tells their first symbol, and an output replaces one. A star marks a run "
        "that the limit ended, and a dash one that ended in an error message rather than a model.",
    )
    kinds = {"labelled": "labelled", "patterned": "labelled"}
    kinds |= dict.fromkeys(("anomalies", "traces", "brackets"), "unlabelled")
    for method, kind in dict.fromkeys((job[0], kinds.get(job[1], "pairs")) for job in JOBS):
        row = []
        for strings in shapes.values():
            beside = {
                "labelled": [f"\t{ord(word[0]) % 2}" for word in strings],
                "pairs": [f"\t{word.replace(strings[0][0], 'X')}" for word in strings],
            }.get(kind, [""] * len(strings))
            write(bench, "data.txt", [a + b for a, b in zip(strings, beside, strict=True)])
            run = bench.fsinfer(*learning(method), "--time-limit", limit, allow=(0, 1))
            mark = " –" if run.status else " *" if "stopped early" in run.stderr else ""
            row.append(f"{run.wall:.2f} s, {run.peak_mb:.0f} MB{mark}")
        table.add(f"{method}, {kind}", *row)
    return table


def run(bench: Bench) -> Iterator[Table]:
    """Every table."""
    yield growth(bench)
    if not bench.quick:
        yield long_jobs(bench)
    yield awkward(bench)
