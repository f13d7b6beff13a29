"""Run scikit-splearn or hmmlearn on a PAutomaC file, and print JSON. Status 3 means it is absent.

scikit-splearn needs NumPy 1: name an interpreter that has it in `NUMPY1_PYTHON`.
"""

import contextlib
import json
import math
import sys
import time
from importlib import import_module
from pathlib import Path


def splearn(train: str, test: str, rank: str, length: str) -> dict[str, object]:
    """The time of fitting, and the log size of each test string's weight."""
    load = import_module("splearn.datasets.base").load_data_sample
    model = import_module("splearn").Spectral(
        rank=int(rank), lrows=int(length), lcolumns=int(length), version="factor", mode_quiet=True
    )
    data, start = load(train).data, time.process_time()
    model.fit(data)
    cpu = time.process_time() - start
    weights = model.predict(load(test).data)
    return {"cpu": cpu, "scores": [math.log(max(abs(weight), 1e-300)) for weight in weights]}


def hmmlearn(train: str, states: str) -> dict[str, object]:
    """The time of one round on nine tenths of the strings."""
    rows = [line.split()[1:] for line in Path(train).read_text().splitlines()[1:]]
    strings = [row for index, row in enumerate(rows) if row and index % 10]
    symbols = import_module("numpy").array([[int(symbol)] for row in strings for symbol in row])
    times = []
    for rounds in (1, 3):
        model = import_module("hmmlearn.hmm").CategoricalHMM(
            int(states), n_iter=rounds, tol=-math.inf, implementation="scaling", random_state=0
        )
        start = time.process_time()
        model.fit(symbols, [len(row) for row in strings])
        times.append(time.process_time() - start)
    return {"cpu": (times[1] - times[0]) / 2}


if __name__ == "__main__":
    try:
        with contextlib.redirect_stdout(sys.stderr):
            result = splearn(*sys.argv[2:]) if sys.argv[1] == "splearn" else hmmlearn(*sys.argv[2:])
    except ImportError:
        sys.exit(3)
    print(json.dumps(result))
