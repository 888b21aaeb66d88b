"""The report and the badge of a hostile participant, in a real browser."""

import sys
from collections import Counter

import pytest

from execmatrix.harness.certify import certify
from execmatrix.harness.matrix import conformance
from harness.test_matrix import JUNIT, consumer, converting, roster
from helpers import ROOT, need_tool

HOSTILE = "</pre><script>window.hit=1</script><img src=x onerror=window.hit=1>"
CASE = "consumer/counts/zeros"
LIE = f"""
print({HOSTILE!r}, file=sys.stderr, flush=True)
answer["verdict"] = "blocked"
answer["claims"] = [{{"id": {HOSTILE!r}, "state": "proved"}}]
"""

pytestmark = pytest.mark.integration


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("report")
    liar = [sys.executable, str(ROOT / "tests/harness/proxy.py"), LIE]
    certify("consumer", liar, out=out, seed=1, cases=[CASE])
    return out


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=need_tool("chromium"))


def opened(browser, path, width=1200):
    """The page, and all that it has asked for or thrown."""
    page, events = browser.new_page(viewport={"width": width, "height": 800}), []
    page.on("request", lambda request: events.append(request.url))
    page.on("pageerror", events.append)
    page.goto(path.as_uri())
    return page, events


def test_a_failure_shows_request_expected_and_got(browser, folder):
    page, _ = opened(browser, folder / "report.html")
    assert page.inner_text("h1") == "Not conformant"
    assert CASE in page.inner_text(".trouble > summary")
    rule, _, expected, got = page.locator(".findings tbody tr:first-child td").all_inner_texts()
    assert (rule, expected, got) == ("gate-opens", "satisfied", "blocked")
    page.click(".request summary")
    assert '"type": "consume"' in page.inner_text(".request pre")
    assert f"--case {CASE} --seed 1" in page.inner_text(".replay")
    page.click(".findings a >> text=gate-opens")
    assert "A gate is satisfied" in page.inner_text("#rules tr:target")


def test_hostile_text_stays_text_and_nothing_is_fetched(browser, folder):
    page, events = opened(browser, folder / "report.html")
    for place in (".findings", ".response pre", ".stderr pre", ".replay"):
        assert HOSTILE in page.text_content(place), place
    assert page.locator("script, img").count() == 0
    assert page.evaluate("window.hit") is None
    assert events == [(folder / "report.html").as_uri()]


@pytest.fixture(scope="module")
def matrix_page(tmp_path_factory):
    """A matrix with a liar, a program that breaks down and one that is not installed."""
    out = tmp_path_factory.mktemp("matrix")
    rows = (
        JUNIT,
        consumer("liar", converting("timeout", "pass")),
        consumer("broken", ["false"]),
        consumer("away", ["no-such-program"]) | {"optional": True},
    )
    conformance(roster(out, *rows), out=out, seed=1)
    return out / "report.html"


@pytest.mark.parametrize("width", [320, 375])
def test_the_page_fits_a_phone_with_everything_unfolded(browser, folder, matrix_page, width):
    for path in (folder / "report.html", matrix_page):
        page, _ = opened(browser, path, width=width)
        page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") == width


def test_the_grids_stand_side_by_side_and_whole_on_a_phone(browser, matrix_page):
    page, _ = opened(browser, matrix_page)
    planted, passed = (grid.bounding_box() for grid in page.locator(".grid").all())
    assert planted["y"] == passed["y"]
    assert page.locator("#planted td.good").count() == 56
    assert page.get_attribute("#passed-through td.bad", "title") == "timeout as pass"
    page.set_viewport_size({"width": 375, "height": 800})
    assert page.eval_on_selector("#planted .scroll", "e => e.scrollWidth <= e.clientWidth")


def test_every_link_leads_to_one_place(browser, folder, matrix_page):
    for path in (folder / "report.html", matrix_page):
        page, _ = opened(browser, path)
        links = page.eval_on_selector_all("a", "all => all.map(a => a.getAttribute('href'))")
        ids = Counter(page.eval_on_selector_all("[id]", "all => all.map(e => '#' + e.id)"))
        assert {ids[link] for link in links} == {1}


def test_the_keyboard_leads_from_a_broken_rule_to_a_request(browser, matrix_page):
    page, _ = opened(browser, matrix_page)

    def press_on(selector):
        for _ in range(100):
            page.keyboard.press("Tab")
            if page.evaluate("s => document.activeElement.matches(s)", selector):
                assert (
                    page.evaluate("getComputedStyle(document.activeElement).outlineWidth") == "2px"
                )
                return page.keyboard.press("Enter")
        pytest.fail(f"Tab does not reach {selector}")

    press_on("nav a[href='#all-rules']")
    press_on("#rule-no-conversion.broken a")
    assert page.inner_text(".cause:target h3 code") == "no-conversion"
    press_on(".cause:target .trouble[open] .request summary")
    assert '"type": "consume"' in page.inner_text(".request[open] pre")


def test_the_badge_holds_its_words(browser, folder):
    page, _ = opened(browser, folder / "badge.svg")
    assert page.locator("text").all_text_contents() == ["execution-result/v1", "not conformant"]
    for field, words in zip(page.locator("rect").all(), page.locator("text").all(), strict=True):
        assert words.bounding_box()["width"] < field.bounding_box()["width"]
