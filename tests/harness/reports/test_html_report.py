"""The report and the badge of a hostile participant, in a real browser."""

import sys

import pytest

from execmatrix.harness.certify import certify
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
    rule, _, expected, got = page.locator(".findings tr:nth-child(2) td").all_inner_texts()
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


def test_the_page_fits_a_phone(browser, folder):
    page, _ = opened(browser, folder / "report.html", width=375)
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_the_badge_holds_its_words(browser, folder):
    page, _ = opened(browser, folder / "badge.svg")
    assert page.locator("text").all_text_contents() == ["execution-result/v1", "not conformant"]
    for field, words in zip(page.locator("rect").all(), page.locator("text").all(), strict=True):
        assert words.bounding_box()["width"] < field.bounding_box()["width"]
