# Written by python/tests/test_catalog.py from the catalog of methods.
from typing import Literal

from ._data import Path, Reading

class Options(Reading, total=False):
    all_blue: bool
    alpha: float
    answers: Path | None
    checks: int | None
    code: Literal["counts", "uniform"]
    confidence: float
    counts: Literal["relative", "absolute"]
    false_alarms: float | None
    interactive: bool
    max_states: int
    noise: float
    oracle_model: Path | None
    oracle_timeout: float
    order: int
    width: int | None
