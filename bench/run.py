"""Run the benchmarks and print their tables.

A suite is a module in `suites/` with `run(bench) -> Iterator[Table]`. Its docstring is its page's
title and method.
"""

import argparse
import importlib
import os
import platform
import sys
import tempfile
import time
from pathlib import Path

from harness import Bench
from plot import bars

ROOT = Path(__file__).resolve().parent.parent
SUITES = sorted(path.stem for path in (ROOT / "bench" / "suites").glob("[!_]*.py"))


def absolute(path: str) -> Path:
    """Programs run in a scratch folder, so they need absolute paths."""
    return Path(path).resolve()


def arguments() -> argparse.Namespace:
    """Parse the command line."""
    parser = argparse.ArgumentParser(description="Run fsinfer's benchmarks beside its peers.")
    parser.add_argument("shared", type=absolute, help="the folder that holds data/ and tools/")
    parser.add_argument("suites", nargs="*", help=f"any of: {', '.join(SUITES)} (default: all)")
    parser.add_argument("--quick", action="store_true", help="smaller inputs and fewer seeds")
    parser.add_argument("--write", action="store_true", help="rewrite docs/benchmarks/")
    parser.add_argument("--command", type=absolute, default=ROOT / "target/release/fsinfer")
    parser.add_argument("--flexfringe", type=absolute, help="its binary, with ini/ beside it")
    parser.add_argument("--pautomac", type=absolute, help="the folder of PAutomaC problems")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"no such suite: {', '.join(sorted(unknown))}")
    return options


def pages(name: str, bench: Bench) -> dict[str, str]:
    """Run one suite, and return the text of its page and its plots, by file name."""
    suite = importlib.import_module(f"suites.{name}")
    files, tables = {}, []
    for number, table in enumerate(suite.run(bench), 1):
        picture = f"{name}-{number}.svg" if table.plot else ""
        tables.append(table.markdown(picture))
        if picture:
            files[picture] = bars(table)
    command = f"bench/run SHARED {name}{' --quick' * bench.quick}"
    made = f"Written by `{command}` on {os.cpu_count()} {platform.machine()} cores."
    page = "\n\n".join([f"# {(suite.__doc__ or name).strip()}", made, *tables]) + "\n"
    return {f"{name}.md": page, **files}


def main() -> None:
    """Run the suites that the command line names."""
    options = arguments()
    sys.path.append(str(options.shared / "tools"))
    for name in options.suites or SUITES:
        start = time.perf_counter()
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(
                options.shared,
                Path(scratch),
                options.command,
                options.quick,
                options.flexfringe,
                options.pautomac,
            )
            files = pages(name, bench)
        print(files[f"{name}.md"], flush=True)
        print(f"{name} took {time.perf_counter() - start:.0f} s", file=sys.stderr)
        if options.write:
            folder = ROOT / "docs" / "benchmarks"
            folder.mkdir(exist_ok=True)
            for file, text in files.items():
                (folder / file).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
