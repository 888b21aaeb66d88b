import json
from datetime import date

import msgspec
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from execmatrix.consumers.claims.projection import Claim
from execmatrix.consumers.summary.model import summarise
from execmatrix.contract.vocabulary import OUTCOME_OF_REASON, OUTCOMES
from execmatrix.protocol import messages
from execmatrix.protocol.reference import consumer
from execmatrix.protocol.reference.summary_consumer import answering_from
from execmatrix.support.markup import markdown_text
from execmatrix.support.text import without_controls
from helpers import make_json, make_record, need_tool, save_records

RENDERINGS = ["terminal", "markdown", "json", "html"]
HOSTILE = '<img src=x onerror="window.hit=1"></script><script>window.hit=1</script> | `x` **b**'
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
markup = st.text("ab1 _*`~[]()<>&#!|\\-+=.:/@$;\n\té")


@given(markup)
@example(HOSTILE)
@example("\\")
@example("1. __a__ &amp; [a](b) ![a](b) <http://a> ~~a~~")
def test_markdown_text_reads_as_the_text(text):
    cell = markdown_text(text)
    expected = without_controls(text).strip(" ")
    table = MARKDOWN.parse(f"| h | i |\n| - | - |\n| {cell} | end |")
    [paragraph] = [token for token in MARKDOWN.parse(cell or "a") if token.level == 1]
    *_, inside, end = (token for token in table if token.type == "inline")
    assert end.content == "end"
    for inline in (inside, paragraph) if cell else (inside,):
        assert {child.type for child in inline.children} <= {"text"}
        assert "".join(child.content for child in inline.children).replace("\u2060", "") == expected


def test_markdown_text_calls_nobody_and_keeps_names_readable():
    assert markdown_text("@team #12") == "@&#8288;team #&#8288;12"
    assert markdown_text("tests.test_a::test_b-1") == "tests.test_a::test_b-1"


@pytest.mark.parametrize("rendering", RENDERINGS)
@given(
    ids=st.lists(
        markup.filter(str.strip) | st.just("\nClaims\n  proved  x"), max_size=3, unique=True
    )
)
def test_what_a_rendering_shows_is_what_the_consumer_answers(rendering, ids):
    records = [make_json("check-failed", name or "a", message=f"{name}\n  pass  9") for name in ids]
    claims = [messages.Claim(name, ["unit"] * n, [], None) for n, name in enumerate(ids)]
    request = messages.Consume([make_json(), *records], [], claims, None, None, date(2030, 1, 1))
    shown, true = answering_from(rendering)(request), consumer.answer(request)
    assert shown.counts == true.counts
    assert sorted(map(msgspec.structs.astuple, shown.claims)) == sorted(
        map(msgspec.structs.astuple, true.claims)
    )


@pytest.mark.parametrize("rendering", RENDERINGS)
def test_trouble_comes_first_and_a_synthetic_pass_is_part_of_it(rendering):
    records = [
        make_record(subject="made-up", artifact_status="synthetic"),
        make_record("declined", "was-skipped"),
        make_record("check-failed", "has-failed"),
    ]
    text = summarise([make_record(), *records]).render(rendering)
    assert text.index("has-failed") < text.index("was-skipped") < text.index("made-up")
    assert "synthetic" in text[text.index("was-skipped") :]
    assert all(outcome in text for outcome in OUTCOMES)


def test_long_lists_are_shortened_and_counts_are_not():
    records = [
        make_record("check-failed", f"{n}" + "<é" * 200, message="&" * 999) for n in range(6000)
    ]
    claims = [Claim(f"claim {n}" + "<" * 99, [f"{n}<*"]) for n in range(900)]
    summary = summarise([*records, make_record("crashed", "rare")], claims=claims)
    text = summary.render("markdown")
    assert len(text.encode()) <= 65_536
    assert "| fail | 6,000 |" in text
    assert "900 claims: 900 unresolved" in text
    listed = text.count("| check-failed |") + text.count("| rare |")
    assert f"... and {6001 - listed:,} more" in text
    assert "rare" in text
    document = json.loads(summary.render("json"))
    assert len(document["trouble"]) + document["troubleOmitted"] == 6001
    assert summary.render("html").count('data-effect="blocking"') == 6001


def test_the_command_exits_0_for_any_outcome_but_not_for_damage(cli, tmp_path):
    whole = save_records(tmp_path / "r", *map(make_record, OUTCOME_OF_REASON)).read_text()
    result = cli("summary", "--format", "json", "-", input=whole)
    assert (result.returncode, json.loads(result.stdout)["counts"]["fail"]) == (0, 5)
    cut = cli("summary", "-", input=whole[:-20])
    assert cut.returncode == 2
    assert "Inputs that cannot be trusted" in cut.stdout


@pytest.mark.integration
def test_the_page_filters_in_a_browser_and_runs_no_names(tmp_path):
    from playwright.sync_api import sync_playwright

    records = [
        make_record(subject="alpha"),
        make_record(subject="made-up", artifact_status="synthetic"),
        make_record("declined", "beta", message="No GPU"),
        make_record("check-failed", HOSTILE, message=HOSTILE),
    ]
    path = tmp_path / "summary.html"
    path.write_text(summarise(records, claims=[Claim(HOSTILE, [HOSTILE])]).render("html"))
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=need_tool("chromium")).new_page()
        events = []
        page.on("request", lambda request: events.append(request.url))
        page.on("pageerror", events.append)
        page.goto(path.as_uri())
        visible = page.locator("li[data-outcome]:visible code").all_inner_texts
        assert visible() == [HOSTILE, "beta", "made-up", "alpha"]
        assert page.inner_text("#claims code") == HOSTILE
        page.click("button[data-outcome=pass]")
        assert visible() == ["made-up", "alpha"]
        page.check("#trouble")
        assert visible() == ["made-up"]
        page.click("button[data-outcome=pass]")
        page.fill("#search", "gpu")
        assert (visible(), page.inner_text("#shown")) == (["beta"], "1 of 5 shown")
        assert page.evaluate("window.hit") is None
        assert events == [path.as_uri()]
        page.goto("about:blank")
        page.go_back()
        assert (visible(), page.input_value("#search")) == (["beta"], "gpu")
        page.fill("#search", "")
        for key in ("Tab", "Space", "Tab", "Enter"):
            page.keyboard.press(key)
        assert (visible(), page.is_checked("#trouble")) == ([HOSTILE], False)
        page.keyboard.press("Enter")
        page.set_viewport_size({"width": 360, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.screenshot(path=tmp_path / "phone.png", full_page=True)


def test_a_blocker_past_the_row_cap_keeps_its_message_and_marks(monkeypatch):
    monkeypatch.setattr("execmatrix.consumers.summary.rows.MAX_TROUBLE", 3)
    known = [make_record("declined", f"s{n}", artifact_status="synthetic") for n in range(5)]
    base = [make_record("check-passed", "ok"), *known]
    new = make_record("declined", "new", message="why " * 500 + "end", artifact_status="synthetic")
    [row] = summarise([*base, new], against=base).listed(9, "blocking")
    assert (row.subject, row.message, row.marks) == ("new", new.reason.message, ["synthetic"])


def test_a_test_is_listed_and_counted_once_for_all_jobs():
    def run(names):
        return [
            make_record("check-passed", name, configuration={"job": job})
            for job in "xy"
            for name in names
        ]

    text = summarise(run("ab"), against=run("abc")).render()
    assert text.startswith("Gate blocked: 1 expected test missing")
    assert "Removed: 1\n  - c (job x, y)\n" in text
