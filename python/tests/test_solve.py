"""The solver of word equations."""

import json
from pathlib import Path

import pytest
from conftest import DEVOICING, command

import fsinfer

PAIRS = [("ba", "cbcac"), ("baba", "cbcbbbcac"), ("abba", "aabbcbbcac")]


def test_the_report_and_the_model_are_the_commands() -> None:
    Path("p.tsv").write_text("".join(f"{word}\t{output}\n" for word, output in PAIRS))
    printed = command("solve", "p.tsv", "--isl", "2", "--trace", "--json", "-o", "m.fsi")
    assert fsinfer.solve(PAIRS, isl=2, trace=True) == json.loads(printed)
    assert fsinfer.Solver("p.tsv", isl=2).model().to_bytes() == Path("m.fsi").read_bytes()


def test_each_pair_narrows_the_solutions() -> None:
    solver = fsinfer.Solver(alphabet="ab", isl=2)
    counts = []
    for word, output in PAIRS:
        solver.add(word, output)
        counts.append(len(solver.solutions()))
        assert solver.report()["solutions"] == str(counts[-1])
        assert len(solver.solutions(limit=2)) == min(2, counts[-1])
    assert counts == [56, 16, 1] and solver.solutions(limit=0) == []
    assert solver.model().answer("baba").answers[0].certain
    assert solver.rank(["ba", "aa"])[0]["input"] == "aa"


def test_asking_what_it_suggests_finds_the_rule() -> None:
    rule = dict(DEVOICING) | {"": ""}
    solver = fsinfer.Solver(DEVOICING[:3], isl=2, ask=True)
    for _ in range(40):
        for word in solver.report()["ask_next"][:1]:
            solver.add(word, word and word[:-1] + word[-1].replace("d", "t"))
    assert solver.model().apply(list(rule)) == list(rule.values())


def test_a_contradiction_is_reported_or_set_aside() -> None:
    pairs = [*DEVOICING, ("dadad", "x")]
    assert len(pairs) in fsinfer.solve(pairs, isl=2)["conflict"]
    [aside] = fsinfer.solve(pairs, isl=2, exceptions=True)["exceptions"]
    assert aside["input"] == "dadad"
    with pytest.raises(fsinfer.DataError):
        fsinfer.Solver(pairs, isl=2).model()
