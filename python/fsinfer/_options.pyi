# Written by python/tests/test_catalog.py from the catalog of methods.
from typing import Literal

from ._data import Path, Reading

class Options(Reading, total=False):
    aligned: bool
    all_blue: bool
    alpha: float
    anchored: bool
    answers: Path | None
    budget: int
    checks: int | None
    code: Literal["counts", "uniform"]
    confidence: float
    counts: Literal["relative", "absolute"]
    domain: Path | None
    exceptions: bool
    false_alarms: float | None
    interactive: bool
    isl: int | None
    max_states: int
    noise: float
    oracle_model: Path | None
    oracle_timeout: float
    order: int
    right_to_left: bool
    structure: Path | None
    tier: Path | None
    width: int | None
