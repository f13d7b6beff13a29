"""Weighted machines and grammars

The targets are `random_fst` machines of 2 to 4 states over two letters a side, and the grammar
S → SS (0.2) | aSb (0.4) | ab (0.4). An error is the L1 distance from the target, over all pairs
of up to 10 symbols or all strings of up to 12. Learners are given the number of states, and run
on one thread.
"""

import importlib
import itertools
import math
import os
import random
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from statistics import median
from typing import Any

from harness import Bench, Run, Table, Word

from suites.pautomac import excess, read_strings

Pair = tuple[str, str]
PAIR_METHODS = {
    "spectral, aligned": ("spectral",),
    "completion, greedy": ("completion",),
    "completion, FISTA": ("completion", "--solver", "fista"),
    "em": ("em",),
}
PEERS = Path(__file__).with_name("_weighted_peers.py")


def words(letters: Sequence[str], length: int, joiner: str = "") -> list[str]:
    """Every string of this length."""
    return [joiner.join(word) for word in itertools.product(letters, repeat=length)]


@cache
def pairs(size: int) -> list[Pair]:
    """Every pair of up to `size` symbols, shortest first."""
    lengths = [(m, total - m) for total in range(size + 1) for m in range(total + 1)]
    return [(s, t) for m, n in lengths for s in words("ab", m) for t in words("xy", n)]


def learn(bench: Bench, data: Word, method: Sequence[Word], *options: Word) -> Run:
    """Learn the scratch model on one thread."""
    return bench.fsinfer("learn", data, "-o", "m", "--threads", 1, "--method", *method, *options)


def scores(bench: Bench, rows: Word) -> list[float]:
    """The scratch model's log probability of each row."""
    lines = bench.fsinfer("score", "m", rows).stdout.splitlines()
    return [float(line.rsplit("\t", 1)[1]) for line in lines]


def error(bench: Bench, rows: Word, truth: Sequence[float]) -> float:
    """The L1 distance of the scratch model from `truth` on `rows`."""
    return sum(abs(math.exp(s) - p) for s, p in zip(scores(bench, rows), truth, strict=True))


class Target:
    """A random transducer, its files, and the error of a model of it."""

    def __init__(self, bench: Bench, states: int, seed: int) -> None:
        self.tool: Any = importlib.import_module("random_fst")
        self.bench, self.states, self.fst = bench, states, self.tool.random_fst(states, seed)
        self.truth = self._probabilities()
        self.rows = bench.write("pairs.tsv", "".join(f"{s}\t{t}\n" for s, t in pairs(10)))

    def _probabilities(self) -> list[float]:
        forward = {("", ""): self.fst.initial}
        for s, t in pairs(10)[1:]:
            edits = {(s[-1:], t[-1:]), (s[-1:], ""), ("", t[-1:])} - {("", "")}
            steps = [(forward[s.removesuffix(x), t.removesuffix(y)], (x, y)) for x, y in edits]
            forward[s, t] = [
                sum(f * self.fst.arcs[edit][q][r] for row, edit in steps for q, f in enumerate(row))
                for r in range(self.states)
            ]
        return [
            sum(map(math.prod, zip(row, self.fst.final, strict=True))) for row in forward.values()
        ]

    def write(self, count: int | None) -> None:
        """Write `count` draws, or exact statistics, both aligned and not."""
        aligned: dict[Any, Any]
        unaligned: dict[Pair, Any]
        if count is None:
            paths = (p for n in range(5) for p in itertools.product(self.fst.arcs, repeat=n))
            aligned = {path: self.fst.aligned_probability(path) for path in paths}
            unaligned = dict(zip(pairs(8), self.truth, strict=False))
        else:
            aligned, unaligned = (
                Counter(map(tuple, self.fst.sample_aligned(count, 1000))),
                Counter(),
            )
            for path, times in aligned.items():
                unaligned[self.tool.unalign(path)] += times
        spelled = (" ".join(f"{x or '-'}:{y or '-'}" for x, y in path) for path in aligned)
        lines = (
            f"{path}\t{weight}\n" for path, weight in zip(spelled, aligned.values(), strict=True)
        )
        self.bench.write("aligned.txt", "".join(lines))
        self.bench.write(
            "train.tsv", "".join(f"{s}\t{t}\t{w}\n" for (s, t), w in unaligned.items())
        )

    def learn(self, name: str, *options: Word) -> Run:
        """Learn from the last files written."""
        data = "aligned.txt" if "aligned" in name else "train.tsv"
        return learn(self.bench, data, PAIR_METHODS[name], "--states", self.states, *options)


def transducers(bench: Bench) -> Iterator[Table]:
    """Errors at each sample size, and how often EM finds the best optimum."""
    targets = [(3, 5)] if bench.quick else [(d, seed) for d in (2, 3, 4) for seed in (5, 6, 7)]
    sizes = [None, 10**3, 10**4, 10**5] + [10**6] * (not bench.quick)
    found: dict[tuple[str, int | None], list[tuple[float, Run]]] = {}
    optima: list[bool] = []
    for states, seed in targets:
        target = Target(bench, states, seed)
        for size in sizes:
            target.write(size)
            for name in list(PAIR_METHODS)[: 4 if size == 10**5 else 2]:
                run = target.learn(name)
                found.setdefault((name, size), []).append(
                    (error(bench, target.rows, target.truth), run)
                )
            if size == 10**5:
                fits = [mean_score(bench)]
                for other in (1, 2):
                    target.learn("em", "--seed", other)
                    fits.append(mean_score(bench))
                weighted = zip(counts(bench), target_scores(bench, target), strict=True)
                best = max(*fits, sum(c * s for c, s in weighted) / size)
                optima += [fit > best - 0.001 for fit in fits]
    columns = ["Method", "Pairs", "Median error", "Worst error", "Median CPU s", "Peak MB"]
    table = Table("Transducers", columns, f"Over {len(targets)} targets.")
    for name, size in itertools.product(PAIR_METHODS, sizes):
        if results := found.get((name, size)):
            errors, runs = zip(*results, strict=True)
            cost = median(run.cpu for run in runs), max(run.peak_mb for run in runs)
            table.add(name, size or "exact", median(errors), max(errors), *cost)
    yield table
    note = (
        "Three seeds on each sample of 100,000 pairs. A run succeeds within 0.001 of the best mean "
        "log-likelihood known: that of any seed, or of the target itself."
    )
    table = Table("Reliability of EM", ["Runs", "Successes"], note)
    table.add(len(optima), sum(optima))
    yield table


def training_rows(bench: Bench) -> list[list[str]]:
    """The cells of the last unaligned training file."""
    return [line.split("\t") for line in (bench.scratch / "train.tsv").read_text().splitlines()]


def counts(bench: Bench) -> list[float]:
    """How often each training pair was drawn."""
    return [float(row[2]) for row in training_rows(bench)]


def target_scores(bench: Bench, target: Target) -> list[float]:
    """The target's log probability of each training pair."""
    return [math.log(target.fst.probability(s, t)) for s, t, _ in training_rows(bench)]


def mean_score(bench: Bench) -> float:
    """The scratch model's mean log-likelihood of the training pairs."""
    weights = counts(bench)
    return sum(c * s for c, s in zip(weights, scores(bench, "train.tsv"), strict=True)) / sum(
        weights
    )


@cache
def dyck_probability(word: str) -> float:
    """The probability of `word` under the target grammar."""
    if word == "ab" or not word:
        return 0.4 * bool(word)
    nested = 0.4 * dyck_probability(word[1:-1]) if word[0] + word[-1] == "ab" else 0.0
    cuts = range(2, len(word) - 1, 2)
    return nested + sum(0.2 * dyck_probability(word[:c]) * dyck_probability(word[c:]) for c in cuts)


def dyck_draw(rng: random.Random) -> str:
    """One string of the target grammar."""
    word, pending = "", ["S"]
    while pending:
        if (symbol := pending.pop()) == "S":
            pending += rng.choices(["SS", "bSa", "ba"], [0.2, 0.4, 0.4])[0]
        else:
            word += symbol
    return word


def grammars(bench: Bench) -> Table:
    """Each solver on 100,000 strings."""
    seeds = range(1 if bench.quick else 3)
    every = [word for length in range(1, 13) for word in words("ab", length)]
    rows = bench.write("words.txt", "\n".join(every) + "\n")
    truth = [dyck_probability(word) for word in every]
    for seed in seeds:
        rng = random.Random(100 + seed)
        bench.write(f"dyck{seed}.txt", "".join(dyck_draw(rng) + "\n" for _ in range(100_000)))
    columns = ["Solver", "Nonterminals", "Median error", "Worst error", "Median CPU s", "Peak MB"]
    table = Table("The Dyck grammar", columns, f"Over {len(seeds)} samples of 100,000 strings.")
    sizes = (4,) if bench.quick else (4, None)
    for solver, states in itertools.product(("inside-outside", "greedy", "fista"), sizes):
        method = ("grammar", "--solver", solver, *(("--states", states) if states else ()))
        results = [
            (learn(bench, f"dyck{seed}.txt", method), error(bench, rows, truth)) for seed in seeds
        ]
        runs, errors = zip(*results, strict=True)
        cost = median(run.cpu for run in runs), max(run.peak_mb for run in runs)
        table.add(solver, states or "chosen", median(errors), max(errors), *cost)
    return table


def real_words(bench: Bench) -> Table:
    """Completion on a lexicon, beside methods that suit it better."""
    train, test = (
        next(bench.data.glob(f"sigmorphon2020/**/fre*{part}*")) for part in ("train", "test")
    )
    lines = train.read_text(encoding="utf-8").splitlines()
    note = (
        "SIGMORPHON 2020 French, 3,600 words. The fit is over the training pairs that the basis of "
        "`completion` observes: the L1 distance from their frequencies, and their mean "
        "log-likelihood."
    )
    columns = ["Method", "L1 fit", "Log-likelihood", "Test word error", "CPU s", "Peak MB"]
    table, short = Table("Real words", columns, note), list[str]()
    methods: list[tuple[Word, ...]] = [
        ("completion",),
        ("em", "--states", 1),
        ("em",),
        ("pair-ngram",),
    ]
    for method in methods[: 2 if bench.quick else 4]:
        run = learn(bench, train, method)
        if not short:
            size = bench.fsinfer("show", "m", "--json").json()["observed_size"]
            cells = (line.split("\t") for line in lines)
            short = [f"{s}\t{t}\n" for s, t in cells if len(s) + len(t.split()) <= size]
            bench.write("short.tsv", "".join(short))
        fit = error(bench, "short.tsv", [1 / len(lines)] * len(short))
        likelihood = sum(scores(bench, "short.tsv")) / len(short)
        wrong = bench.evaluate("m", test)["word_error_rate"]
        table.add(" ".join(map(str, method)), f"{fit:.5f}", likelihood, wrong, run.cpu, run.peak_mb)
    return table


def peer(bench: Bench, *words: Word) -> tuple[Run, Any] | None:
    """Run a peer on one thread, unless it is not installed."""
    python = os.environ.get("NUMPY1_PYTHON", sys.executable)
    run = bench.run("env", "OMP_NUM_THREADS=1", python, PEERS, *words, allow=(0, 3))
    return (run, run.json()) if run.status == 0 else None


def against_splearn(bench: Bench, folder: Path) -> Table:
    """The same rank and basis in both programs."""
    note = (
        "PAutomaC problems, counting substrings, with every context of up to 3 symbols. The peer's "
        "time is that of its `fit` alone, and its negative weights are replaced by their size."
    )
    columns = ["Problem", "Rank", "Program", "Excess", "CPU s", "Peak MB"]
    table = Table("`spectral` against scikit-splearn", columns, note)
    basis = ("--statistics", "substrings", "--basis-length", 3, "--basis-size", 10**6, "--unscaled")
    for problem, rank in [(3, 20), (14, 12), (39, 6)][: 1 if bench.quick else 3]:
        train, test = (folder / f"{problem}.pautomac.{part}" for part in ("train", "test"))
        run = learn(bench, train, ("spectral", "--states", rank), *basis)
        table.add(
            problem,
            rank,
            "fsinfer",
            excess(folder, problem, scores(bench, test)),
            run.cpu,
            run.peak_mb,
        )
        if theirs := peer(bench, "splearn", train, test, rank, 3):
            figure = excess(folder, problem, theirs[1]["scores"])
            table.add(problem, rank, "scikit-splearn", figure, theirs[1]["cpu"], theirs[0].peak_mb)
        else:
            table.add(problem, rank, "scikit-splearn", "not installed", "", "")
    return table


def against_hmmlearn(bench: Bench, folder: Path) -> Table:
    """The cost of one round."""
    note = (
        "PAutomaC problem 21. A round is the difference between runs of 1 and 11, over 10; "
        "fsinfer's includes scoring the held-out tenth. hmmlearn uses its faster, scaling "
        "implementation. The rate counts 6 × states² operations for each training symbol."
    )
    columns = ["States", "fsinfer CPU s", "hmmlearn CPU s", "Ratio", "fsinfer GFLOP/s"]
    table, train = (
        Table("One round of EM against hmmlearn", columns, note),
        folder / "21.pautomac.train",
    )
    symbols = 0.9 * sum(map(len, read_strings(train)))
    for states in (16,) if bench.quick else (4, 16, 64):
        method = ("em", "--states", states, "--restarts", 1, "--rounds")
        short, long = (learn(bench, train, method, rounds) for rounds in (1, 11))
        ours = (long.cpu - short.cpu) / 10
        theirs = peer(bench, "hmmlearn", train, states)
        versus = (theirs[1]["cpu"], theirs[1]["cpu"] / ours) if theirs else ("not installed", "")
        table.add(states, ours, *versus, 6e-9 * states**2 * symbols / ours)
    return table


def run(bench: Bench) -> Iterator[Table]:
    """Every table. The peers need `--pautomac`."""
    yield from transducers(bench)
    yield grammars(bench)
    yield real_words(bench)
    if bench.pautomac:
        yield against_splearn(bench, bench.pautomac)
        yield against_hmmlearn(bench, bench.pautomac)
