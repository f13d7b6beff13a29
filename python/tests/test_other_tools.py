"""Exported machines give the same answers in OpenFst, foma, AALpy, Graphviz and `re`."""

import itertools
import math
import random
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

import pytest
from aalpy.utils import generate_random_deterministic_automata, load_automaton_from_file
from conftest import (
    DEVOICING,
    SPANISH_TEST,
    TRACES,
    VARIANTS,
    imported,
    pairs,
    program,
    run,
    strings,
)

import fsinfer

pytestmark = pytest.mark.filterwarnings("ignore::fsinfer.ExportWarning")

AWKWARD = ["<eps>", "a b", '"', "x/y", "#1", "->", "<script>", "\\n", "0", "&amp;"]


def random_dfa(seed: int, symbols: Sequence[str]) -> fsinfer.Model:
    """A DFA that lacks some arcs."""
    rng = random.Random(seed)
    cells = [cell for cell in itertools.product(range(5), symbols) if rng.random() < 0.85]
    arcs = [f"{state}\t{rng.randrange(5)}\t{symbol}\n" for state, symbol in cells]
    return imported("".join(arcs) + "".join(f"{state}\n" for state in rng.sample(range(5), 2)))


@pytest.fixture
def rule() -> fsinfer.Model:
    """A transducer with final outputs, and with outputs of several symbols and of none."""
    return fsinfer.learn(DEVOICING, "ostia")


def openfst_path(machine: str, symbols: Sequence[str]) -> tuple[list[str], float] | None:
    """The output and the cost of OpenFst's shortest path for an input."""
    run("fstsymbols", "--save_isymbols=in.syms", machine, "/dev/null")
    numbers = dict(line.split("\t") for line in Path("in.syms").read_text().splitlines())
    chain = "".join(f"{at} {at + 1} {numbers[symbol]}\n" for at, symbol in enumerate(symbols))
    pipeline = (
        f"fstcompile --acceptor | fstcompose - {machine} | fstshortestpath | fsttopsort | fstprint"
    )
    printed = run("sh", "-ec", pipeline, stdin=f"{chain}{len(symbols)}\n")
    rows = [line.split("\t") for line in printed.splitlines()]
    epsilon = next(iter(numbers))
    outputs = [row[3] for row in rows if len(row) > 3 and row[3] != epsilon]
    return (outputs, sum(float(row[-1]) for row in rows if len(row) in (2, 5))) if rows else None


def compiled(model: fsinfer.Model, to: str) -> str:
    """The name of a binary OpenFst file of `model`: ours, or OpenFst's own from our text."""
    if to == "att":
        model.export("m.att")
        tables = ["--isymbols=m.att.isyms", "--osymbols=m.att.osyms"]
        run("fstcompile", *tables, "--keep_isymbols", "--keep_osymbols", "m.att", "m.fst")
    else:
        model.export("m.fst")
    return "m.fst"


@pytest.mark.parametrize("to", ["att", "openfst"])
def test_openfst_runs_deterministic_machines(to: str, rule: fsinfer.Model) -> None:
    for word in ["", "d", "ad", "dda", "tadad", "addtd"]:
        path = openfst_path(compiled(rule, to), word)
        assert (path and "".join(path[0])) == rule.apply(word)
    dfa = random_dfa(1, "ab")
    for word in strings("ab", 3):
        assert bool(openfst_path(compiled(dfa, to), word)) == (dfa.apply(word) == "accept")


@pytest.mark.parametrize("to", ["att", "openfst"])
def test_awkward_symbols_come_back_from_openfst(to: str) -> None:
    steps = [([symbol], [other]) for symbol, other in zip(AWKWARD, reversed(AWKWARD), strict=True)]
    model = fsinfer.learn(steps, "mealy", columns="input,output")
    run("fstarcsort", "--sort_type=olabel", compiled(model, to), "theirs.fst")
    assert fsinfer.import_model("theirs.fst").apply(AWKWARD) == AWKWARD[::-1]
    assert openfst_path("theirs.fst", ["&amp;"]) == (["<eps>"], 0)


def test_openfst_finds_the_answers_of_a_pair_ngram(spanish: fsinfer.Model) -> None:
    with pytest.warns(fsinfer.ExportWarning, match="epsilon"):
        machine = compiled(spanish, "openfst")
    words = [word for word, _ in pairs(SPANISH_TEST) if word.isascii()][:15]
    paths = [openfst_path(machine, word) for word in words]
    assert [path and " ".join(path[0]) for path in paths] == spanish.apply(words)


def test_openfst_gives_a_trace_its_probability() -> None:
    model = fsinfer.learn(TRACES, "alergia")
    path = openfst_path(compiled(model, "att"), TRACES[2])
    assert path and math.isclose(-path[1], model.score(tuple(TRACES[2])), abs_tol=0.05)


def test_what_openfst_writes_is_read(rule: fsinfer.Model) -> None:
    words = strings("adt", 4)
    run("fstpush", "--push_labels", compiled(rule, "att"), "pushed.fst")
    run("fstmap", "--map_type=to_log64", "m.fst", "log.fst")
    run("fstprint", "--numeric", "m.fst", "numbers.txt")
    for model in [
        fsinfer.import_model("pushed.fst"),
        fsinfer.import_model("log.fst"),
        fsinfer.import_model("numbers.txt", isymbols="m.att.isyms", osymbols="m.att.osyms"),
    ]:
        assert model.apply(words) == rule.apply(words)
    run("fstconvert", "--fst_type=const", "m.fst", "const.fst")
    with pytest.raises(fsinfer.DataError, match="fstconvert"):
        fsinfer.import_model("const.fst")


def foma_outputs(model: fsinfer.Model, words: Sequence[str]) -> list[set[str]]:
    model.export("m.att", "foma")
    run("foma", "-e", "read att m.att", "-e", "save stack m.foma", "-s")
    blocks = run("flookup", "-i", "-x", "m.foma", stdin="\n".join(words) + "\n").split("\n\n")
    return [set(block.split("\n")) - {"+?"} for block in blocks[: len(words)]]


def test_foma_gives_the_same_answers(rule: fsinfer.Model) -> None:
    words = strings("adt", 5)[1:]
    assert foma_outputs(rule, words) == [{answer} for answer in rule.apply(words)]
    dfa, words = random_dfa(2, "0 é"), strings("0 é", 5)[1:]
    assert [bool(found) for found in foma_outputs(dfa, words)] == [
        answer == "accept" for answer in dfa.apply(words)
    ]
    several = fsinfer.learn(VARIANTS, oracle=lambda word, output: len(word) == len(output))
    assert foma_outputs(several, ["aaaa"]) == [set(several.outputs("aaaa"))]


def test_what_foma_writes_is_read() -> None:
    run("foma", "-e", "regex [a:b | c:0 | d 0:e]* (x);", "-e", "write att > m.att", "-s")
    model = fsinfer.import_model("m.att")
    assert model.apply(["acd", "ddx", "xa"]) == ["bde", "dedex", None]


@pytest.mark.parametrize("kind", ["dfa", "mealy", "moore"])
def test_machines_go_to_aalpy_and_back(kind: str) -> None:
    random.seed(3)
    theirs = generate_random_deterministic_automata(kind, 6, 3, 2 if kind == "dfa" else 3)
    theirs.save("theirs")
    model = fsinfer.import_model("theirs.dot")
    assert model.describe()["kind"] == kind
    model.export("ours.dot")
    ours = load_automaton_from_file("ours.dot", kind)
    for word in itertools.product(theirs.get_input_alphabet(), repeat=5):
        outputs = theirs.execute_sequence(theirs.initial_state, word)
        assert ours.execute_sequence(ours.initial_state, word) == outputs
        expected = ["reject", "accept"][outputs[-1]] if kind == "dfa" else " ".join(outputs)
        assert model.apply([word]) == [expected]


def test_aalpy_rejects_where_a_dfa_lacks_an_arc() -> None:
    dfa = random_dfa(4, ["GET /a", "b"])
    dfa.export("m.dot")
    theirs = load_automaton_from_file("m.dot", "dfa")
    words = list(itertools.product(["GET /a", "b"], repeat=6))
    accepted = [theirs.execute_sequence(theirs.initial_state, word)[-1] for word in words]
    assert accepted == [answer == "accept" for answer in dfa.apply(words)]
    assert fsinfer.import_model("m.dot").describe()["states"] == dfa.describe()["states"]


@pytest.mark.parametrize("method", ["mealy", "moore"])
def test_graphviz_and_our_pictures_show_symbols_as_text(method: str) -> None:
    steps = [([symbol], [symbol + "|{"]) for symbol in AWKWARD]
    model = fsinfer.learn(steps, method, columns="input,output")
    model.draw("m.dot")
    done = subprocess.run(
        [program("dot"), "-Tsvg", "m.dot"], capture_output=True, check=True, text=True
    )
    assert not done.stderr
    for svg in done.stdout, model.draw():
        shown = "".join(ElementTree.fromstring(svg).itertext())
        assert all(symbol + "|{" in shown for symbol in AWKWARD)


@pytest.mark.parametrize("symbols", ["ab", "]^-", "\\.*", "a é", ["ab", "a", "b+"], ["a b", "|"]])
def test_a_regular_expression_matches_what_is_accepted(symbols: Sequence[str]) -> None:
    for seed in range(10):
        dfa = random_dfa(seed, symbols)
        pattern = re.compile(dfa.to_text("regex"))
        separator = dfa.describe()["inputs"]["separator"]
        words = [
            separator.join(word) for n in range(6) for word in itertools.product(symbols, repeat=n)
        ]
        assert [bool(pattern.fullmatch(word)) for word in words] == [
            answer == "accept" for answer in dfa.apply(words)
        ]
