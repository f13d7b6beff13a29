"""Every method, at one size and ten times it

The inputs are generated, from seeds that nothing was tuned on. Each method runs with its defaults
on one thread. A job of over two seconds then runs on two, and the gain is the ratio of wall times.
The baseline is linear growth: a factor of 10. Peers are on each family's page.
"""

import random
from collections.abc import Callable, Iterator

from harness import Bench, Run, Table, Word

SEED = 20270102


def _words(count: int, letters: str, longest: int) -> list[str]:
    rng = random.Random(SEED)
    return ["".join(rng.choices(letters, k=rng.randint(3, longest))) for _ in range(count)]


def labelled(count: int) -> list[str]:
    """Strings over two letters, labelled by a random 12-state machine."""
    rng = random.Random(SEED)
    moves = [{letter: rng.randrange(12) for letter in "ab"} for _ in range(12)]

    def label(word: str) -> int:
        state = 0
        for letter in word:
            state = moves[state][letter]
        return state % 2

    return [f"{word}\t{label(word)}" for word in _words(count, "ab", 24)]


def patterned(count: int) -> list[str]:
    """Long strings, labelled by two substrings."""
    return [f"{w}\t{int('ab' in w and 'cc' not in w)}" for w in _words(count, "abcdefgh", 60)]


def traces(count: int) -> list[str]:
    """Walks through a random 10-state machine with 20 events."""
    rng = random.Random(SEED)
    arcs = [[(f"e{e}", rng.randrange(10)) for e in rng.sample(range(20), 3)] for _ in range(10)]

    def walk() -> str:
        state, events = 0, list[str]()
        while not events or state > 2 or rng.random() > 0.4:
            event, state = rng.choice(arcs[state])
            events.append(event)
        return " ".join(events)

    return [walk() for _ in range(count)]


def brackets(count: int) -> list[str]:
    """Nested strings."""
    rng = random.Random(SEED)
    return ["a" * n + "b" * n for n in (1 + int(rng.expovariate(0.8)) for _ in range(count))]


def rewritten(count: int) -> list[str]:
    """A 2-ISL function that keeps lengths."""
    return [f"{w}\t{w.replace('ab', 'aB')}" for w in _words(count, "abcdefgh", 12)]


def complete(count: int) -> list[str]:
    """The same, with the short inputs that SOSFIA needs."""
    short = ["", *"abcdefgh", *(a + b for a in "abcdefgh" for b in "abcdefgh")]
    return [f"{w}\t{w.replace('ab', 'aB')}" for w in short] + rewritten(count)


def spoken(count: int) -> list[str]:
    """Spelling rules with a few exceptions."""
    rng = random.Random(SEED)

    def say(word: str) -> str:
        phones = list(word.replace("ce", "se").replace("sh", "ʃ").replace("x", "ks").rstrip("e"))
        return " ".join("ə" if p == "a" and rng.random() < 0.1 else p for p in phones)

    return [f"{word}\t{say(word)}" for word in _words(count, "aaeeiioubcdhklmnrsstx", 12)]


def variants(count: int) -> list[str]:
    """Pairs from a random semi-deterministic transducer."""
    from random_sdt import random_sdt, sample_pairs  # type: ignore[import-not-found]

    return ["\t".join(pair) for pair in sample_pairs(random_sdt(SEED, 5), count, SEED)]


def hidden(count: int) -> list[str]:
    """Pairs from a random weighted transducer."""
    from random_fst import random_fst  # type: ignore[import-not-found]

    return ["\t".join(pair) for pair in random_fst(3, SEED).sample(count, SEED)]


JOBS: list[tuple[str, Callable[[int], list[str]], int]] = [
    ("mca", labelled, 20_000),
    ("pta", labelled, 20_000),
    ("rpni", labelled, 20_000),
    ("edsm", labelled, 20_000),
    ("beam", labelled, 20_000),
    ("exact", labelled, 20_000),
    ("patterns", patterned, 1_000),
    ("(none)", labelled, 20_000),
    ("mdl", traces, 10_000),
    ("alergia", traces, 10_000),
    ("patterns", traces, 10_000),
    ("spectral", traces, 2_000),
    ("em", traces, 1_000),
    ("(none)", traces, 1_000),
    ("grammar", brackets, 10_000),
    ("mealy", rewritten, 20_000),
    ("moore", rewritten, 20_000),
    ("ostia", complete, 20_000),
    ("islfla", complete, 20_000),
    ("sosfia", complete, 20_000),
    ("equations", rewritten, 20_000),
    ("(none)", rewritten, 10_000),
    ("sdt", variants, 10_000),
    ("completion", hidden, 10_000),
    ("em", hidden, 2_000),
    ("pair-ngram", spoken, 50_000),
    ("pair-ensemble", spoken, 2_000),
]


def run(bench: Bench) -> Iterator[Table]:
    """Learn with each method at both sizes."""
    seconds = ["CPU s", "CPU s, tenfold"]
    table = Table(
        "Time and memory",
        ["Method and data", "Examples", *seconds, "Peak MB", "Peak MB, tenfold", "Second thread"],
        "`(none)` is `learn` with no method.",
        plot=seconds,
    )
    for method, generate, count in JOBS:
        if bench.quick:
            count //= 10
        runs: list[Run] = []
        for size in (count, 10 * count):
            data = bench.write("data.txt", "\n".join(generate(size)) + "\n")
            words: list[Word] = ["learn", data, "-o", "model.fsi"]
            words += [] if method == "(none)" else ["--method", method]
            runs.append(bench.fsinfer(*words, "--threads", 1))
        small, large = runs
        gain: Word = ""
        if large.wall > 2:
            gain = f"{large.wall / bench.fsinfer(*words, '--threads', 2).wall:.2f}×"
        name = f"{method}, {generate.__name__}"
        table.add(name, count, small.cpu, large.cpu, small.peak_mb, large.peak_mb, gain)
    yield table
