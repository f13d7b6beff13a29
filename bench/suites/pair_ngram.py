"""The pair n-gram

`--method pair-ngram` beside Phonetisaurus 0.3.0. Models learn from the training files alone, and
are measured on the test files. Word error is in percent of distinct inputs, and any listed output
is right. Speeds include loading the model.
"""

import random
from collections.abc import Iterator

from harness import Bench, Table
from lexicons import Figures, measure, measure_peer, read_pairs, tasks

METHOD = ("--method", "pair-ngram")
COLUMNS = (
    "Data",
    "Program",
    "Word error",
    "Training CPU s",
    "Peak MB",
    "Model MB",
    "First answer, CPU s",
    "Words a CPU second",
    "The same, 5 best",
)


def _lexicons(bench: Bench) -> Table:
    table = Table("Pronunciations", COLUMNS)
    for name, parts in tasks(bench, large=not bench.quick, names=False).items():
        ours = [measure(bench, task, *METHOD, five_best=True) for task in parts]
        theirs = measure_peer(bench, parts, five_best=True)
        for program, found in (("fsinfer", ours), ("Phonetisaurus", theirs)):
            if not found:
                table.note = "Phonetisaurus is not installed."
                continue
            it = Figures.mean(found)
            costs = (it.training_cpu, it.peak_mb, it.model_mb, it.first_answer_cpu)
            table.add(name, program, it.word_error, *costs, it.speed, 1 / it.five_best_cpu)
    return table


def _growth(bench: Bench) -> Table:
    table = Table(
        "Growth",
        ("Pairs", "Training CPU s", "Peak MB"),
        "Each pair joins two random CMUdict entries, so it is twice as long as a word.",
    )
    entries, rng = read_pairs(bench.data / "cmudict/train.tsv"), random.Random(1)
    for size in (10_000, 100_000) if bench.quick else (10_000, 100_000, 1_000_000):
        joined = zip(rng.choices(entries, k=size), rng.choices(entries, k=size), strict=True)
        pairs = bench.write(
            "joined.tsv", "".join(f"{a}{b}\t{x} {y}\n" for (a, x), (b, y) in joined)
        )
        learned = bench.fsinfer("learn", pairs, *METHOD, "-o", "model.fsi")
        table.add(size, learned.cpu, learned.peak_mb)
    return table


def run(bench: Bench) -> Iterator[Table]:
    """Measure accuracy, speed and growth."""
    yield _lexicons(bench)
    yield _growth(bench)
