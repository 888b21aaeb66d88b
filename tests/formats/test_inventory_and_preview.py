import json

import pytest

from execmatrix.cli.inventory import markdown
from execmatrix.consumers.preview import describe, preview
from execmatrix.formats.inventory import inventory
from execmatrix.formats.registry import FORMATS, load_format
from formats.json_samples import TROUBLED, ctrf, finding, formal, loop, read, sarif, trace
from helpers import ROOT


@pytest.fixture
def previewed(tmp_path):
    def of(document):
        (tmp_path / "old").write_text(
            document if isinstance(document, str) else json.dumps(document)
        )
        return preview(tmp_path / "old")

    return of


def test_the_inventory_has_every_word_of_every_format():
    listed = {(row.format, row.word) for row in inventory()}
    assert listed >= {(name, word.text) for name in FORMATS for word in load_format(name).words}


def test_the_manual_shows_the_current_tables():
    assert markdown() in (ROOT / "docs/inventory.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", [name for name in TROUBLED if name != "per-tool"])
def test_what_a_reader_says_is_in_its_table(name):
    for record in read(TROUBLED[name]):
        said = record.reason.code, record.stage, getattr(record, "candidates", ())
        rows = inventory(record.origin.format)
        assert said in {(row.reason, row.stage, row.candidates) for row in rows}


def test_the_inventory_names_each_risk(cli):
    rows = json.loads(cli("inventory", "--json", "formal-summary", "github-checks").stdout)["words"]
    risks = {row["word"]: row["risk"] for row in rows}
    assert risks["ok (tla, code 0)"] is None
    assert risks["ok (smt)"] == risks["SKIPPED"] == "false green"
    assert risks["failed (gen_failed)"] == "false blame"
    assert risks["skipped (tool_not_available)"] == "hidden cause"


@pytest.mark.parametrize(
    ("document", "before", "after", "newly_blocking"),
    [
        (formal({"name": "tla", "status": "ok", "code": 0}), "green", "satisfied", []),
        (formal({"name": "smt", "status": "ok", "code": 0}), "green", "blocked", ["smt"]),
        (formal({"name": "smt", "status": "failed", "code": 1}), "red", "blocked", []),
        (loop("pass"), "green", "blocked", ["step-pass"]),
        (loop("pass", result="blocked"), "red", "blocked", ["step-pass"]),
        (trace(schemaErrors=1), "green", "blocked", ["conformance:t.json"]),
        (sarif(finding(level="error")), "red", "blocked", []),
        (TROUBLED["broken-sarif"], "green", "blocked", ["scan run"]),
        ('<testsuite><testcase name="a"><failure/></testcase></testsuite>', "red", "blocked", []),
        ("1..2\nok 1 a\n", "green", "blocked", ["tap run"]),
        (sarif(finding("invalid-syntax", level="error"), tool="ruff"), "red", "blocked", []),
        (ctrf(), "green", "blocked", ["runner run"]),
        (ctrf({"status": "passed", "retries": 1}), "green", "blocked", ["adds"]),
    ],
)
def test_where_the_verdict_would_change(previewed, document, before, after, newly_blocking):
    result = previewed(document)
    assert (result.before, result.after) == (before, after)
    assert [entry.subject for entry in result.entries if entry.newly_blocks] == newly_blocking


def test_a_long_preview_shows_changes_first_and_names_stay_text(previewed):
    tests = [{"status": "passed"}] * 60 + [{"name": "a\x1b[2J\nb", "status": "skipped"}]
    lines = describe(previewed(ctrf(*tests))).splitlines()
    assert lines[4].split() == [
        r"a\x1b[2J\nb",
        "skipped",
        "skip",
        "skip",
        "/",
        "declined",
        "now",
        "blocks",
    ]
    assert "... and 11 pass; --json lists all" in lines


def test_a_preview_of_an_unreadable_file_could_not_answer(cli):
    done = cli("preview", "--json", "-", input=json.dumps(formal())[:-3])
    assert (done.returncode, json.loads(done.stdout)["files"][0]["after"]) == (2, "blocked")
    assert "cut off" in done.stderr
