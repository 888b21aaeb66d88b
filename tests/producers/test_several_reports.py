"""`--report` with several files, folders and patterns, and reports that tell their own age."""

import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from execmatrix import gate, run_checks


def junit(name, attributes=""):
    return f'<testsuite {attributes}><testcase name="{name}"/></testsuite>'


def writing(**reports):
    return "mkdir -p r/sub; " + "; ".join(f"echo '{t}' > r/{n}.xml" for n, t in reports.items())


def told(records):
    return [f"{record.subject.id} {record.reason.code}" for record in records]


BOTH = writing(**{"a": junit("a"), "sub/b": junit("b")})


@pytest.mark.parametrize(
    "report", ["r", "r/**/*.xml", ["r/a.xml", Path("r/sub/b.xml")], ["r/a.xml", "r"]]
)
def test_each_report_is_read_once(run, report):
    records = run(f"{BOTH}; echo done > r/log.txt", report=report, output="out.jsonl")
    assert told(records) == ["a check-passed", "b check-passed"]


def test_in_a_checks_file_and_on_the_command_line(start, saved):
    Path("go.sh").write_text(BOTH)
    Path("c.toml").write_text('[[check]]\ncommand = "sh go.sh"\nreport = ["r/*.xml", "r/sub"]')
    assert len(run_checks("c.toml", quiet=True)) == 2
    options = ["--report", "r/a.xml", "--report", "r", "-o", "r/out.jsonl"]
    assert start("run", *options, "--", "sh", "go.sh").wait() == 0
    assert told(saved("r/out.jsonl")) == ["a check-passed", "b check-passed"]


@pytest.mark.parametrize("absent", ["r/c.xml", "other", "r/*.json"])
def test_each_path_is_a_promise(run, absent):
    records = run(BOTH, report=["r/a.xml", absent])
    assert told(records) == ["a check-passed", "sh malformed-output"]


@pytest.mark.parametrize(
    ("other", "expected"), [("<testsuite/>", []), ("<testsuite><", ["sh malformed-output"])]
)
def test_an_empty_report_beside_others_is_no_trouble_but_a_broken_one_is(run, other, expected):
    assert told(run(writing(a=junit("a"), b=other), report="r")) == ["a check-passed", *expected]


def test_only_empty_reports_do_not_pass(run):
    assert not gate(run(writing(a="<testsuite/>", b="<testsuite/>"), report="r"))


@pytest.mark.parametrize("script", ["true", "touch r/a.xml", "cp -p r/a.xml r/c.xml"])
def test_what_an_earlier_run_left_is_no_evidence(run, script):
    run(BOTH)
    os.utime("r/a.xml", (1e9, 1e9))
    assert told(run(script, report="r")) == ["sh malformed-output"]
    (record,) = run(writing(new=junit("new")), report="r")
    assert (record.subject.id, len(record.limitations)) == ("new", 1)


@pytest.mark.parametrize(
    ("stamp", "passes"),
    [
        ("2020-01-02T14:37:50+00:00", False),
        ("2020-01-02T14:37:50.123Z", False),
        ("2020-01-02T14:37:50", True),
        ("2020-01-02T00:00:00Z", True),
        ("1970-01-01T00:00:01Z", True),
        (None, True),
    ],
)
@pytest.mark.parametrize("report", ["r", "r/a.xml"])
def test_a_report_that_dates_itself(run, report, stamp, passes):
    stamp = stamp or datetime.now(UTC).isoformat(timespec="seconds")
    records = run(writing(a=junit("a", f'timestamp="{stamp}"')), report=report)
    assert bool(gate(records)) == passes


@pytest.mark.parametrize("age", [0, 120])
@pytest.mark.parametrize(
    "template",
    [
        '<testsuite timestamp="{:%a, %d %b %Y %T} GMT"><testcase name="a"/></testsuite>',
        '{{"stats": {{"tests": 1, "passes": 1, "start": "{:%FT%T}.000Z"}}, "tests": [{test}],'
        ' "passes": [{test}], "pending": [], "failures": []}}',
        '{{"numFailedTests": 0, "numTotalTests": 1, "startTime": {ms}, "success": true,'
        ' "testResults": [{{"name": "a.js", "status": "passed", "assertionResults": [{test}]}}]}}',
    ],
    ids=["mocha-xml", "mocha", "jest"],
)
def test_a_runners_report_that_dates_the_run(run, template, age):
    began = datetime.now(UTC) - timedelta(seconds=age)
    test = '{"title": "a", "fullTitle": "a", "fullName": "a", "status": "passed", "err": {}}'
    Path("made").write_text(template.format(began, ms=int(began.timestamp() * 1000), test=test))
    (record,) = run("cp made r", report="r")
    assert (record.outcome == "pass", "stale" in str(record.reason)) == (not age, bool(age))
