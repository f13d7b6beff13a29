"""The verbs that take examples and no model."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from . import _core
from ._data import Examples, Reading, Run, check_names, examples
from ._model import Model
from .errors import UsageError

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._options import Options


class Interrupted(KeyboardInterrupt):
    """Ctrl-C ended learning. `model` is the best one found by then, if there is any."""

    def __init__(self, model: Model | None) -> None:
        super().__init__()
        self.model = model


def methods() -> dict[str, dict[str, Any]]:
    """For each method: its `summary`, the kinds of data that it `takes`, and its `options`."""
    return _core.methods()


def check_options(method: str | None, names: Sequence[str]) -> None:
    """Raise if `method` lacks one of these options. Their values are checked by the library."""
    if not names:
        return
    catalog = methods()
    if method is None:
        for name in names:
            if owners := [each for each, entry in catalog.items() if name in entry["options"]]:
                raise UsageError(f"{name} is an option of {', '.join(owners)}; name the method")
        check_names(names, Reading.__annotations__)
    elif method in catalog:
        check_names(names, [*catalog[method]["options"], *Reading.__annotations__])


def learn(
    data: Examples,
    method: str | None = None,
    *,
    seed: int = 0,
    threads: int | None = None,
    time_limit: float | None = None,
    weights: Sequence[float] | None = None,
    oracle: str | Callable[[str, str], bool] | None = None,
    **options: Unpack[Options],
) -> Model:
    """Learn a model from examples.

    Args:
        data: A path, or a list of them; a list of strings, or of sequences of symbols;
            a list of `(input, output)`, `(string, label)` or `(lemma, form, features)` rows;
            a dict from inputs to outputs or labels; or a pandas or Polars frame.
        method: One of `methods()`. Without it, one is chosen on held-out examples.
        seed: The random seed.
        threads: The number of threads; all cores by default.
        time_limit: Seconds after which the best model so far is returned.
        weights: How much the examples of each file count.
        oracle: For `sdt`: a command, or a function that says whether an output is right for an
            input. The function is called from another thread.
        **options: The method's options and the reading options, named as on the command line.

    Raises:
        Interrupted: On Ctrl-C, with the best model so far.
    """
    given: dict[str, Any] = {name: _plain(value) for name, value in options.items()}
    if oracle is not None:
        method = method or "sdt"
        given["oracle"] = oracle if isinstance(oracle, str) else None
    check_options(method, list(given))
    reading = {name: given.pop(name) for name in Reading.__annotations__ if name in given}
    native, signal = _core.learn(
        examples(data, reading, weights=weights),
        method,
        given,
        oracle if callable(oracle) else None,
        Run(seed, threads, time_limit),
    )
    model = native and Model(native)
    if signal is not None:
        raise Interrupted(model) if isinstance(signal, KeyboardInterrupt) else signal
    assert model is not None
    return model


def _plain(value: Any) -> Any:
    """A path as text, and a NumPy number as Python's."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.item() if hasattr(value, "item") else value


def align(
    pairs: Examples, *, threads: int | None = None, **reading: Unpack[Reading]
) -> list[dict[str, str]]:
    """Each pair's `input`, `output` and `alignment`, in order. `learn` takes these back."""
    return _core.align(examples(pairs, reading), Run(threads=threads))


def audit(
    pairs: Examples, *, seed: int = 0, threads: int | None = None, **reading: Unpack[Reading]
) -> list[dict[str, Any]]:
    """Every pair, the most suspect first, with the fields of `fsinfer audit --json`."""
    return _core.audit(examples(pairs, reading), Run(seed, threads))
