"""Finding mistakes in a lexicon

In each SIGMORPHON 2020 training file, 1% of the rows have one phone replaced by another, drawn
from the file's own phones. `fsinfer audit` then ranks the rows. No peer does this job, so the
baseline is chance, which puts 3% of the corrupted rows in the top 3%.
"""

import random
from collections.abc import Iterator
from statistics import mean

from harness import Bench, Table


def corrupt(rows: list[list[str]], rng: random.Random, by_frequency: bool) -> set[int]:
    """Give a hundredth of `rows` one wrong phone, and return their line numbers."""
    occurrences = [phone for _, phones in rows for phone in phones.split()]
    pool = occurrences if by_frequency else sorted(set(occurrences))
    chosen = rng.sample(range(len(rows)), len(rows) // 100)
    for index in chosen:
        phones = rows[index][1].split()
        place = rng.randrange(len(phones))
        phones[place] = rng.choice([phone for phone in pool if phone != phones[place]])
        rows[index][1] = " ".join(phones)
    return {index + 1 for index in chosen}


def run(bench: Bench) -> Iterator[Table]:
    """Audit each language twice: with rare and with common wrong phones."""
    table = Table(
        "Corrupted rows ranked in the top 3%",
        ["Language", "Any phone, %", "Phones drawn by frequency, %", "CPU s", "Peak MB"],
    )
    files = sorted((bench.data / "sigmorphon2020").glob("*_train.tsv"))
    figures = []
    for path in files[::5] if bench.quick else files:
        found = []
        for by_frequency in (False, True):
            rows = [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()]
            wrong = corrupt(rows, random.Random(path.name), by_frequency)
            lexicon = bench.write("lexicon.tsv", "".join(f"{a}\t{b}\n" for a, b in rows))
            done = bench.fsinfer("audit", lexicon, "--json")
            top = {row["line"] for row in done.json()[: len(rows) * 3 // 100]}
            found.append(100 * len(top & wrong) / len(wrong))
        figures.append([*found, done.cpu, done.peak_mb])
        table.add(path.name[:3], *figures[-1])
    table.add("Mean", *map(mean, zip(*figures, strict=True)))
    yield table
