"""Many models, many seeds or many inputs, on a Dask cluster. Install `fsinfer[dask]` for this.

Every task is a pure function of its arguments, so the results equal the local ones, and Dask
repeats the work of a worker that dies. A path must be readable on every worker.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, TypeVar

try:
    from dask import delayed
    from distributed import get_client
except ImportError as error:
    raise ImportError("fsinfer.dask needs Dask: pip install 'fsinfer[dask]'") from error

from ._data import Examples, Reading
from ._learn import learn
from ._model import Model
from .errors import UsageError

Key = TypeVar("Key", bound=Hashable)


class _Job:
    """The arguments of `learn`, in a form that Dask neither searches nor takes for a task."""

    def __init__(self, arguments: Mapping[str, Any]) -> None:
        # Dask already runs a task on each core.
        self.arguments = {"threads": 1, **arguments}


def _learn(job: _Job) -> Model:
    return learn(**job.arguments)


def learn_many(
    jobs: Mapping[Key, Mapping[str, Any]], *, client: Any = None, **shared: Any
) -> dict[Key, Model]:
    """Learn a model for each job: the keyword arguments of `learn`, added to the `shared` ones.

    The first job that fails raises its exception. `client` is the current one by default.
    """
    client = client or get_client()
    futures = [client.submit(_learn, _Job({**shared, **job}), pure=False) for job in jobs.values()]
    return dict(zip(jobs, client.gather(futures), strict=True))


def _attempt(job: _Job, seed: int, held_out: _Job) -> tuple[tuple[float, ...], Model]:
    """How bad one seed's model is, and that model."""
    model = learn(**job.arguments, seed=seed)
    fields = model.describe()
    error = [0.0, 0.0]
    if held_out.arguments["data"] is not None:
        measures = model.evaluate(**held_out.arguments)
        error = [1 - measures["accuracy"], measures.get("perplexity", 0.0)]
    return (*error, fields["states"], fields["transitions"]), model


def race(
    data: Examples,
    method: str | None = None,
    *,
    seeds: Iterable[int],
    held_out: Examples | None = None,
    client: Any = None,
    **options: Any,
) -> Model:
    """Run one search from each of `seeds`, and return the best model.

    The best is the most accurate on `held_out`, then the least perplexed by it, then the smallest,
    then that of the earliest seed.
    """
    client = client or get_client()
    reading = {name: options[name] for name in Reading.__annotations__ if name in options}
    job = _Job({"data": data, "method": method, **options})
    judging = _Job({"data": held_out, **reading})
    # Each is sent once, and not with every seed.
    job, judging = (delayed(each, traverse=False) for each in (job, judging))
    attempts = client.compute([delayed(_attempt)(job, seed, judging) for seed in seeds])
    if not attempts:
        raise UsageError("give at least one seed")
    model: Model = min(client.gather(attempts), key=lambda attempt: attempt[0])[1]
    return model


def _apply(inputs: Any, model: Model, options: dict[str, Any]) -> Any:
    answers = model.apply(inputs, **options)
    if not hasattr(inputs, "iloc"):
        return answers
    import pandas

    return pandas.Series(answers, index=inputs.index, dtype=object, name="answer")


def apply(model: Model, inputs: Any, **options: Any) -> Any:
    """Lazily apply `model` to each partition of a Dask series, frame or bag.

    The `options` are those of `Model.apply`. A bag gives a bag, and the others a series.
    """
    arguments = (delayed(model, traverse=False), {"threads": 1, **options})
    if hasattr(inputs, "iloc") or hasattr(inputs, "dtype"):
        return inputs.map_partitions(_apply, *arguments, meta=("answer", object))
    return inputs.map_partitions(_apply, *arguments)
