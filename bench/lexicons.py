"""The lexicon tasks, measured alike for fsinfer and for Phonetisaurus.

Phonetisaurus runs with its package's usual settings, and decodes without its Python wrapper. To be
fair to it, its inputs are decomposed and the characters that it reserves are escaped.
"""

import importlib.util
import os
import platform
import sys
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from statistics import mean

from harness import Bench, Run, Word

ESCAPES = str.maketrans(" _|}", "\ue000\ue001\ue002\ue003")
QUICK_LANGUAGES = ("fre", "kor")


@dataclass(frozen=True)
class Task:
    """A training file and a test file."""

    train: Path
    test: Path


@dataclass(frozen=True)
class Figures:
    """What one program achieved on one task."""

    word_error: float  # percent
    training_cpu: float
    peak_mb: float
    model_mb: float
    first_answer_cpu: float
    best_cpu: float  # for each word
    five_best_cpu: float  # for each word; 0 if not measured

    @property
    def speed(self) -> float:
        """Words decoded in a CPU second."""
        return 1 / self.best_cpu

    @classmethod
    def mean(cls, parts: Sequence["Figures"]) -> "Figures":
        """The mean of each figure."""
        return cls(*map(mean, zip(*map(astuple, parts), strict=True)))


# Phonetisaurus is slow, so the suites of one run share its figures.
_PEER: dict[Task, Figures] = {}


def read_pairs(path: Path) -> list[tuple[str, str]]:
    """The first two columns of a tab-separated file."""
    rows = (line.split("\t") for line in path.read_text(encoding="utf-8").splitlines())
    return [(row[0], row[1]) for row in rows]


def tasks(bench: Bench, large: bool, names: bool = True) -> dict[str, list[Task]]:
    """The tasks under each heading: two small lexicons, or if `large` all of them."""

    def task(stem: Path) -> Task:
        return Task(Path(f"{stem}train.tsv"), Path(f"{stem}test.tsv"))

    folder = bench.data / "sigmorphon2020"
    languages = sorted(path.name[:3] for path in folder.glob("*_train.tsv"))
    small = [task(folder / f"{name}_") for name in (languages if large else QUICK_LANGUAGES)]
    found = {f"SIGMORPHON 2020, mean of {len(small)}": small}
    if large:
        found["CMUdict"] = [Task(bench.data / "cmudict/train.tsv", bench.data / "cmudict/test.tsv")]
        for script in ("hebrew", "katakana") if names else ():
            found[f"{script.title()} names"] = [task(bench.data / f"transliteration/{script}_")]
    return found


def _time_decoding(
    decode: Callable[[Sequence[str], int], Run], task: Task, five_best: bool
) -> tuple[Run, float, float, float]:
    """The run that decoded every test word, and the last three of the figures."""
    words = list(dict(read_pairs(task.test)))
    first = decode(words[:1], 1).cpu
    five = decode(words, 5).cpu if five_best else 0.0
    best = decode(words, 1)
    return best, first, best.cpu / len(words), five / len(words)


def measure(bench: Bench, task: Task, *options: Word, five_best: bool = False) -> Figures:
    """Measure fsinfer. It leaves `model.fsi`, and the test inputs in `words.txt`."""

    def decode(words: Sequence[str], nbest: int) -> Run:
        listed = bench.write("words.txt", "".join(f"{word}\n" for word in words))
        more = ("--nbest", nbest) if nbest > 1 else ()
        return bench.fsinfer("apply", "model.fsi", listed, *more, allow=(0, 3))

    learned = bench.fsinfer("learn", task.train, "-o", "model.fsi", *options)
    _, *times = _time_decoding(decode, task, five_best)
    error = 100 * bench.evaluate("model.fsi", task.test)["word_error_rate"]
    size = (bench.scratch / "model.fsi").stat().st_size / 1e6
    return Figures(error, learned.cpu, learned.peak_mb, size, *times)


def measure_peer(bench: Bench, parts: Sequence[Task], five_best: bool = False) -> list[Figures]:
    """Measure Phonetisaurus on each task; on none if it is not installed."""
    spec = importlib.util.find_spec("phonetisaurus")
    if spec is None or spec.origin is None:
        return []
    programs, libraries = (
        Path(spec.origin).parent / x / platform.machine() for x in ("bin", "lib")
    )
    path = f"PATH={programs}:{Path(sys.executable).parent}:{os.environ['PATH']}"
    env = ("env", path, f"LD_LIBRARY_PATH={libraries}")
    model = bench.scratch / "train" / "model.fst"

    def spelled(word: str) -> str:
        return unicodedata.normalize("NFD", word).translate(ESCAPES)

    def escaped(file: Path) -> list[tuple[str, str]]:
        pairs = read_pairs(file)
        return [
            (spelled(x), " ".join(y.translate(ESCAPES) for y in ys.split(" "))) for x, ys in pairs
        ]

    def decode(words: Sequence[str], nbest: int) -> Run:
        listed = bench.write("peer.txt", "".join(f"{spelled(word)}\n" for word in words))
        options = (f"--model={model}", f"--wordlist={listed}", f"--nbest={nbest}")
        return bench.run(*env, "phonetisaurus-g2pfst", *options)

    def one(task: Task) -> Figures:
        lexicon = bench.write("peer.tsv", "".join(f"{x}\t{y}\n" for x, y in escaped(task.train)))
        learned = bench.run(*env, "phonetisaurus-train", "--lexicon", lexicon, "--seq2_del")
        decoded, *times = _time_decoding(decode, task, five_best)
        rows, listed = (
            (line.split("\t") for line in decoded.stdout.splitlines()),
            escaped(task.test),
        )
        right = {(row[0], row[-1]) for row in rows}.intersection(listed)
        error = 100 * (1 - len(dict(right)) / len(dict(listed)))
        return Figures(error, learned.cpu, learned.peak_mb, model.stat().st_size / 1e6, *times)

    for task in parts:
        if task not in _PEER or five_best and not _PEER[task].five_best_cpu:
            _PEER[task] = one(task)
    return [_PEER[task] for task in parts]
