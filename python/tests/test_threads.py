"""Long work leaves the interpreter free, and stops on Ctrl-C."""

import multiprocessing
import os
import random
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest
from conftest import LABELLED

import fsinfer

# No search proves a machine for these labels minimal while a test waits.
_random = random.Random(1)
NOISE = {f"{_random.getrandbits(16):b}": _random.random() < 0.5 for _ in range(400)}
# The tests pass long before this, and end by it if they fail.
PATIENCE = 60


@contextmanager
def ctrl_c_soon() -> Iterator[None]:
    """Another Python thread sends the signal, so it arrives only if the lock is free."""
    timer = threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT))
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, previous)


def test_ctrl_c_ends_a_search_and_keeps_the_best_model() -> None:
    with pytest.raises(fsinfer.Interrupted) as caught, ctrl_c_soon():
        fsinfer.learn(NOISE, "exact", time_limit=PATIENCE)
    model = caught.value.model
    assert model is not None and model.describe()["stopped_early"]
    assert model.evaluate(NOISE)["accuracy"] == 1


def test_ctrl_c_ends_a_batch(spanish: fsinfer.Model) -> None:
    with pytest.raises(KeyboardInterrupt) as caught, ctrl_c_soon():
        spanish.apply(["cosacochesol" * 20] * 200_000, nbest=20, threads=1)
    assert caught.traceback[-1].name == "apply"


def test_ctrl_c_makes_the_command_save_its_best_model() -> None:
    Path("noise.tsv").write_text("".join(f"{word}\t{label}\n" for word, label in NOISE.items()))
    words = f"-m fsinfer learn noise.tsv -m exact --time-limit {PATIENCE} -o m.fsi".split()
    with subprocess.Popen([sys.executable, *words], stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr and process.stderr.readline().startswith("read")
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.5)
        process.send_signal(signal.SIGINT)
        assert "interrupted" in process.stderr.read()
    assert fsinfer.load("m.fsi").evaluate(NOISE)["accuracy"] == 1


def learn_in_child() -> bytes:
    return fsinfer.learn(LABELLED, "beam").to_bytes()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_can_learn_after_its_parent_has() -> None:
    expected = learn_in_child()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(learn_in_child).get(PATIENCE) == expected
