"""Phonetisaurus as a peer, called through its own programs with its usual settings.

To be fair to it, inputs are decomposed and the characters that it reserves are escaped.
"""

import importlib.util
import os
import platform
import sys
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import Bench, Run, Word

Pair = tuple[str, str]
ESCAPES = str.maketrans(" _|}", "\ue000\ue001\ue002\ue003")


def read_pairs(path: Path) -> list[Pair]:
    """The first two columns of a tab-separated file."""
    rows = (line.split("\t") for line in path.read_text(encoding="utf-8").splitlines())
    return [(row[0], row[1]) for row in rows]


def _word(text: str) -> str:
    return unicodedata.normalize("NFD", text).translate(ESCAPES)


def _phones(text: str) -> str:
    return " ".join(phone.translate(ESCAPES) for phone in text.split(" "))


@dataclass(frozen=True)
class Phonetisaurus:
    """The installed package's programs."""

    bench: Bench
    package: Path

    @classmethod
    def find(cls, bench: Bench) -> "Phonetisaurus | None":
        """The peer, if its package is installed."""
        spec = importlib.util.find_spec("phonetisaurus")
        return cls(bench, Path(spec.origin).parent) if spec and spec.origin else None

    @property
    def model(self) -> Path:
        """Where the latest model is."""
        return self.bench.scratch / "train" / "model.fst"

    def _run(self, *words: Word) -> Run:
        programs, libraries = (self.package / part / platform.machine() for part in ("bin", "lib"))
        path = f"PATH={programs}:{Path(sys.executable).parent}:{os.environ['PATH']}"
        return self.bench.run("env", path, f"LD_LIBRARY_PATH={libraries}", *words)

    def learn(self, pairs: Sequence[Pair]) -> Run:
        """Train a model."""
        text = "".join(f"{_word(word)}\t{_phones(phones)}\n" for word, phones in pairs)
        lexicon = self.bench.write("peer.tsv", text)
        return self._run("phonetisaurus-train", "--lexicon", lexicon, "--seq2_del")

    def apply(self, words: Sequence[str], nbest: int = 1) -> Run:
        """Decode `words` with the decoder itself, without its Python wrapper."""
        listed = self.bench.write("peer.txt", "".join(f"{_word(word)}\n" for word in words))
        options = (f"--model={self.model}", f"--wordlist={listed}", f"--nbest={nbest}")
        return self._run("phonetisaurus-g2pfst", *options)


def word_error(decoded: Run, pairs: Sequence[Pair]) -> float:
    """The percentage of distinct words for which the peer gave none of the references."""
    rows = (line.split("\t") for line in decoded.stdout.splitlines())
    right = {(row[0], row[-1]) for row in rows} & {(_word(x), _phones(y)) for x, y in pairs}
    return 100 * (1 - len({word for word, _ in right}) / len({_word(x) for x, _ in pairs}))
