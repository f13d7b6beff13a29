"""The shapes in which Python holds examples."""

import logging
from pathlib import Path
from typing import Any

import pandas
import pytest
from conftest import LABELLED, SPANISH, TRACES, pairs

import fsinfer


def test_every_shape_of_pairs_gives_the_model_of_the_file(spanish: fsinfer.Model) -> None:
    rows = pairs(SPANISH)
    frame = pandas.DataFrame(rows, columns=["word", "phones"])
    variants: dict[str, list[list[str]]] = {}
    for word, phones in rows:
        variants.setdefault(word, []).append(phones.split())
    shapes: list[Any] = [
        str(SPANISH),
        [SPANISH],
        [str(SPANISH)],
        {"input": frame["word"], "output": frame["phones"]},
        rows,
        iter(rows),
        [[word, phones.split()] for word, phones in rows],
        variants,
        frame,
        frame[["phones", "word"]],
        frame.to_numpy(),
        frame.to_dict("records"),
    ]
    for data in shapes:
        assert fsinfer.learn(data, "pair-ngram").draw() == spanish.draw()


def test_labels_may_be_booleans_numbers_or_words(thirds: fsinfer.Model) -> None:
    for no, yes in [(0, 1), (0.0, 1.0), ("no", "Yes"), (False, True)]:
        data = {word: yes if label else no for word, label in LABELLED}
        assert fsinfer.learn(data, "rpni").compare(thirds) is None


def test_symbols_in_sequences_stay_whole() -> None:
    model = fsinfer.learn(TRACES, "pta")
    assert model.apply([["open", "close"], ("close",), "open read close"]) == [
        "accept",
        "reject",
        "accept",
    ]
    spaced = fsinfer.learn([["log in", "log out"], ["log in"]], "pta")
    assert spaced.describe()["inputs"]["symbols"] == ["log in", "log out"]
    assert spaced.apply([["log in"], ["log", "in"]]) == ["accept", "reject"]
    numbers = fsinfer.learn([[1, 2], [12, 1]], "pta", columns="input")
    assert numbers.apply([[1, 2], [12]]) == ["accept", "reject"]


def test_a_frame_may_be_an_event_log() -> None:
    events = [(case, event) for case, trace in enumerate(TRACES) for event in trace]
    model = fsinfer.learn(pandas.DataFrame(events, columns=["case", "event"]), "alergia")
    assert model.apply(["open read close", "read open"]) == ["accept", "reject"]


def test_awkward_words_are_examples_like_any_other() -> None:
    rows = {"nan": "n a n", "#1": "w 1 n", '"q': "k", "word": "phones", "a,b": "<eps>", "e": ""}
    assert fsinfer.learn(rows, "ostia", output_symbols="spaces").apply(list(rows)) == list(
        rows.values()
    )


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([], "no examples"),
        ([("a", "b"), (float("nan"), "c")], "row 2: .*keep_default_na"),
        (pandas.DataFrame({"input": ["a", None], "output": ["b", "c"]}), "row 2: .*missing"),
        ([(b"a", "b")], "decode it"),
        ([(["a", ""], "b")], "cannot be a symbol"),
    ],
)
def test_what_cannot_be_an_example_is_named(data: Any, message: str) -> None:
    with pytest.raises(fsinfer.DataError, match=message):
        fsinfer.learn(data)


def test_a_bad_line_gives_its_file_and_number() -> None:
    Path("words.tsv").write_bytes(b"a\tb\ncaf\xe9\tc\n")
    with pytest.raises(fsinfer.DataError) as caught:
        fsinfer.learn("words.tsv")
    assert (caught.value.file, caught.value.line) == ("words.tsv", 2)
    assert fsinfer.learn("words.tsv", "pair-ngram", encoding="latin1").apply("café") == "c"


def test_the_logger_hears_what_was_read(caplog: pytest.LogCaptureFixture) -> None:
    with caplog.at_level(logging.INFO, "fsinfer"):
        fsinfer.learn(LABELLED, "pta")
    assert f"read {len(LABELLED)} labelled strings" in caplog.text
