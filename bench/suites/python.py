"""Python, exports and pictures

What the Python package adds to the command's time, whether OpenFst gives an exported machine's
answers, and what a picture costs. The package is the one that the running interpreter imports.
"""

import importlib.util
import shutil
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

from harness import Bench, Table

# Prints the CPU seconds to load a model and answer a file's lines in one batch; then the
# microseconds for each of its first lines, in a batch on one thread and in single calls.
TIMING = """
import json, sys, time, fsinfer

def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start

def whole():
    fsinfer.load(sys.argv[1]).apply(open(sys.argv[2], encoding="utf-8").read().splitlines())

batch = min(seconds(whole) for _ in range(3))
model = fsinfer.load(sys.argv[1])
words = open(sys.argv[2], encoding="utf-8").read().splitlines()[:2000]
ways = [lambda: model.apply(words, threads=1), lambda: [model.apply(word) for word in words]]
rounds = [[seconds(way) for way in ways] for _ in range(7)]
print(json.dumps([batch, *(1e6 * min(times) / len(words) for times in zip(*rounds))]))
"""

# The label that stands between the inputs of one shortest-path search.
BOUNDARY = 1_000_000
INPUTS_PER_SEARCH = 50


def first_column(path: Path) -> list[str]:
    """The distinct inputs of a table."""
    lines = path.read_text(encoding="utf-8").splitlines()
    return list(dict.fromkeys(line.split("\t")[0] for line in lines))


def lines_file(bench: Bench, lines: Sequence[str]) -> Path:
    """A scratch file of `lines`."""
    return bench.write("inputs.txt", "".join(line + "\n" for line in lines))


def learn_ngram(bench: Bench, language: str) -> tuple[str, list[str]]:
    """A pair n-gram's file, and the language's test words."""
    folder, model = bench.data / "sigmorphon2020", f"{language}.fsi"
    bench.fsinfer("learn", folder / f"{language}_train.tsv", "-m", "pair-ngram", "-o", model)
    return model, first_column(folder / f"{language}_test.tsv")


def import_target(bench: Bench, target: Path) -> tuple[str, list[str]]:
    """The file of an MLRegTest language's DFA, and its short random test strings."""
    model = f"{target.stem}.fsi"
    bench.fsinfer("import", target, "-o", model)
    return model, first_column(target.with_name(f"{target.stem}_TestSR.txt"))


def overhead(bench: Bench) -> Table:
    """The package beside the command."""
    table = Table(
        "Python beside the command",
        ["Model", "Inputs", "Command, s", "Batch call, s", "Ratio", "A single call adds, µs"],
        "CPU time, the least of three runs; both include loading the model and reading the inputs. "
        "The last column is the time of one call less an input's share of a batch.",
    )
    if importlib.util.find_spec("fsinfer") is None:
        table.note = "Not measured: this interpreter lacks the fsinfer package."
        return table
    dfa = import_target(bench, bench.data / "mlregtest" / "04.04.Reg.0.0.1.att")
    cases = [("DFA", dfa, 200_000), ("`pair-ngram`, French", learn_ngram(bench, "fre"), 20_000)]
    for name, (model, words), count in cases:
        count *= 1 if bench.quick else 5
        inputs = lines_file(bench, (words * (count // len(words) + 1))[:count])
        command = min(
            bench.fsinfer("apply", "-q", model, inputs, allow=(0, 3)).cpu for _ in range(3)
        )
        batch, shared, single = bench.run(sys.executable, "-c", TIMING, model, inputs).json()
        table.add(name, count, command, batch, round(batch / command, 2), round(single - shared, 1))
    return table


def openfst_outputs(bench: Bench, model: str, words: Sequence[str]) -> list[list[str] | None]:
    """The output of each word's shortest path in the export of `model`, or None without one.

    One search serves many words: they are joined by a boundary that the machine learns to pass.
    """
    bench.fsinfer("export", model, "-o", "m.fst")
    bench.write("boundary.txt", f"0 1 {BOUNDARY} {BOUNDARY}\n1\n")
    script = """
        fstsymbols --save_isymbols=in.syms --save_osymbols=out.syms m.fst /dev/null
        fstcompile boundary.txt boundary.fst
        fstsymbols --clear_isymbols --clear_osymbols m.fst | fstconcat - boundary.fst |
            fstclosure | fstarcsort > many.fst"""
    bench.run("sh", "-ec", script)
    inputs, outputs = (
        [line.split("\t") for line in (bench.scratch / name).read_text("utf-8").splitlines()]
        for name in ("in.syms", "out.syms")
    )
    numbers = {name.replace("<space>", " "): number for name, number in inputs}
    names = {number: name for name, number in outputs}
    is_decomposed = bench.fsinfer("show", model, "--json").json()["inputs"]["form"] == "Nfd"

    def search(group: Sequence[str]) -> list[list[str] | None]:
        letters = [unicodedata.normalize("NFD" if is_decomposed else "NFC", word) for word in group]
        labels = [
            label
            for word in letters
            for label in (*(numbers.get(letter, BOUNDARY + 1) for letter in word), BOUNDARY)
        ]
        chain = "".join(f"{at} {at + 1} {label}\n" for at, label in enumerate(labels))
        bench.write("chain.txt", f"{chain}{len(labels)}\n")
        steps = "fstcompose - many.fst | fstshortestpath | fsttopsort | fstprint"
        path = bench.run("sh", "-ec", f"fstcompile --acceptor chain.txt | {steps}").stdout
        if not path:
            half = len(group) // 2
            return search(group[:half]) + search(group[half:]) if half else [None]
        written = " ".join(row[3] for line in path.splitlines() if len(row := line.split()) > 3)
        parts = f" {written} ".split(f" {BOUNDARY}")[:-1]
        return [[names[label] for label in part.split() if label != "0"] for part in parts]

    starts = range(0, len(words), INPUTS_PER_SEARCH)
    return [found for start in starts for found in search(words[start : start + INPUTS_PER_SEARCH])]


def answers(bench: Bench, model: str, words: Sequence[str]) -> list[str | None]:
    """What the command answers."""
    printed = bench.fsinfer("apply", model, lines_file(bench, words), allow=(0, 3)).stdout
    return [line.split("\t")[1] if "\t" in line else None for line in printed.splitlines()]


def agreement(bench: Bench) -> Table:
    """Exported machines under OpenFst's shortest path."""
    table = Table(
        "Exports in OpenFst",
        ["Model", "Inputs", "Same answer", "Share, %"],
        "Each model is exported in OpenFst's binary format, and its answer to a test input is set "
        "beside that of `fstcompose` and `fstshortestpath`.",
    )
    if shutil.which("fstcompose") is None:
        table.note = "Not measured: OpenFst's commands are not installed."
        return table
    matches: list[bool] = []
    for target in sorted((bench.data / "mlregtest").glob("*.att"))[:: 12 if bench.quick else 3]:
        model, words = import_target(bench, target)
        theirs = openfst_outputs(bench, model, words[:20] + words[-20:])
        ours = answers(bench, model, words[:20] + words[-20:])
        matches += [(a is not None) == (b == "accept") for a, b in zip(theirs, ours, strict=True)]
    table.add("MLRegTest's DFAs", len(matches), sum(matches), 100 * sum(matches) / len(matches))

    languages = sorted(path.name[:3] for path in (bench.data / "sigmorphon2020").glob("*_test.tsv"))
    for language in ["fre", "hun", "kor"] if bench.quick else languages:
        model, words = learn_ngram(bench, language)
        theirs = openfst_outputs(bench, model, words)
        ours = answers(bench, model, words)
        same = sum(a == (b if b is None else b.split()) for a, b in zip(theirs, ours, strict=True))
        table.add(f"`pair-ngram`, {language}", len(words), same, 100 * same / len(words))
    return table


def pictures(bench: Bench) -> Table:
    """The cost of drawing."""
    table = Table("Pictures", ["Model", "States", "Drawn as", "CPU, s", "Peak, MB", "File, kB"])
    bench.fsinfer("import", bench.data / "protocols/TCP/tcp_server_bsd_trans.dot", "-o", "tcp.fsi")
    dense = import_target(bench, bench.data / "mlregtest" / "64.64.SP.6.1.8.att")[0]
    ngram = learn_ngram(bench, "fre")[0]
    for name, model, output, options in [
        ("A TCP server", "tcp.fsi", "m.svg", ["--max-states", "55"]),
        ("A DFA over 64 symbols", dense, "m.svg", ["--max-states", "200"]),
        ("`pair-ngram`, French", ngram, "m.html", []),
    ]:
        states = bench.fsinfer("show", model, "--json").json()["states"]
        done = bench.fsinfer("draw", model, "-o", output, *options)
        size = (bench.scratch / output).stat().st_size // 1000
        table.add(name, states, f"`{' '.join([output, *options])}`", done.cpu, done.peak_mb, size)
    return table


def run(bench: Bench) -> Iterator[Table]:
    """The suite's tables."""
    yield overhead(bench)
    yield agreement(bench)
    yield pictures(bench)
