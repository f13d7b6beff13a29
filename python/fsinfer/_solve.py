"""The hidden outputs of a given structure: what pairs settle, and what to ask next."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _core
from ._data import Examples, Path, Reading, Run, check_names, examples, joined, text
from ._model import Input, Model
from .errors import UsageError

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Solving(Reading, total=False):
    """The options of `fsinfer solve`. Give `isl` or `structure`."""

    isl: int | None
    structure: Path | None
    tier: str | None
    anchored: bool
    right_to_left: bool
    onward: bool
    shifts: bool
    ask: bool
    trace: bool
    exceptions: bool
    budget: int | None
    time_limit: float | None


class _Solving(NamedTuple):
    isl: int | None = None
    structure: Path | None = None
    tier: str | None = None
    anchored: bool = False
    right_to_left: bool = False
    onward: bool = False
    shifts: bool = False
    ask: bool = False
    trace: bool = False
    exceptions: bool = False
    budget: int | None = None


class Solver:
    """Word equations over one structure. Each question goes on from the work of the earlier ones.

    Start it with some `pairs`, or with none and the `alphabet` of the inputs. `trace` and
    `exceptions` concern the pairs that it starts with, and `time_limit` holds for each call.
    """

    def __init__(
        self,
        pairs: Examples | None = None,
        *,
        alphabet: Iterable[Any] | None = None,
        **options: Unpack[Solving],
    ) -> None:
        check_names(options, Solving.__annotations__)
        rest: dict[str, Any] = dict(options)
        run = Run(time_limit=rest.pop("time_limit", None))
        solving = _Solving(**{name: rest.pop(name) for name in _Solving._fields if name in rest})
        if pairs is not None and alphabet is None:
            self._native = _core.Solver.of(examples(pairs, rest), solving, run)
        elif pairs is None and alphabet is not None:
            splits = rest.get("input_symbols"), rest.get("output_symbols")
            self._native = _core.Solver.over(list(map(text, alphabet)), splits, solving, run)
        else:
            raise UsageError("give either pairs or an alphabet")

    def add(self, input: Input, output: Input) -> None:
        """Add one pair."""
        self._native.add(*map(joined, (input, output), self._native.joiners))

    def report(self) -> dict[str, Any]:
        """The fields of `fsinfer solve --json`, such as `solutions` and `ask_next`."""
        return self._native.report()

    def model(self) -> Model:
        """A model that fits the pairs, and knows which of its answers they force."""
        return Model(self._native.model())

    def solutions(self, limit: int | None = None) -> list[dict[str, str]]:
        """Every solution, or the first `limit`: the output of each edge that the pairs use."""
        names, rows = self._native.solutions(sys.maxsize if limit is None else limit)
        return [dict(zip(names, row, strict=True)) for row in rows]

    def rank(self, words: Iterable[Input]) -> list[dict[str, Any]]:
        """`words`, by how much their outputs would settle."""
        return self._native.rank([joined(word, self._native.joiners[0]) for word in words])


def solve(pairs: Examples, **options: Unpack[Solving]) -> dict[str, Any]:
    """The `report` of a `Solver` on `pairs`. A contradiction is reported, not raised."""
    return Solver(pairs, **options).report()
