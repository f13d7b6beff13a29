# Written by python/tests/test_catalog.py from the catalog of methods.
from typing import Literal

from ._data import Path, Reading

class Options(Reading, total=False):
    aligned: bool
    all_blue: bool
    alpha: float
    anchored: bool
    answers: Path | None
    basis_length: int | None
    basis_size: int
    budget: int
    checks: int | None
    code: Literal["counts", "uniform"]
    confidence: float
    counts: Literal["relative", "absolute"]
    domain: Path | None
    effort: float
    exceptions: bool
    false_alarms: float | None
    features: Path | None
    grammar: Literal["local", "piecewise", "tier"] | None
    hmm: bool
    interactive: bool
    isl: int | None
    linear: bool
    max_length: int | None
    max_states: int
    networks: int | None
    noise: float
    oracle_model: Path | None
    oracle_timeout: float
    order: int
    passes: float | None
    restarts: int | None
    right_to_left: bool
    rounds: int | None
    solver: Literal["greedy", "fista"] | Literal["inside-outside", "greedy", "fista"]
    states: int | None
    statistics: Literal["strings", "substrings"] | None
    structure: Path | None
    tier: Path | None
    unscaled: bool
    width: int | None
