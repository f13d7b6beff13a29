"""Every verb, on a small model and a large one

The small models are learned from 300 generated examples and run on one input, so their times are
start-up; `align`, `audit` and `solve` work on all 300. The large ones are learned from 200,000, or
20,000 with `--quick`, and run on all of them.
"""

from collections.abc import Iterator

from generated import labelled, rewritten, spoken, traces
from harness import Bench, Table, Word

COMMANDS = [
    "apply pairs.fsi pairs.in",
    "apply pairs.fsi pairs.in --nbest 5",
    "apply pairs.fsi pairs.out --reverse",
    "apply pairs.fsi pairs.in --lexicon pairs.tsv",
    "score pairs.fsi pairs.test",
    "eval pairs.fsi pairs.test",
    "show pairs.fsi",
    "sample pairs.fsi -n {count}",
    "draw pairs.fsi -o picture.svg",
    "export pairs.fsi --to openfst -o pairs.fst",
    "align pairs.tsv",
    "audit pairs.tsv",
    "extend pairs.fsi pairs.test pairs.in",
    "apply dfa.fsi dfa.in",
    "eval dfa.fsi dfa.test",
    "export dfa.fsi --to dot -o dfa.dot",
    "import dfa.dot -o imported.fsi",
    "compare dfa.fsi imported.fsi",
    "apply traces.fsi traces.in",
    "score traces.fsi traces.in",
    "watch traces.fsi traces.log",
    "apply rule.fsi rule.in --certainty",
    "solve rule.tsv --isl 2",
]


def prepare(bench: Bench, examples: int, inputs: int) -> None:
    """Learn one model of each family, and write inputs for it."""
    families = [
        ("pairs", spoken, "pair-ngram"),
        ("dfa", labelled, "pta"),
        ("traces", traces, "alergia"),
        ("rule", rewritten, "equations"),
    ]
    for name, generate, method in families:
        rows = generate(examples, 1)
        bench.write(f"{name}.tsv", "".join(f"{row}\n" for row in rows))
        bench.write(f"{name}.test", "".join(f"{row}\n" for row in rows[-inputs:]))
        for suffix, side in (("in", 0), ("out", -1)):
            sides = (row.split("\t")[side] for row in rows[-inputs:])
            bench.write(f"{name}.{suffix}", "".join(f"{text}\n" for text in sides))
        bench.fsinfer("learn", f"{name}.tsv", "-o", f"{name}.fsi", "--method", method)
    cases = enumerate(traces(inputs, 1))
    bench.write("traces.log", "".join(f"{n},{e}\n" for n, trace in cases for e in trace.split()))


def run(bench: Bench) -> Iterator[Table]:
    """Time each command at both sizes."""
    large = 20_000 if bench.quick else 200_000
    figures: dict[str, list[Word]] = {command: [] for command in COMMANDS}
    for examples, inputs, repeats in ((300, 1, 5), (large, large, 2)):
        prepare(bench, examples, inputs)
        for command, cells in figures.items():
            words = command.format(count=inputs).split()
            runs = [bench.fsinfer(*words, allow=(0, 3)) for _ in range(repeats)]
            best = min(runs, key=lambda done: done.wall)
            if inputs == 1:
                cells.append(1000 * best.wall)
            else:
                alone = bench.fsinfer(*words, "--threads", 1, allow=(0, 3))
                cells += [
                    best.cpu,
                    best.wall,
                    round(best.peak_mb),
                    f"{alone.wall / best.wall:.2f}×",
                ]
    columns = ["Command", "Small: wall ms", "CPU s", "Wall s", "Peak MB", "Second thread"]
    table = Table("The command", columns)
    for command, cells in figures.items():
        table.add(f"`{command.format(count='N')}`", *cells)
    yield table
