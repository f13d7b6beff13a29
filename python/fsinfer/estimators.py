"""Estimators for scikit-learn's `clone`, `cross_val_score`, `GridSearchCV` and pipelines.

They work without scikit-learn too. Each takes the method and the keyword arguments of `learn`,
and after `fit` holds its `Model` as `model_`.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from ._data import Reading, check_names, text
from ._learn import learn, methods
from ._model import Model
from .errors import DataError, NotFittedError

if TYPE_CHECKING:
    from typing_extensions import Self

_COMMON = ("method", "seed", "threads", "time_limit", *Reading.__annotations__)


def _inputs(X: Any) -> list[Any]:
    """The items of `X`. A table of one column gives its cells, and a wider one its rows."""
    is_table = len(getattr(X, "shape", ())) == 2
    items = X.to_numpy().tolist() if hasattr(X, "columns") else list(X)
    return [row[0] for row in items] if is_table and X.shape[1] == 1 else items


def _rows(X: Any, y: Iterable[Any]) -> list[tuple[Any, Any]]:
    inputs, targets = _inputs(X), list(y)
    if len(inputs) != len(targets):
        raise DataError(f"X has {len(inputs)} items, but y has {len(targets)}")
    return list(zip(inputs, targets, strict=True))


def _array(values: list[Any], dtype: Any = None) -> Any:
    """`values` as a NumPy array, or as they are without NumPy."""
    try:
        import numpy
    except ImportError:
        return values
    return numpy.array(values, dtype=dtype)


class _Estimator:
    _estimator_type: str | None = None
    model_: Model

    def __init__(self, method: str | None = None, **options: Any) -> None:
        self._parameters: dict[str, Any] = {}
        self.set_params(method=method, **options)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The method, and the options that were given."""
        return dict(self._parameters)

    def set_params(self, **parameters: Any) -> Self:
        """Change the method or options. `fit` checks that they go together."""
        options = {name for method in methods().values() for name in method["options"]}
        check_names(parameters, [*_COMMON, *sorted(options)])
        self._parameters.update(parameters)
        return self

    def __repr__(self) -> str:
        given = ", ".join(f"{name}={value!r}" for name, value in self._parameters.items())
        return f"{type(self).__name__}({given})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        return Tags(
            estimator_type=self._estimator_type,
            target_tags=TargetTags(required=self._estimator_type != "outlier_detector"),
            classifier_tags=ClassifierTags() if self._estimator_type == "classifier" else None,
            input_tags=InputTags(one_d_array=True, string=True),
        )

    def _learn(self, rows: list[Any], columns: str) -> Self:
        self.model_ = learn(rows, **{**self._parameters, "columns": columns})
        return self

    def _fitted(self) -> Model:
        if not hasattr(self, "model_"):
            raise NotFittedError(f"call fit on this {type(self).__name__} first")
        return self.model_

    def _apply(self, X: Any) -> list[str | None]:
        return self._fitted().apply(_inputs(X), threads=self._parameters.get("threads"))


class Classifier(_Estimator):
    """Classifies strings, or sequences of symbols. The labels may be of any sortable type.

    Of two classes, the machine accepts the later in sorted order, such as True or 1. Of more,
    a string that the machine gives no class gets the commonest.
    """

    _estimator_type = "classifier"

    def fit(self, X: Any, y: Iterable[Any]) -> Self:
        """Learn from the strings `X` and their labels `y`."""
        rows = _rows(X, y)
        labels = [label for _, label in rows]
        classes = sorted(set(labels))
        two_way = len(classes) == 2
        names = ["reject", "accept"] if two_way else [f"class {text(each)}" for each in classes]
        name_of = dict(zip(classes, names, strict=True))
        self._learn([(string, name_of[label]) for string, label in rows], "input,label")
        self.classes_ = _array(classes)
        self._labels: dict[str | None, Any] = dict(zip(names, classes, strict=True))
        self._commonest = max(classes, key=labels.count)
        return self

    def predict(self, X: Any) -> Any:
        """The label of each string."""
        return _array([self._labels.get(name, self._commonest) for name in self._apply(X)])

    def score(self, X: Any, y: Iterable[Any]) -> float:
        """The accuracy."""
        rows = _rows(self.predict(X), y)
        return sum(bool(answer == label) for answer, label in rows) / len(rows)


class Transducer(_Estimator):
    """Maps strings to strings. A table `X` of two columns holds lemmas and their features."""

    def fit(self, X: Any, y: Iterable[Any]) -> Self:
        """Learn from the inputs `X` and their outputs `y`."""
        return self._learn(*self._table(X, y))

    def predict(self, X: Any) -> Any:
        """The best output for each input, as text, or None where there is none."""
        return _array(self._apply(X), dtype=object)

    def score(self, X: Any, y: Iterable[Any]) -> float:
        """The share of distinct inputs whose answer is one of their listed outputs."""
        rows, columns = self._table(X, y)
        threads = self._parameters.get("threads")
        return float(self._fitted().evaluate(rows, columns=columns, threads=threads)["accuracy"])

    @staticmethod
    def _table(X: Any, y: Iterable[Any]) -> tuple[list[Any], str]:
        if getattr(X, "shape", ())[1:] != (2,):
            return _rows(X, y), "input,output"
        return [(lemma, form, tags) for (lemma, tags), form in _rows(X, y)], "input,output,features"


class SequenceModel(_Estimator):
    """Models unlabelled strings or traces, and flags the anomalous ones."""

    _estimator_type = "outlier_detector"

    def fit(self, X: Any, y: None = None) -> Self:
        """Learn from the normal traces `X`."""
        return self._learn(_inputs(X), "input")

    def predict(self, X: Any) -> Any:
        """1 for each normal trace and -1 for each anomalous one, as scikit-learn has it."""
        return _array([-1 if answer in ("reject", None) else 1 for answer in self._apply(X)])

    def score_samples(self, X: Any) -> Any:
        """The natural log probability of each trace."""
        return _array(self._fitted().score(_inputs(X), threads=self._parameters.get("threads")))

    def score(self, X: Any, y: None = None) -> float:
        """The mean log probability, which is `-inf` if any trace is impossible."""
        scores = self.score_samples(X)
        return math.fsum(scores) / len(scores)
