"""What every benchmark suite shares: running a program, measuring it, and tabulating."""

import json
import resource
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Word = str | int | float | Path


@dataclass(frozen=True)
class Run:
    """One finished process, its children included."""

    cpu: float  # user and system seconds
    wall: float  # seconds
    peak_mb: float
    status: int
    stdout: str
    stderr: str

    def json(self) -> Any:
        """What the process printed, parsed."""
        return json.loads(self.stdout)


@dataclass
class Table:
    """Figures under a title, with a note on how they were measured."""

    title: str
    columns: Sequence[str]
    note: str = ""
    plot: Sequence[str] = ()  # the columns to draw as bars
    rows: list[Sequence[Word]] = field(default_factory=list)

    def add(self, *cells: Word) -> None:
        """Append a row, and show it at once, because suites are slow."""
        self.rows.append(cells)
        print(f"  {self.title}:", *map(_cell, cells), sep="  ", file=sys.stderr, flush=True)

    def markdown(self, picture: str = "") -> str:
        """The table as a section of a page, with a link to its `picture` if it has one."""
        lines = [self.columns, ["---"] * len(self.columns), *self.rows]
        table = "\n".join("| " + " | ".join(map(_cell, line)) + " |" for line in lines)
        parts = (f"## {self.title}", self.note, table, picture and f"![{self.title}]({picture})")
        return "\n\n".join(part for part in parts if part)


def _cell(value: Word) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return f"{value:,}" if isinstance(value, int) else str(value)


@dataclass(frozen=True)
class Bench:
    """The programs, data and scratch folder of one benchmark run."""

    shared: Path  # holds data/ and tools/; tools/ is importable
    scratch: Path
    command: Path
    quick: bool
    flexfringe: Path | None
    pautomac: Path | None

    @property
    def data(self) -> Path:
        """The folder of public data sets."""
        return self.shared / "data"

    def run(self, *words: Word, stdin: Path | None = None, allow: Sequence[int] = (0,)) -> Run:
        """Run a program in the scratch folder. A status outside `allow` is an error."""
        # GNU time measures from a small parent: a child of Python would inherit its peak memory.
        usage = self.scratch / "usage.txt"
        timed = ["/usr/bin/time", "-q", "-f", "%M", "-o", str(usage), *map(str, words)]
        cpu, start = _children_cpu(), time.perf_counter()
        done = subprocess.run(
            timed,
            input=stdin.read_bytes() if stdin else b"",
            capture_output=True,
            cwd=self.scratch,
            check=False,
        )
        wall, cpu = time.perf_counter() - start, _children_cpu() - cpu
        stdout, stderr = done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace")
        if done.returncode not in allow:
            raise RuntimeError(f"{words} ended with status {done.returncode}:\n{stderr[-2000:]}")
        return Run(cpu, wall, int(usage.read_text()) / 1024, done.returncode, stdout, stderr)

    def fsinfer(self, *words: Word, stdin: Path | None = None, allow: Sequence[int] = (0,)) -> Run:
        """Run the fsinfer command."""
        return self.run(self.command, *words, stdin=stdin, allow=allow)

    def evaluate(self, model: Word, examples: Word) -> Any:
        """The fields of `fsinfer eval --json`."""
        return self.fsinfer("eval", model, examples, "--json").json()

    def write(self, name: str, text: str) -> Path:
        """Put `text` in a scratch file."""
        path = self.scratch / name
        path.write_text(text, encoding="utf-8")
        return path


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
