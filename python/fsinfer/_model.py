"""A learned or imported machine, and all that can be done with one."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypedDict, overload

from . import _core
from ._data import Data, Examples, Path, Reading, check_names, examples, is_sequence, joined, text
from .errors import DataError, ExportWarning, UsageError

if TYPE_CHECKING:
    from typing_extensions import Unpack

Input = str | Sequence[Any]
"""A string, or a sequence of symbols. For a model with features, a `(lemma, features)` pair."""

Format = Literal["att", "openfst", "foma", "dot", "json", "regex"]


class Answer(NamedTuple):
    """One output or class."""

    output: str
    probability: float | None
    """Given the input; only with `nbest`, and only from a model with probabilities."""
    certain: bool | None
    """Whether the training data force it; only from a model that can tell."""


class Outcome(NamedTuple):
    """All that a model says of one input."""

    answers: list[Answer]
    """Likeliest first; empty if there is no answer."""
    remark: str | None
    """Why there is no answer, or why the input was rejected."""
    folded: list[tuple[str, str]]
    """The letters that `fold_accents` changed, and what was read for each."""


class Difference(NamedTuple):
    """A shortest input on which two models differ, and the answer of each."""

    witness: str
    answers: list[str | None]


class Dictionary(NamedTuple):
    """The text of a pronunciation dictionary, and why each word that it lacks is missing."""

    text: str
    missing: dict[str, str | None]


class Asking(TypedDict, total=False):
    """How to answer. Each is the option of that name of `fsinfer apply`."""

    reverse: bool
    lexicon: Path | None
    fold_accents: bool
    min_probability: float | None
    mass: float | None
    threads: int | None


class _Asking(NamedTuple):
    nbest: int | None
    reverse: bool = False
    lexicon: Path | None = None
    fold_accents: bool = False
    min_probability: float | None = None
    mass: float | None = None
    threads: int | None = None


def _asking(nbest: int | None, options: Asking) -> _Asking:
    check_names(options, Asking.__annotations__)
    return _Asking(nbest, **options)


class Model:
    """A finite-state machine with its symbol handling. `learn`, `load` and `import_model` make one.

    A model never changes, so threads may share it. It pickles as its model file.
    """

    def __init__(self, native: _core.Model) -> None:
        self._native = native
        self._joiners = native.joiners()

    @classmethod
    def from_bytes(cls, content: bytes) -> Model:
        """The model whose file has this `content`."""
        return cls(_core.Model.from_bytes(content))

    def to_bytes(self) -> bytes:
        """The content of its model file."""
        return self._native.to_bytes()

    def save(self, path: Path) -> None:
        """Write a model file. An earlier file is replaced whole or not at all."""
        self._native.save(path)

    def __reduce__(self) -> tuple[Any, tuple[bytes]]:
        return Model.from_bytes, (self.to_bytes(),)

    def __repr__(self) -> str:
        return f"<fsinfer.Model {self._native.summary()[-1]}>"

    def _repr_svg_(self) -> str:
        return self.draw()

    @overload
    def apply(  # type: ignore[overload-overlap]
        self, inputs: str, *, nbest: None = None, **options: Unpack[Asking]
    ) -> str | None: ...
    @overload
    def apply(  # type: ignore[overload-overlap]
        self, inputs: str, *, nbest: int, **options: Unpack[Asking]
    ) -> list[Answer]: ...
    @overload
    def apply(
        self, inputs: Iterable[Input], *, nbest: None = None, **options: Unpack[Asking]
    ) -> list[str | None]: ...
    @overload
    def apply(
        self, inputs: Iterable[Input], *, nbest: int, **options: Unpack[Asking]
    ) -> list[list[Answer]]: ...

    def apply(self, inputs: Any, *, nbest: int | None = None, **options: Unpack[Asking]) -> Any:
        """The answer to a string, or a list of the answers to many inputs.

        An answer is what the command prints: an output, `"accept"`, `"reject"` or a class. It is
        None if there is none, and `answer` tells why. With `nbest`, it is a list of `Answer`.
        A model with features takes `"lemma\\tfeatures"`, or many `(lemma, features)` pairs.
        """
        is_one = isinstance(inputs, str)
        if is_one and nbest is None and not options:
            return self._native.apply_one(inputs)
        lines, asking = (
            self._lines([inputs] if is_one else inputs, options),
            _asking(nbest, options),
        )
        if nbest is None:
            results: list[Any] = self._native.apply(lines, asking)
        else:
            outcomes = self._native.answer(lines, asking)
            results = [list(map(Answer._make, answers)) for answers, _, _ in outcomes]
        return results[0] if is_one else results

    def answer(
        self, input: Input, *, nbest: int | None = None, **options: Unpack[Asking]
    ) -> Outcome:
        """The answers to one input, with their certainty, or the reason that there are none."""
        [(answers, remark, folded)] = self._native.answer(
            self._lines([input], options), _asking(nbest, options)
        )
        return Outcome(list(map(Answer._make, answers)), remark, folded)

    def outputs(self, input: Input, limit: int | None = None) -> list[str]:
        """Every output of `input`, or the first `limit`, from a model that has finitely many."""
        return self._native.outputs(self._join(input), sys.maxsize if limit is None else limit)

    def _join(self, symbols: Any, side: int = 0) -> str:
        return joined(symbols, self._joiners[side] or "")

    def _lines(self, inputs: Any, options: Asking) -> list[str]:
        if hasattr(inputs, "columns"):
            inputs = self._cells(inputs, 1 if self._joiners[2] is None else 2)
        items = inputs.tolist() if hasattr(inputs, "tolist") else inputs
        side = int(options.get("reverse", False))
        return [item if type(item) is str else self._line(item, side) for item in items]

    def _line(self, item: Any, side: int) -> str:
        if self._joiners[2] is not None and is_sequence(item) and len(item) == 2:
            return f"{self._join(item[0], side)}\t{self._join(item[1], 2)}"
        return self._join(item, side)

    @staticmethod
    def _cells(frame: Any, width: int) -> list[Any]:
        """The rows of a frame with `width` columns; for one column, its cells."""
        columns = [frame[name].to_list() for name in frame.columns]
        if len(columns) != width:
            raise DataError(f"the frame has {len(columns)} columns; select the {width} to use")
        return list(columns[0] if width == 1 else zip(*columns, strict=True))

    @overload
    def score(  # type: ignore[overload-overlap]
        self, examples: str | tuple[Any, ...], *, threads: int | None = None
    ) -> float: ...
    @overload
    def score(self, examples: Iterable[Input], *, threads: int | None = None) -> list[float]: ...

    def score(self, examples: Any, *, threads: int | None = None) -> Any:
        """The natural log probability of one example, or a list for a list of them.

        An example is a string, or a tuple: of symbols, or `(input, output)` for a transducer,
        with any features third. An impossible one gets `-inf`.
        """
        is_one = isinstance(examples, str | tuple)
        width = sum(joiner is not None for joiner in self._joiners)
        if hasattr(examples, "columns"):
            examples = self._cells(examples, width)
        rows = [self._row(item, width) for item in ([examples] if is_one else examples)]
        scores = self._native.score(rows, threads)
        return scores[0] if is_one else scores

    def _row(self, item: Any, width: int) -> list[str]:
        cells = [item] if width == 1 else item.split("\t") if isinstance(item, str) else item
        if len(cells) != width:
            raise DataError(f"this model scores rows of {width} cells, and {item!r} is not one")
        return [self._join(cell, side) for side, cell in enumerate(cells)] + [""] * (3 - width)

    def _examples(self, data: Examples, reading: Mapping[str, Any]) -> Data:
        return examples(data, reading, joiners=self._joiners)

    def evaluate(
        self, data: Examples, *, threads: int | None = None, **reading: Unpack[Reading]
    ) -> dict[str, Any]:
        """The fields of `fsinfer eval --json --mistakes`, such as `accuracy`."""
        return self._native.evaluate(self._examples(data, reading), threads)

    def anomaly_rates(
        self,
        normal: Examples,
        abnormal: Examples,
        train: Examples | None = None,
        **reading: Unpack[Reading],
    ) -> dict[str, Any]:
        """The false alarms and the anomalies found; with `train`, also among unseen traces."""
        return self._native.anomaly_rates(
            self._examples(normal, reading),
            self._examples(abnormal, reading),
            None if train is None else self._examples(train, reading),
        )

    def show(self, input: Input | None = None) -> str:
        """What `fsinfer show` prints: the model, or how it treats one `input`."""
        return "\n".join(self._description(input)[0])

    def describe(self, input: Input | None = None) -> dict[str, Any]:
        """The fields of `fsinfer show --json`, such as `kind`, `method` and `states`."""
        return self._description(input)[1]

    def _description(self, input: Input | None) -> tuple[list[str], dict[str, Any]]:
        return self._native.describe() if input is None else self._native.explain(self._join(input))

    def sample(self, n: int = 10, *, seed: int = 0) -> list[Any]:
        """`n` random examples, as strings or tuples that `learn` takes."""
        return _as_examples(self._native.sample(n, seed))

    def characteristic_sample(self) -> list[Any]:
        """Examples from which the model's learner recovers it exactly."""
        return _as_examples(self._native.characteristic_sample())

    def compare(self, other: Model) -> Difference | None:
        """How it differs from `other`, or None if they are equivalent."""
        difference = self._native.compare(other._native)
        return difference and Difference(*difference)

    def compare_all(self, other: Model) -> dict[str, Any]:
        """The fields of `fsinfer compare --all --json`: each kind of difference, with a witness."""
        return self._native.compare_all(other._native)

    def watch(
        self,
        events: Iterable[tuple[Any, Any]],
        *,
        max_cases: int | None = None,
        idle: int | None = None,
    ) -> Iterator[dict[str, Any]]:
        """Follow `(case, event)` pairs, and yield each case's report as soon as it is due."""
        monitor = _core.Monitor(self._native, max_cases, idle)
        for case, event in events:
            yield from monitor.event(text(case), text(event))
        yield from monitor.finish()

    def dictionary(
        self, words: Iterable[str], to: str, *, nbest: int | None = None, **options: Unpack[Asking]
    ) -> Dictionary:
        """Pronounce `words` in a format of `fsinfer apply --to`, such as `"kaldi"` or `"mfa"`."""
        content, missing = self._native.dictionary(list(words), to, _asking(nbest, options))
        return Dictionary(content, dict(missing))

    def extend(
        self,
        dictionary: Path,
        words: Iterable[str],
        *,
        nbest: int | None = None,
        reading: Reading | None = None,
        **options: Unpack[Asking],
    ) -> Dictionary:
        """The `dictionary` file with those of `words` that it lacks added in its own style."""
        data = examples(dictionary, reading or {})
        content, missing = self._native.extend(data, list(words), _asking(nbest, options))
        return Dictionary(content, dict(missing))

    def draw(
        self,
        path: Path | None = None,
        *,
        max_states: int | None = None,
        data: Examples | None = None,
        **reading: Unpack[Reading],
    ) -> str:
        """An SVG picture; or, by the extension of `path`, the `.svg`, `.dot` or `.html` written."""
        check_names(reading, Reading.__annotations__)
        rows = None if data is None else self._examples(data, reading)
        return self._native.draw(path, max_states, rows)

    def export(self, path: Path, to: Format | None = None, *, ngram: bool = False) -> None:
        """Write it for another tool; with `ngram`, write the n-gram inside an ensemble.

        The format is `to`, or goes by the extension of `path`.
        """
        self._export(path, to, ngram)

    def to_text(self, to: Format, *, ngram: bool = False) -> str:
        """What `export` would write in a text format, without symbol tables."""
        if to == "openfst":
            raise UsageError("OpenFst's format is binary; use export")
        return self._export(None, to, ngram).decode().removesuffix("\n" if to == "regex" else "")

    def _export(self, path: Path | None, to: Format | None, ngram: bool) -> bytes:
        content, notes = (self._native.ngram() if ngram else self._native).export(path, to)
        for note in notes:
            warnings.warn(note, ExportWarning, stacklevel=3)
        return content


def _as_examples(rows: list[list[str]]) -> list[Any]:
    return [row[0] if len(row) == 1 else tuple(row) for row in rows]


def load(path: Path) -> Model:
    """Open a model file."""
    return Model(_core.Model.load(path))


def import_model(
    path: Path,
    *,
    format: Format | None = None,
    encoding: str | None = None,
    epsilon: str | None = None,
    isymbols: Path | None = None,
    osymbols: Path | None = None,
    input_symbols: str | None = None,
    output_symbols: str | None = None,
) -> Model:
    """Make a model of another tool's machine, with the options of `fsinfer import`."""
    said, splits = (format, encoding, epsilon), (input_symbols, output_symbols)
    return Model(_core.Model.import_file(path, said, (isymbols, osymbols), splits))
