"""Small samples and models that several tests use."""

import itertools
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import fsinfer

ROOT = Path(__file__).resolve().parents[2]
SPANISH = ROOT / "examples" / "spanish.tsv"
SPANISH_TEST = ROOT / "examples" / "spanish-test.tsv"


def strings(alphabet: str, longest: int) -> list[str]:
    """Every string up to a length, shortest first."""
    lengths = range(longest + 1)
    return ["".join(word) for n in lengths for word in itertools.product(alphabet, repeat=n)]


def pairs(path: Path) -> list[tuple[str, ...]]:
    return [tuple(line.split("\t")) for line in path.read_text(encoding="utf-8").splitlines()]


def program(*names: str) -> str:
    """The first of these programs that is installed. Without any, only CI fails."""
    found = next(filter(None, map(shutil.which, names)), None)
    if found is None:
        reason = f"{names[0]} is not installed"
        if os.environ.get("CI"):
            pytest.fail(reason)
        pytest.skip(reason)
    return found


def run(name: str, *words: str | Path, stdin: str = "") -> str:
    """The standard output of a program, which must succeed."""
    done = subprocess.run(
        [program(name), *words], input=stdin, capture_output=True, encoding="utf-8", check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def command(*words: str | Path, stdin: str = "") -> str:
    """The standard output of the command that the package carries."""
    return run(sys.executable, "-m", "fsinfer", *words, stdin=stdin)


def imported(text: str) -> fsinfer.Model:
    Path("machine.txt").write_text(text, encoding="utf-8")
    return fsinfer.import_model("machine.txt")


LABELLED = [(word, word.count("a") % 3 == 0) for word in strings("ab", 6)]
DEVOICING = [(word, word[:-1] + word[-1].replace("d", "t")) for word in strings("adt", 4)[1:]]
VARIANTS = [
    ("a" * n, "".join(out)) for n in range(1, 4) for out in itertools.product("xy", repeat=n)
]
TRACES = [["open", *["read"] * (n % 4), "close"] for n in range(200)]


@pytest.fixture(autouse=True)
def scratch(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    """Each test runs in a folder of its own."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def spanish() -> fsinfer.Model:
    return fsinfer.learn(SPANISH, "pair-ngram")


@pytest.fixture(scope="session")
def thirds() -> fsinfer.Model:
    return fsinfer.learn(LABELLED, "rpni")
