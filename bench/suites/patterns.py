"""Formulas and phonotactics

MLRegTest gives 1,000 training strings for each language, and four test sets: short or long strings
(S, L), drawn at random or in pairs one edit apart (R, A). Only its training and development files
were used in making the learner.
"""

import importlib.util
import itertools
import json
import random
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

from harness import Bench, Table, Word

from suites import _flexfringe

TESTS = ["SR", "SA", "LR", "LA"]

# SigmaPie learns the same grammar, and prints its tier and its forbidden factors.
SIGMAPIE = """
import json, sys
import sigmapie
kind, width = {"local": "SL", "piecewise": "SP", "tier": "TSL"}[sys.argv[1]], int(sys.argv[2])
grammar = getattr(sigmapie, kind)(k=width, data=open("words.txt").read().split())
grammar.extract_alphabet()
grammar.learn()
symbols = getattr(grammar, "tier", None) or grammar.alphabet
print(json.dumps([symbols, ["".join(factor) for factor in grammar.grammar]]))
"""


def labelled(path: Path) -> list[tuple[str, bool]]:
    """The rows of an MLRegTest file."""
    rows = (line.split("\t") for line in path.read_text(encoding="utf-8").splitlines())
    return [(word, label == "TRUE") for word, label in rows]


def measure(bench: Bench, stem: str, tool: str) -> list[float]:
    """The accuracy on each test set, then CPU seconds and peak memory."""
    train, tests = Path(f"{stem}_Train.txt"), [Path(f"{stem}_Test{name}.txt") for name in TESTS]
    if tool == "FlexFringe EDSM" and bench.flexfringe:
        rows = labelled(train)
        lines = [f"{label:d} {len(w)} {' '.join(str(ord(c)) for c in w)}\n" for w, label in rows]
        header = f"{len(rows)} {len({letter for word, _ in rows for letter in word})}\n"
        data = bench.write("train.dat", header + "".join(lines))
        run, machine = _flexfringe.learn(bench, bench.flexfringe, "edsm", data)
        scores = [
            fmean(machine.accepts([str(ord(c)) for c in w]) == label for w, label in labelled(test))
            for test in tests
        ]
    else:
        method = ["--method", tool] if tool == "patterns" else []
        run = bench.fsinfer("learn", train, "-o", "m.fsi", "--time-limit", 20, *method)
        scores = [bench.evaluate("m.fsi", test)["accuracy"] for test in tests]
    return [*scores, run.cpu, run.peak_mb]


def mlregtest(bench: Bench) -> Iterator[Table]:
    """Accuracy by alphabet size, and by class."""
    files = sorted((bench.data / "mlregtest").glob("*_Train.txt"))[:: 8 if bench.quick else 1]
    stems = [str(path).removesuffix("_Train.txt") for path in files]
    note = "With `--time-limit 20`." + " FlexFringe was not given." * (bench.flexfringe is None)
    columns = ["Languages", *TESTS, "Mean", "Mean CPU s", "Most MB"]
    by_size = Table("MLRegTest by alphabet", ["Method", "Symbols", *columns], note)
    by_class = Table("MLRegTest by class, with no method named", ["Class", *columns])

    def summary(rows: list[list[float]]) -> list[float]:
        scores = [fmean(row[test] for row in rows) for test in range(len(TESTS))]
        cpu, peak = fmean(row[-2] for row in rows), max(row[-1] for row in rows)
        return [len(rows), *scores, fmean(scores), cpu, peak]

    for tool in ["default", "patterns"] + ["FlexFringe EDSM"] * (bench.flexfringe is not None):
        results = [(Path(stem).name.split("."), measure(bench, stem, tool)) for stem in stems]
        for size in sorted({name[0] for name, _ in results}):
            by_size.add(tool, int(size), *summary([row for n, row in results if n[0] == size]))
        by_size.add(tool, "all", *summary([row for _, row in results]))
        for kind in sorted({name[2] for name, _ in results if tool == "default"}):
            by_class.add(kind, *summary([row for name, row in results if name[2] == kind]))
    yield from (by_size, by_class)


def harmonic_words(count: int) -> list[str]:
    """Random words in which s and z never meet, and n is never just before p."""
    rng, letters = random.Random(1), "aeioubdgklmnprstvz"
    drawn = ("".join(rng.choices(letters, k=rng.randint(3, 10))) for _ in itertools.count())
    allowed = (word for word in drawn if not {"s", "z"} <= set(word) and "np" not in word)
    return list(itertools.islice(allowed, count))


def attested(layer: Any, symbols: list[str]) -> set[str]:
    """The factors of full width that a layer allows, with edges padded as SigmaPie pads them."""
    width, is_piecewise = layer["width"], layer["grammar"] == "piecewise"
    banned = [">" * f["start"] + "".join(f["symbols"]) + "<" * f["end"] for f in layer["forbidden"]]

    def has(factor: str, part: str) -> bool:
        rest = iter(factor)
        return all(symbol in rest for symbol in part) if is_piecewise else part in factor

    pads = [(0, 0)] if is_piecewise else itertools.product(range(width), repeat=2)
    factors = (
        ">" * start + "".join(middle) + "<" * end
        for start, end in pads
        if start + end <= width
        for middle in itertools.product(symbols, repeat=width - start - end)
    )
    return {factor for factor in factors if not any(has(factor, part) for part in banned)}


def phonotactics(bench: Bench) -> Table:
    """The same grammars from both tools."""
    has_peer = importlib.util.find_spec("sigmapie") is not None
    table = Table(
        "Phonotactics beside SigmaPie",
        ["Grammar", "Width", "Words", "Same", "CPU s", "Its CPU s", "Ratio", "MB", "Its MB"],
        "Random words with sibilant harmony; whole processes, on one thread. For `tier`, fsinfer "
        "is given the tier that SigmaPie found. `tier, found` has each tool find its own, and "
        "Same says whether fsinfer's is {s, z}." + " SigmaPie is absent." * (not has_peer),
    )
    cases = [(grammar, width, 100_000) for grammar in ("local", "tier") for width in (2, 3)]
    cases += [("piecewise", 2, 100_000), ("piecewise", 3, 4000)]  # where SigmaPie is slow
    cases += [("local", 2, 1_000_000), ("local", 3, 1_000_000), ("tier", 2, 1_000_000)]
    for grammar, width, full in cases:
        count = full // (10 if bench.quick else 1)
        bench.write("words.txt", "\n".join(harmonic_words(count)) + "\n")
        peer = bench.run(sys.executable, "-c", SIGMAPIE, grammar, width) if has_peer else None
        # It prints a greeting first.
        symbols, theirs = json.loads(peer.stdout.splitlines()[-1]) if peer else (["s", "z"], [])
        learn = ["learn", "words.txt", "--method", "patterns", "-o", "m.fsi", "--threads", "1"]
        learn += ["--grammar", grammar, "--width", str(width)]
        for name in [grammar] + ["tier, found"] * (grammar == "tier"):
            run = bench.fsinfer(*learn, *["--tier", " ".join(symbols)] * (name == "tier"))
            layer = bench.fsinfer("show", "m.fsi", "--json").json()["layers"][0]
            if name == "tier, found":
                same = str(layer["tier"] == ["s", "z"])
            else:
                same = str(attested(layer, symbols) == set(theirs)) if peer else "–"
            times: list[Word] = [peer.cpu, peer.cpu / run.cpu] if peer else ["–", "–"]
            table.add(
                name,
                width,
                count,
                same,
                run.cpu,
                *times,
                run.peak_mb,
                peer.peak_mb if peer else "–",
            )
    return table


def run(bench: Bench) -> Iterator[Table]:
    """Every table."""
    yield from mlregtest(bench)
    yield phonotactics(bench)
