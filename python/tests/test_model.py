"""A model does in Python what it does on the command line."""

import json
import math
import pickle
from pathlib import Path

import pandas
import pytest
from conftest import LABELLED, SPANISH, SPANISH_TEST, TRACES, VARIANTS, command, pairs

import fsinfer


def test_learning_gives_the_bytes_that_the_command_writes(spanish: fsinfer.Model) -> None:
    command("learn", SPANISH, "--method", "pair-ngram", "-o", "m.fsi")
    assert Path("m.fsi").read_bytes() == spanish.to_bytes()
    assert fsinfer.load("m.fsi").describe() == json.loads(command("show", "m.fsi", "--json"))
    assert spanish.show() + "\n" == command("show", "m.fsi")


def test_answers_scores_and_measures_are_the_commands(spanish: fsinfer.Model) -> None:
    spanish.save("m.fsi")
    rows = pairs(SPANISH_TEST)
    words = [word for word, _ in rows]
    printed = [line.split("\t")[1] for line in command("apply", "m.fsi", SPANISH_TEST).splitlines()]
    assert (
        spanish.apply(words * 9)
        == spanish.apply(pandas.Series(words * 9), threads=1)
        == printed * 9
    )
    assert [spanish.apply(word) for word in words] == printed

    scored = command("score", "m.fsi", SPANISH_TEST).splitlines()
    assert spanish.score(rows) == [float(line.split("\t")[2]) for line in scored]
    assert spanish.score(rows[0]) == spanish.score(rows)[0]
    measures = json.loads(command("eval", "m.fsi", SPANISH_TEST, "--json", "--mistakes"))
    assert spanish.evaluate(SPANISH_TEST) == spanish.evaluate(rows) == measures
    assert ["\t".join(row) for row in spanish.sample(5, seed=3)] == command(
        "sample", "m.fsi", "-n", "5", "--seed", "3"
    ).splitlines()


def test_the_options_of_apply(spanish: fsinfer.Model) -> None:
    best = spanish.apply("cosa", nbest=3)
    assert best[0].output == spanish.apply("cosa") and len({each.output for each in best}) == len(
        best
    )
    assert spanish.apply(["cosa"], nbest=3) == [best]
    assert spanish.apply(best[0].output, reverse=True) == "cosa"
    Path("known.tsv").write_text("cosa\tk o s o\nsol\ts o l\n")
    assert spanish.apply("cosa", lexicon="known.tsv") == "k o s o"
    assert spanish.answer("cosà", fold_accents=True).answers[0].output == best[0].output


def test_no_answer_is_none_with_a_reason(spanish: fsinfer.Model) -> None:
    assert spanish.apply(["r2d2", "sol"]) == [None, "s o l"]
    assert '"2"' in str(spanish.answer("r2d2").remark)
    assert spanish.score(("r2d2", "a")) == -math.inf


def test_dictionaries(spanish: fsinfer.Model) -> None:
    written = spanish.dictionary(["sol", "r2"], "kaldi")
    assert (written.text.split(), list(written.missing)) == (["sol", "s", "o", "l"], ["r2"])
    Path("known.tsv").write_text("cosa\tk o s o\nmal\tm a l\n")
    assert (
        spanish.extend("known.tsv", ["sol", "cosa"]).text
        == "cosa\tk o s o\nmal\tm a l\nsol\ts o l\n"
    )


def test_align_and_audit() -> None:
    aligned = fsinfer.align(SPANISH)
    assert ["\t".join(row.values()) for row in aligned] == command("align", SPANISH).splitlines()
    assert fsinfer.learn(aligned, "pair-ngram").apply("sol") == "s o l"
    assert fsinfer.audit([*pairs(SPANISH), ("salami", "u x u")])[0]["input"] == "salami"


def test_compare(thirds: fsinfer.Model) -> None:
    tree = fsinfer.learn(LABELLED, "pta")
    difference = thirds.compare(tree)
    assert difference is not None and len(difference.witness) == 7
    assert difference.answers == [thirds.apply(difference.witness), tree.apply(difference.witness)]
    assert thirds.compare_all(tree)["groups"] and not thirds.compare_all(thirds)["groups"]


def test_watch_reports_a_deviant_case_before_the_log_ends() -> None:
    model = fsinfer.learn(TRACES, "alergia")
    events = iter([(1, "open"), (2, "close"), (1, "close"), (3, "open")])
    reports = model.watch(events)
    assert next(reports)["case"] == "2" and next(events) == (1, "close")
    assert {report["status"] for report in reports} == {"unfinished"}
    rates = model.anomaly_rates(TRACES, ["read read", "close"])
    assert (rates["false_alarms"]["rate"], rates["found"]["rate"]) == (0, 1)


def test_a_function_is_an_oracle() -> None:
    asked = []

    def oracle(word: str, output: str) -> bool:
        asked.append((word, output))
        return len(word) == len(output)

    model = fsinfer.learn(VARIANTS[:-3], oracle=oracle)
    assert asked and len(model.outputs("a" * 6)) == 64
    assert len(model.outputs("a" * 60, limit=5)) == 5
    with pytest.raises(ZeroDivisionError):
        fsinfer.learn(VARIANTS, "sdt", oracle=lambda word, output: 1 / 0 > 0)


def test_pickles_are_model_files(spanish: fsinfer.Model) -> None:
    pickled = pickle.dumps(spanish)
    assert spanish.to_bytes() in pickled
    assert pickle.loads(pickled).apply("sol") == "s o l"
    error = pickle.loads(pickle.dumps(fsinfer.DataError("bad", "a.tsv", 3)))
    assert (str(error), error.line) == ("bad", 3)


def test_a_notebook_shows_the_picture(thirds: fsinfer.Model) -> None:
    assert thirds._repr_svg_().startswith("<svg")
    assert repr(thirds) == "<fsinfer.Model dfa by rpni: 3 states, 6 transitions>"


def test_each_failure_has_its_exception(thirds: fsinfer.Model) -> None:
    with pytest.raises(FileNotFoundError, match=r"absent\.fsi"):
        fsinfer.load("absent.fsi")
    with pytest.raises(fsinfer.ModelError, match="truncated"):
        fsinfer.Model.from_bytes(thirds.to_bytes()[:-1])
    with pytest.raises(fsinfer.DataError):
        fsinfer.learn([("a", True), ("b", False)], "ostia", columns="input,label")
    with pytest.raises(fsinfer.LimitError):
        fsinfer.align([("a" * 20_000, "b")])
    with pytest.raises(fsinfer.UsageError, match="reverse"):
        thirds.apply("a", reverse=True)
    with pytest.raises(fsinfer.UsageError, match="time_limit"):
        fsinfer.learn(LABELLED, time_limit=-1)
