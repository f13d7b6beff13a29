"""The package keeps up with the library. Run this file to rewrite the stub of the options."""

import doctest
import json
import re
from pathlib import Path
from typing import Any

import pytest
from conftest import DEVOICING, LABELLED, ROOT, TRACES, command

import fsinfer

STUB = ROOT / "python" / "fsinfer" / "_options.pyi"


def options_stub() -> str:
    """A typed dictionary of the options of all methods."""
    types: dict[str, dict[str, None]] = {}
    for method in fsinfer.methods().values():
        for name, option in method["options"].items():
            choices = ", ".join(map(json.dumps, option["choices"]))
            kind = f"Literal[{choices}]" if choices else option["type"].replace("str", "Path")
            types.setdefault(name, {})[kind] = None
            if option["default"] is None:
                types[name]["None"] = None
    del types["oracle"]
    fields = [f"    {name}: {' | '.join(kinds)}\n" for name, kinds in sorted(types.items())]
    return (
        "# Written by python/tests/test_catalog.py from the catalog of methods.\n"
        "from typing import Literal\n\nfrom ._data import Path, Reading\n\n"
        f"class Options(Reading, total=False):\n{''.join(fields)}"
    )


def test_the_stub_of_the_options_is_current() -> None:
    assert STUB.read_text() == options_stub(), f"run: python {__file__}"


def test_every_verb_has_a_twin() -> None:
    verbs = set(re.findall(r"^  ([a-z]+)  ", command("--help"), re.MULTILINE))
    renamed = {"eval": "evaluate", "import": "import_model"}
    assert "learn" in verbs
    for verb in verbs - {"help", "completions"}:
        assert renamed.get(verb, verb) in dir(fsinfer) + dir(fsinfer.Model)


@pytest.mark.parametrize("name", fsinfer.methods())
def test_every_method_learns_and_draws(name: str) -> None:
    method = fsinfer.methods()[name]
    samples: dict[str, list[Any]] = {
        "labelled strings": LABELLED,
        "unlabelled strings": TRACES,
        "pairs": [(word, word.upper()) for word, _ in DEVOICING],
        "pairs with features": [(word, word + "s", "PL") for word, _ in DEVOICING],
    }
    options: dict[str, Any] = {"isl": 2} if "isl" in method["options"] else {}
    if "states" in method["options"]:
        options["states"] = 3
    model = fsinfer.learn(samples[method["takes"][0]], name, threads=1, **options)
    assert model.describe()["method"] == name
    assert model.draw().startswith("<svg") and "</html>" in model.draw("report.html")


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("beam", {"widht": 3}, "did you mean width"),
        ("beam", {"width": 0}, "must be 1 to"),
        ("beam", {"width": "wide"}, "whole number"),
        ("beam", {"oracle": lambda word, output: True}, "no option oracle"),
        (None, {"width": 3}, "option of beam"),
        (None, {"encodng": "latin1"}, "did you mean encoding"),
        ("bean", {}, "no method"),
    ],
)
def test_a_wrong_option_is_an_error(method: str | None, options: Any, message: str) -> None:
    with pytest.raises(fsinfer.UsageError, match=message):
        fsinfer.learn(LABELLED, method, **options)


def test_the_examples_in_the_manual() -> None:
    Path("examples").symlink_to(ROOT / "examples")
    page = (ROOT / "docs" / "python.md").read_text(encoding="utf-8").replace("```", "")
    manual = doctest.DocTestParser().get_doctest(page, {}, "python.md", "python.md", 0)
    for results in (
        doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(manual),
        doctest.testmod(fsinfer),
    ):
        assert results.attempted and not results.failed


if __name__ == "__main__":
    STUB.write_text(options_stub())
