"""Problems with known answers, from a seed that no learner was tuned on.

A generator gives `count` rows. Its target is always the same; `draw` picks the examples, so that
two draws make a training set and a test set.
"""

import random
from collections.abc import Callable, Iterator

SEED = 20270102

Generator = Callable[[int, int], list[str]]


def words(count: int, draw: int, letters: str, longest: int, shortest: int = 3) -> list[str]:
    """Uniformly random strings."""
    rng = random.Random(SEED + draw)
    return ["".join(rng.choices(letters, k=rng.randint(shortest, longest))) for _ in range(count)]


def _paths(count: int, draw: int, letters: str, longest: int) -> Iterator[tuple[str, list[int]]]:
    """Random strings, each with the states that it visits in a random 12-state machine."""
    rng = random.Random(SEED)
    moves = [{letter: rng.randrange(12) for letter in letters} for _ in range(12)]
    for word in words(count, draw, letters, longest):
        states = [0]
        for letter in word:
            states.append(moves[states[-1]][letter])
        yield word, states[1:]


def labelled(count: int, draw: int) -> list[str]:
    """Strings over two letters, labelled by a random machine."""
    return [f"{word}\t{states[-1] % 2}" for word, states in _paths(count, draw, "ab", 24)]


def noise(count: int, draw: int) -> list[str]:
    """Strings with random labels, on which a search finds nothing and takes long."""
    return [f"{word}\t{random.Random(word).randrange(2)}" for word in words(count, draw, "ab", 16)]


def sparse(count: int, draw: int) -> list[str]:
    """Strings labelled by a random 128-state machine, as in Abbadingo One."""
    from random_dfa import abbadingo_problem  # type: ignore[import-not-found]

    train, _ = abbadingo_problem(128, count, SEED + draw)
    return [f"{''.join(map(str, word))}\t{('reject', 'accept')[label]}" for word, label in train]


def babble(count: int, draw: int) -> list[str]:
    """Random strings, which share few prefixes."""
    return words(count, draw, "abcdefghij", 30)


def steps(count: int, draw: int) -> list[str]:
    """Traces of a random Moore machine."""
    paths = _paths(count, draw, "abcd", 16)
    return [f"{word}\t{''.join('xyz'[state % 3] for state in states)}" for word, states in paths]


def patterned(count: int, draw: int) -> list[str]:
    """Long strings, labelled by two substrings."""
    return [f"{w}\t{int('ab' in w and 'cc' not in w)}" for w in words(count, draw, "abcdefgh", 60)]


def traces(count: int, draw: int) -> list[str]:
    """Walks through a random 10-state machine with 20 events."""
    rng = random.Random(SEED)
    arcs = [[(f"e{e}", rng.randrange(10)) for e in rng.sample(range(20), 3)] for _ in range(10)]
    rng = random.Random(SEED + draw)

    def walk() -> str:
        state, events = 0, list[str]()
        while not events or state > 2 or rng.random() > 0.4:
            event, state = rng.choice(arcs[state])
            events.append(event)
        return " ".join(events)

    return [walk() for _ in range(count)]


def anomalies(count: int, draw: int) -> list[str]:
    """`traces`, labelled; every other one has a random event put in, and is to be rejected."""
    rng, rows = random.Random(SEED + draw), traces(count, draw)
    for index, events in enumerate(map(str.split, rows)):
        if index % 2:
            events.insert(rng.randint(0, len(events)), f"e{rng.randrange(20)}")
        rows[index] = f"{' '.join(events)}\t{1 - index % 2}"
    return rows


def brackets(count: int, draw: int) -> list[str]:
    """Nested strings."""
    rng = random.Random(SEED + draw)
    return ["a" * n + "b" * n for n in (1 + int(rng.expovariate(0.8)) for _ in range(count))]


def rewritten(count: int, draw: int) -> list[str]:
    """A 2-ISL function. The short inputs that SOSFIA needs come first."""
    short = ["", *"abcdefgh", *(a + b for a in "abcdefgh" for b in "abcdefgh")]
    inputs = short + words(count - len(short), draw, "abcdefgh", 12)
    return [f"{word}\t{word.replace('ab', 'aB')}" for word in inputs]


def spoken(count: int, draw: int) -> list[str]:
    """Spelling rules with a few exceptions."""
    rng = random.Random(SEED + draw)

    def say(word: str) -> str:
        phones = word.replace("ce", "se").replace("sh", "ʃ").replace("x", "ks").removesuffix("e")
        return " ".join("ə" if p == "a" and rng.random() < 0.1 else p for p in phones)

    return [f"{word}\t{say(word)}" for word in words(count, draw, "aaeeiioubcdhklmnrsstx", 12)]


def variants(count: int, draw: int) -> list[str]:
    """Pairs from a random semi-deterministic transducer."""
    from random_sdt import random_sdt, sample_pairs  # type: ignore[import-not-found]

    return ["\t".join(pair) for pair in sample_pairs(random_sdt(SEED, 5), count, SEED + draw)]


def hidden(count: int, draw: int) -> list[str]:
    """Pairs from a random weighted transducer."""
    from random_fst import random_fst  # type: ignore[import-not-found]

    return ["\t".join(pair) for pair in random_fst(3, SEED).sample(count, SEED + draw)]
