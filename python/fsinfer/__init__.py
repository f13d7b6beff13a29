"""Learn finite-state machines from examples.

>>> import fsinfer
>>> model = fsinfer.learn({"": True, "a": False, "aa": True, "aaa": False}, method="rpni")
>>> model.apply(["aaaa", "aaaaa"])
['accept', 'reject']

What the command says on standard error goes to the `fsinfer` logger, at the level INFO.
"""

from ._core import VERSION as __version__
from ._learn import Interrupted, align, audit, learn, methods
from ._model import Answer, Dictionary, Difference, Model, Outcome, import_model, load
from ._solve import Solver, solve
from .errors import (
    DataError,
    Error,
    ExportWarning,
    LimitError,
    ModelError,
    NotFittedError,
    StoppedError,
    UsageError,
)
from .estimators import Classifier, SequenceModel, Transducer

__all__ = [
    "Answer",
    "Classifier",
    "DataError",
    "Dictionary",
    "Difference",
    "Error",
    "ExportWarning",
    "Interrupted",
    "LimitError",
    "Model",
    "ModelError",
    "NotFittedError",
    "Outcome",
    "SequenceModel",
    "Solver",
    "StoppedError",
    "Transducer",
    "UsageError",
    "__version__",
    "align",
    "audit",
    "import_model",
    "learn",
    "load",
    "methods",
    "solve",
]
