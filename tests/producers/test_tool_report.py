"""Promised reports: fresh or stale, whole or damaged, and what their records may say."""

import os
import time
from pathlib import Path

import pytest
from msgspec.structs import replace

from execmatrix.contract.io.sequence import Completeness
from execmatrix.contract.records import Producer, Reason
from execmatrix.support.errors import ExecmatrixError
from helpers import make_record, save_records

GREEN = '<testsuite><testcase name="a" time="0.25"/><testcase name="b"/></testsuite>'
RED = '<testsuite><testcase name="a"><failure/></testcase></testsuite>'
TAP = "1..1\nok 1 - a\n"


def reasons(records):
    return [record.reason.code for record in records]


@pytest.mark.parametrize(
    ("report", "code", "options", "expected"),
    [
        (GREEN, 0, {}, ["check-passed"] * 2),
        (RED, 0, {}, ["check-failed"]),
        (RED, 1, {}, ["check-failed"]),
        (RED, 1, {"required": False}, ["check-failed"]),
        (RED, 2, {}, ["check-failed"]),
        (RED, 100, {}, ["check-failed"]),
        (RED, 130, {"fail_exit": [130]}, ["check-failed"]),
        (RED, 124, {}, ["check-failed", "contradictory"]),
        (RED, 130, {}, ["check-failed", "contradictory"]),
        (RED, 137, {"required": False}, ["check-failed", "contradictory"]),
        (RED, 7, {"error_exit": [7]}, ["check-failed", "process-error"]),
        (GREEN, 1, {}, ["check-passed", "check-passed", "contradictory"]),
        (GREEN, 1, {"error_exit": [1]}, ["check-passed", "check-passed", "process-error"]),
        (GREEN, 1, {"pass_exit": [1]}, ["check-passed"] * 2),
        ("<testsuite/>", 5, {"skip_exit": [5]}, ["no-checks"]),
        (GREEN[:-5], 0, {}, ["malformed-output"]),
        ("", 0, {}, ["malformed-output"]),
        (None, 0, {}, ["malformed-output"]),
        (None, 1, {"fail_exit": [1]}, ["malformed-output"]),
        (None, 2, {"error_exit": [2]}, ["process-error"]),
        (None, 5, {"skip_exit": [5]}, ["declined"]),
    ],
)
def test_report_and_exit_code_together(run, report, code, options, expected):
    if report is not None:
        Path("made").write_text(report)
    assert reasons(run(f"cp made r; exit {code}", report="r", **options)) == expected


@pytest.mark.parametrize("script", ["true", "touch r", "chmod 600 r", "cat r", "mv r s; mv s r"])
@pytest.mark.parametrize("age", [-86400, 0, 86400])
def test_a_stale_report_is_refused_and_kept(run, script, age):
    Path("r").write_text(GREEN)
    written = Path("r").stat().st_mtime_ns - age * 10**9
    os.utime("r", ns=(written, written))
    (record,) = run(script, report="r")
    assert "left from an earlier run" in record.reason.message
    assert Path("r").read_text() == GREEN
    assert script == "touch r" or Path("r").stat().st_mtime_ns == written


def test_another_run_that_awaits_a_stale_report_does_not_refresh_it(run):
    Path("r").write_text(GREEN)
    other = "execmatrix run --report r -- sh -c 'touch up; sleep 600' >/dev/null 2>&1"
    (record,) = run(f"{other} & until [ -e up ]; do sleep 0.01; done; kill -KILL $!", report="r")
    assert record.reason.code == "malformed-output"


def test_a_report_that_was_only_added_to_is_stale(run):
    Path("r").write_text("ok 1 - old\n")
    assert reasons(run("printf 'ok 2 - new\\n1..2\\n' >> r", report="r")) == ["malformed-output"]


@pytest.mark.parametrize(
    "script", ["cp made r; cat r", "rm r; cp made r", "cp -p made r", "cp -p made s; mv s r"]
)
def test_the_same_bytes_written_again_are_new_records(run, script):
    for name in ("made", "r"):
        Path(name).write_text(TAP)
    ahead = time.time() + 600  # So that a copy with these times is not dated before its launch.
    os.utime("made", (ahead - 1, ahead))
    records = [record for _ in range(3) for record in run(script, report="r")]
    assert reasons(records) == ["check-passed"] * 3
    assert len({record.result_id for record in records}) == 3


def test_a_pipe_in_the_reports_place_is_not_waited_for(run):
    assert reasons(run("mkfifo r", report="r")) == ["malformed-output"]


def test_entries_carry_the_checks_facts_but_not_the_processs(run):
    Path("made").write_text(GREEN)
    options = {"kind": "proof", "revision": "abc", "required": False, "timeout": 90}
    first, second = run(
        ["cp", "made", "r"], report="r", artifact_status="test-only", inputs=["made"], **options
    )
    assert (first.subject.id, first.subject.kind, first.subject.revision) == ("a", "proof", "abc")
    assert (first.required, first.artifact_status) == (False, "test-only")
    assert first.input_digests == {"made": first.origin.digest}
    assert (first.duration_ms, second.duration_ms) == (250, None)
    assert (first.started_at, first.exit_code, first.output_digest) == (None, None, None)


def test_a_report_of_records_is_never_raised_to_real(run):
    save_records("made", make_record(artifact_status="synthetic"))
    assert run("cp made r", report="r")[0].artifact_status == "synthetic"


def test_a_format_alone_reads_standard_output(run):
    assert reasons(run(f"printf '{TAP}'; echo not ok >&2", format="tap")) == ["check-passed"]


def test_a_large_report_keeps_its_order_and_damage_at_its_end_counts(run, saved):
    cases = "".join(f'<testcase name="t{number}"/>' for number in range(3000))
    Path("made").write_text(f"<testsuite>{cases}</testsuite>")
    records = run("cp made r", report="r", output="out.jsonl")
    assert [record.subject.id for record in records] == [f"t{number}" for number in range(3000)]
    assert saved() == records
    assert reasons(run("head -c -5 made > r", report="r")) == ["malformed-output"]


@pytest.mark.parametrize("options", [{"report": "r"}, {"inputs": ["./r"]}])
def test_records_are_not_written_over_a_file_that_the_run_needs(run, options):
    Path("r").write_text(GREEN)
    with pytest.raises(ExecmatrixError, match="cannot be its output"):
        run(["true"], output="r", **options)
    assert Path("r").read_text() == GREEN


@pytest.mark.parametrize(("stated", "kind"), [(None, "test"), ("proof", "proof")])
def test_entries_keep_their_formats_kind_unless_one_is_stated(run, stated, kind):
    records = run(f"echo '{GREEN}' > r.xml", report="r.xml", kind=stated)
    assert [record.subject.kind for record in records] == [kind, kind]


@pytest.mark.parametrize(
    ("last", "more"), [("check-passed", ["contradictory"]), ("check-failed", [])]
)
def test_a_failure_that_was_retried_does_not_explain_the_exit_code(run, last, more):
    attempts = [("check-failed", 1), (last, 2)]
    records = [make_record(code, "t", configuration={"attempt": n}) for code, n in attempts]
    save_records("made.jsonl", *records)
    found = run("cp made.jsonl r.jsonl; exit 1", report="r.jsonl")
    assert reasons(found) == ["check-failed", last, *more]


@pytest.mark.parametrize(("tool", "more"), [("make", []), ("jest", ["contradictory"])])
def test_a_known_tools_failures_explain_only_its_code_for_failures(run, tool, more):
    Path(tool).write_text(f"#!/bin/sh\necho '{RED}' > r; exit 2")
    Path(tool).chmod(0o755)
    assert reasons(run([f"./{tool}"], report="r")) == ["check-failed", *more]


@pytest.mark.parametrize(
    ("line", "more"),
    [
        ("ERROR: Coverage for lines (98%) does not meet global threshold", ["threshold-exceeded"]),
        ("Coverage failure: total of 50 is less than fail-under=100", ["threshold-exceeded"]),
        ("Coverage is fine", []),
    ],
)
@pytest.mark.parametrize("stream", [1, 2])
def test_a_failure_does_not_hide_a_missed_coverage_threshold(run, line, stream, more):
    records = run(f"echo '{RED}' > r; echo '{line}' >&{stream}; exit 1", report="r")
    assert reasons(records) == ["check-failed", *more]


@pytest.mark.parametrize("script", ["cp -p old r", "mv old r", "ln -s old r"])
@pytest.mark.parametrize("age", [0.5, 10**8])
def test_a_report_that_is_dated_before_the_launch_is_stale(run, script, age):
    Path("old").write_text(GREEN)
    os.utime("old", (time.time() - age,) * 2)
    (record,) = run(script, report="r")
    assert (record.reason.code, "stale" in record.reason.message) == ("malformed-output", True)


def test_a_report_whose_time_is_rounded_down_to_two_seconds_is_fresh(run):
    script = f"echo '{GREEN}' > r; touch -d @$(( $(date +%s) / 2 * 2 )) r"
    assert reasons(run(script, report="r")) == ["check-passed"] * 2


def test_a_report_is_fresh_on_a_file_system_whose_clock_is_behind_ours(run, monkeypatch):
    now = time.time_ns
    monkeypatch.setattr(time, "time_ns", lambda: now() + 3600 * 10**9)
    assert reasons(run(f"echo '{GREEN}' > r", report="r")) == ["check-passed"] * 2


@pytest.mark.parametrize("lead", [0, 1990])
@pytest.mark.parametrize("launcher", [[], ["env", "OTHER_KEY=hunter2hunter2"]])
def test_secrets_are_masked_in_messages_before_they_are_cut(run, monkeypatch, lead, launcher):
    monkeypatch.setenv("OTHER_KEY" if not launcher else "UNRELATED", "hunter2hunter2")
    message = f"{'x' * lead}$OTHER_KEY at db://me:pw@host"
    case = f"<testcase name='$OTHER_KEY'><failure message='{message}'/></testcase>"
    script = f'echo "<testsuite>{case}</testsuite>"'
    (record,) = run([*launcher, "sh", "-c", script], format="junit")
    assert record.subject.id == "hunter2hunter2"
    assert record.reason.message.startswith(f"{'x' * lead}***")
    assert "pw" not in record.reason.message


def test_anothers_records_are_masked_and_join_the_runs_sequence(run, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "hunter2hunter2")
    theirs = {
        "producer": Producer("other", "1"),
        "reason": Reason("check-passed", "hunter2hunter2"),
    }
    save_records("made", *(replace(make_record("check-passed", n), **theirs) for n in "abc"))
    records = run("cp made r", report="r", output="out.jsonl")
    assert {(r.reason.message, r.configuration["reportedBy"]) for r in records} == {
        ("***", "other")
    }
    assert not missing(records)
    assert missing(records[:2])


def missing(records):
    completeness = Completeness()
    completeness.see(records, "records")
    return completeness.problems()


def test_a_run_is_one_sequence_from_which_no_record_can_go_unnoticed(run):
    records = run(f"echo '{GREEN}'; exit 1", format="junit", attempts=2)
    assert (len(records), missing(records)) == (6, [])
    assert all(missing(records[:size]) for size in range(1, 6))


def test_a_report_of_our_records_that_lost_its_tail_is_malformed(run):
    run(f"echo '{GREEN}'", format="junit", output="made")
    assert reasons(run("cp made r", report="r")) == ["check-passed"] * 2
    assert reasons(run("head -n 1 made > r", report="r")) == ["malformed-output"]
