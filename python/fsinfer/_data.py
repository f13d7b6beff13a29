"""Examples in the shapes that Python holds them, turned into files or rows of text."""

import os
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, NamedTuple, TypedDict

from .errors import DataError, UsageError

Path = str | os.PathLike[str]

Examples = Path | Iterable[Any]
"""A path, a list of paths, a list of strings or of rows, a dict, or a data frame."""

BARS = " || "
"""What separates symbols that contain spaces."""

_COLUMN_SETS = [
    {"input", "output"},
    {"input", "label"},
    {"input", "output", "features"},
    {"case", "event"},
]
"""The keys of a dict that holds columns rather than pairs."""


class Reading(TypedDict, total=False):
    """How to read examples. Each is the command's option of that name."""

    format: str | None
    columns: str | None
    header: bool | None
    skip_lines: int
    keep_empty: bool
    encoding: str | None
    input_symbols: str | None
    output_symbols: str | None


class Data(NamedTuple):
    """Weighted files, or else a table, as the native module takes them."""

    files: Sequence[tuple[Path, float]] = ()
    names: list[str] | None = None
    rows: Sequence[Sequence[str]] = ()
    format: str | None = None
    columns: str | None = None
    header: bool | None = None
    skip_lines: int = 0
    keep_empty: bool = False
    encoding: str | None = None
    input_symbols: str | None = None
    output_symbols: str | None = None


class Run(NamedTuple):
    """The settings of long work."""

    seed: int = 0
    threads: int | None = None
    time_limit: float | None = None


def check_names(given: Iterable[str], known: Iterable[str]) -> None:
    """Raise if any of the `given` options is not `known`."""
    known = list(known)
    for name in given:
        if name not in known:
            from difflib import get_close_matches

            near = get_close_matches(name, known, n=1)
            hint = f"did you mean {near[0]}?" if near else f"the options are {', '.join(known)}"
            raise UsageError(f"there is no option {name} here; {hint}")


def is_sequence(value: Any) -> bool:
    """Whether `value` holds symbols or cells, rather than being one."""
    return not isinstance(value, str | bytes) and hasattr(value, "__len__")


def text(value: Any) -> str:
    """One cell or symbol as text."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        raise DataError(f"{value!r} is bytes; decode it first")
    if value is None or type(value).__name__ in ("NAType", "NaTType") or value != value:
        raise DataError(
            f"a value is missing ({value!r}); if pandas read a word such as 'nan' or 'null' "
            "as missing, pass it keep_default_na=False"
        )
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def joined(value: Any, joiner: str) -> str:
    """A string as it is, or a sequence of symbols with `joiner` between them."""
    if not is_sequence(value):
        return text(value)
    symbols = [text(symbol) for symbol in value]
    if not joiner and any(len(symbol) > 1 for symbol in symbols):
        raise DataError(f"the model's symbols are characters, and {symbols} has longer ones")
    for symbol in symbols:
        if not symbol or (joiner and joiner in symbol):
            raise DataError(f"{symbol!r} cannot be a symbol where {joiner!r} separates them")
    return joiner.join(symbols)


def examples(
    source: Examples,
    reading: Mapping[str, Any],
    *,
    weights: Sequence[float] | None = None,
    joiners: Sequence[str | None] | None = None,
) -> Data:
    """`source` for the native module. A model's `joiners` say how to join sequences of symbols."""
    check_names(reading, Reading.__annotations__)
    data = Data(**reading)
    names, items = _items(source)
    if items and all(map(_is_file, items)):
        if weights is not None and len(weights) != len(items):
            raise UsageError(f"weights needs one weight for each of the {len(items)} files")
        return data._replace(files=list(zip(items, weights or [1.0] * len(items), strict=True)))
    if weights is not None:
        raise UsageError("weights are for files; give rows a count column instead")
    if not items:
        raise DataError("there are no examples")
    are_rows = names is not None or _are_rows(items, data.columns)
    return _table(data._replace(names=names), items if are_rows else [(i,) for i in items], joiners)


def _is_file(item: Any) -> bool:
    """Whether `item` is a path object, or the name of an existing file with an extension."""
    if isinstance(item, str):
        return bool(os.path.splitext(item)[1]) and os.path.isfile(item)
    return isinstance(item, os.PathLike)


def _items(source: Any) -> tuple[list[str] | None, list[Any]]:
    """The column names of `source`, if it is a frame, and its files, strings or rows."""
    if isinstance(source, str | os.PathLike):
        from pathlib import PurePath

        return None, [PurePath(source)]
    if hasattr(source, "columns"):
        columns = [source[name].to_list() for name in source.columns]
        return [str(name) for name in source.columns], list(zip(*columns, strict=True))
    if isinstance(source, Mapping) and set(source) in _COLUMN_SETS:
        return list(source), list(zip(*source.values(), strict=True))
    if isinstance(source, Mapping):
        return None, [(key, each) for key, value in source.items() for each in _variants(value)]
    items = source.tolist() if hasattr(source, "tolist") else list(source)
    if items and isinstance(items[0], Mapping):
        return list(items[0]), [tuple(item[name] for name in items[0]) for item in items]
    return None, items


def _variants(value: Any) -> list[Any]:
    """The outputs that a dict's value lists: a set, or a list of sequences or of spaced strings."""
    if isinstance(value, Set):
        return sorted(value)
    if is_sequence(value) and any(is_sequence(each) or " " in text(each) for each in value):
        return list(value)
    return [value]


def _are_rows(items: list[Any], columns: str | None) -> bool:
    """Whether `items` are rows of cells. Sequences of differing lengths are traces instead."""
    if columns == "input" or not all(map(is_sequence, items)):
        return False
    widths = set(map(len, items))
    return columns is not None or (len(widths) == 1 and widths <= {2, 3})


def _table(data: Data, rows: list[Any], joiners: Sequence[str | None] | None) -> Data:
    """`data` with `rows` as text. Symbols given as sequences stay apart."""
    if len(set(map(len, rows))) > 1:
        line = next(line for line, row in enumerate(rows, 1) if len(row) != len(rows[0]))
        raise DataError(f"row {line} and row 1 have different numbers of cells", line=line)
    roles = (data.columns or "").split(",")
    first = roles.index("input") if "input" in roles else 0
    columns = []
    for index, cells in enumerate(zip(*rows, strict=True)):
        if set(map(type, cells)) == {str}:
            columns.append(list(cells))
            continue
        side = int(index != first)
        option = ("input_symbols", "output_symbols")[side]
        joiner = _joiner(cells, getattr(data, option), joiners[side] if joiners else None)
        if any(map(is_sequence, cells)) and not joiners:
            data = data._replace(**{option: joiner})  # type: ignore[arg-type]
        columns.append([_cell(cell, joiner, line) for line, cell in enumerate(cells, 1)])
    return data._replace(rows=list(zip(*columns, strict=True)))


def _joiner(cells: Sequence[Any], named: str | None, of_model: str | None) -> str:
    if of_model is not None:
        return of_model
    if named is not None:
        return {"chars": "", "spaces": " "}.get(named, named)
    spaced = any(" " in str(symbol) for cell in cells if is_sequence(cell) for symbol in cell)
    return BARS if spaced else " "


def _cell(cell: Any, joiner: str, line: int) -> str:
    try:
        return joined(cell, joiner)
    except DataError as error:
        raise DataError(f"row {line}: {error}", line=line) from None
