"""A real cluster of processes on loopback gives the local results."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import dask.bag
import dask.dataframe
import pandas
import pytest
from conftest import DEVOICING, LABELLED, SPANISH, TRACES, VARIANTS, pairs
from distributed import Client, LocalCluster

import fsinfer
import fsinfer.dask


@pytest.fixture(scope="module")
def client(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Any]:
    os.chdir(tmp_path_factory.mktemp("cluster"))
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )
    with cluster, Client(cluster) as client:
        yield client


def test_many_models(client: Any) -> None:
    jobs: dict[str, dict[str, Any]] = {
        "spanish": {"data": SPANISH, "method": "pair-ngram", "order": 3},
        "thirds": {"data": LABELLED},
        "rule": {"data": dict(DEVOICING), "method": "ostia"},
    }
    models = fsinfer.dask.learn_many(jobs, client=client, seed=5)
    assert {name: model.to_bytes() for name, model in models.items()} == {
        name: fsinfer.learn(**job, seed=5).to_bytes() for name, job in jobs.items()
    }
    with pytest.raises(fsinfer.DataError):
        fsinfer.dask.learn_many({"wrong": {"data": TRACES, "method": "ostia"}})


def test_a_race_returns_the_best_seed(client: Any) -> None:
    local = [fsinfer.learn(TRACES, "em", states=4, seed=seed) for seed in range(4)]
    measures = [model.evaluate(TRACES[:8]) for model in local]
    best = min(
        range(4), key=lambda seed: (-measures[seed]["accuracy"], measures[seed]["perplexity"])
    )
    raced = fsinfer.dask.race(TRACES, "em", seeds=range(4), held_out=TRACES[:8], states=4)
    assert raced.to_bytes() == local[best].to_bytes()


def test_a_partitioned_table(client: Any, spanish: fsinfer.Model) -> None:
    words = [word for word, _ in pairs(SPANISH)] + ["r2d2"]
    table = dask.dataframe.from_pandas(pandas.DataFrame({"word": words}), npartitions=5)
    table["phones"] = fsinfer.dask.apply(spanish, table["word"])
    assert table.compute()["phones"].tolist() == spanish.apply(words)
    bag = dask.bag.from_sequence(words, npartitions=3)
    assert fsinfer.dask.apply(spanish, bag, nbest=2).compute() == spanish.apply(words, nbest=2)


def test_the_work_of_a_worker_that_dies_is_repeated(client: Any, tmp_path: Path) -> None:
    died = tmp_path / "died"

    def oracle(word: str, output: str) -> bool:
        if not died.exists():
            died.touch()
            os._exit(1)
        return len(word) == len(output)

    models = fsinfer.dask.learn_many({n: {"data": VARIANTS[:-n]} for n in (1, 2, 3)}, oracle=oracle)
    assert died.exists()
    for n, model in models.items():
        assert model.to_bytes() == fsinfer.learn(VARIANTS[:-n], oracle=oracle).to_bytes()
