"""The HTML report, in Chromium."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest
from conftest import DEVOICING, LABELLED, SPANISH_TEST, TRACES, imported, pairs, program, strings
from playwright.sync_api import Browser, Page, sync_playwright

import fsinfer

Show = Callable[..., Page]


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    chromium = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--disable-quic"]
        )


@pytest.fixture
def show(browser: Browser) -> Iterator[Show]:
    """Opens a model's report. The page may not fail, speak up, or ask for another file."""
    page = browser.new_page()
    events: list[Any] = []
    page.on("pageerror", lambda error: events.append(error))
    page.on("console", lambda message: events.append(message))
    page.on(
        "request",
        lambda request: None if request.is_navigation_request() else events.append(request),
    )

    def show(model: fsinfer.Model, **options: Any) -> Page:
        model.draw("report.html", **options)
        page.goto(Path("report.html").resolve().as_uri())
        return page

    yield show
    page.close()
    assert not events


def answer(page: Page, text: str) -> str | None:
    page.fill("#input", text)
    return page.text_content("#answer")


def test_the_box_answers_as_the_model_does(
    show: Show, thirds: fsinfer.Model, spanish: fsinfer.Model
) -> None:
    classes = fsinfer.learn([(word, f"mod{len(word) % 3}") for word, _ in LABELLED], "rpni")
    for model, words in [
        (thirds, [*strings("ab", 3), "abc"]),
        (classes, ["", "ab", "abab"]),
        (fsinfer.learn(DEVOICING, "ostia"), ["d", "dad", "adda"]),
        (spanish, [word for word, _ in pairs(SPANISH_TEST)]),
    ]:
        page = show(model)
        assert [answer(page, word) for word in words] == model.apply(words)


def test_the_path_is_marked_as_far_as_it_goes(show: Show) -> None:
    page = show(imported("0 1 open\n1 1 read\n1 2 close\n2"))
    assert answer(page, "open read open") == "reject"
    assert page.locator("#path .at").all_text_contents() == ["0", "1", "1"]
    assert page.text_content(".why") == "no arc reads “open” here"
    assert (page.locator(".state.on").count(), page.locator(".link.on").count()) == (2, 3)


def test_the_slider_replays_the_merges(show: Show, thirds: fsinfer.Model) -> None:
    page = show(thirds)
    drawn = []
    for step in range(page.locator("#merges li").count() + 1):
        page.fill("#replay", str(step))
        drawn.append(page.locator(".link:not(.later)").count())
    assert drawn == [1, 2, 3, 4, 5, 6, 7]


def test_symbols_stay_text(show: Show) -> None:
    symbols = ["</script><script>console.log(1)</script>", '"><img/src=x>', "->", "<!--", "&amp;"]
    steps = [([symbol], [symbol + "!"]) for symbol in symbols]
    model = fsinfer.learn(steps, "mealy", columns="input,output")
    page = show(model, data=[(symbol, symbol) for symbol in symbols], columns="input,output")
    assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)
    for symbol in symbols:
        assert answer(page, symbol) == symbol + "!"
        assert all(
            symbol in str(page.text_content(part)) for part in ("#picture", "#path", "#errors")
        )


def test_errors_come_commonest_first_with_their_alignments(show: Show) -> None:
    model = fsinfer.learn(DEVOICING, "ostia")
    page = show(model, data=[("dad", "dad"), ("atd", "atd"), ("ta", "taa"), ("at", "at")])
    assert page.locator("td.count").all_text_contents() == ["2", "1"]
    assert page.locator(".differs").first.locator("i").all_text_contents() == ["d", "t"]


@pytest.mark.parametrize(
    ("data", "method", "options", "part"),
    [
        (DEVOICING, "ostia", {}, "#merges li"),
        (TRACES, "mdl", {}, "[data-figure='data bits']"),
        (TRACES, "spectral", {"states": 3}, "[aria-label='Singular values'] polyline"),
        (TRACES, "em", {"states": 3}, "[aria-label='Learning curve'] polyline"),
        (DEVOICING[3:5], "equations", {"isl": 2}, "[data-figure=open]"),
    ],
)
def test_each_kind_of_model_has_its_panel(
    show: Show, data: Any, method: str, options: Any, part: str
) -> None:
    assert show(fsinfer.learn(data, method, **options)).locator(part).count() > 0
