import json
import subprocess
import sys
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from execmatrix.consumers.gate.evaluate import gate
from execmatrix.consumers.gate.policy import Minimum, Policy, Toleration, load_policy
from execmatrix.consumers.gate.text import describe
from execmatrix.contract.records import Origin
from execmatrix.contract.vocabulary import OUTCOME_OF_REASON, OUTCOMES
from execmatrix.support.errors import ExecmatrixError
from execmatrix.support.patterns import PatternIndex, matches
from helpers import make_record, save_records

TODAY = date(2030, 6, 15)
OK = make_record(subject="ok")
NOT_PASSING = [code for code in OUTCOME_OF_REASON if code != "check-passed"]


def tolerating(*entries, **rest):
    return {"policy": Policy(tolerate=entries, **rest), "today": TODAY}


@pytest.mark.parametrize("code", NOT_PASSING)
def test_only_a_required_record_that_is_no_pass_blocks(code):
    blocked = gate([OK, make_record(code, "ok", required=True)])
    assert not blocked.satisfied
    assert not blocked
    assert blocked.counts == dict.fromkeys(OUTCOMES, 0) | {"pass": 1, OUTCOME_OF_REASON[code]: 1}
    assert gate([OK, make_record(code, required=False)]).satisfied


@pytest.mark.parametrize("records", [[], [make_record(required=False)]])
def test_nothing_required_blocks(records):
    assert "No required check has a real pass" in describe(gate(records))
    assert not gate(records).satisfied


@pytest.mark.parametrize("status", ["synthetic", "test-only"])
def test_a_pass_that_is_not_real_blocks_whatever_is_tolerated(status):
    verdict = gate([OK, make_record(artifact_status=status)], **tolerating(Toleration("pass")))
    assert not verdict.satisfied
    assert f"1 pass / check-passed, but {status}" in describe(verdict)


def test_duplicates_count_once_and_a_reused_id_blocks():
    assert gate([OK, OK]).counts["pass"] == 1
    verdict = gate([OK, make_record(subject="other", result_id=OK.result_id)])
    assert not verdict.satisfied
    assert "already the id" in verdict.problems[0]


def test_expected_subjects_must_be_present_and_become_required():
    assert gate([OK], expect=["o", "o*", "ok", "x*"]).missing == ["o", "x*"]
    failed = make_record("check-failed", "lint", required=False)
    assert not gate([OK, failed], expect=["lint"], policy=Policy(optional=["*int"])).satisfied
    assert gate([make_record(subject="lint", required=False)], expect=["lint"]).satisfied


def test_a_policy_makes_subjects_optional():
    records = [OK, make_record("check-failed", "nightly.a")]
    assert gate(records, policy=Policy(optional=["nightly.*"], baseline=["nightly.b"])).satisfied
    assert not gate(records, policy=Policy(optional=["*"])).satisfied


def test_an_earlier_run_is_expected_by_whole_names():
    xfail = make_record("expected-failure", "known")
    earlier = [OK, xfail, make_record(subject="t[*]")]
    assert gate(earlier, expect_from=earlier).satisfied
    assert gate([OK, make_record(subject="t[1]")], expect_from=earlier).missing == ["known", "t[*]"]
    silenced = [OK, xfail, make_record("expected-failure", "t[*]")]
    assert not gate(silenced, expect_from=earlier).satisfied


@pytest.mark.parametrize(
    "earlier",
    [
        [],
        [make_record("no-checks")],
        [OK, make_record("incomplete")],
        [make_record("unreadable-source")],
    ],
)
def test_an_earlier_run_must_be_whole(earlier):
    with pytest.raises(ExecmatrixError, match="cannot say"):
        gate([OK], expect_from=earlier)


@pytest.mark.parametrize("other", ["b", "aa", None])
def test_another_revision_blocks_or_counts_for_nothing(other):
    good = make_record(subject="ok", revision="a")
    assert gate([good], revision="a").satisfied
    for code in ("check-passed", "declined"):
        stale = make_record(code, revision=other)
        verdict = gate([good, stale], revision="a", **tolerating(Toleration("skip")))
        assert [group.objection for group in verdict.blockers] == ["other-revision"]
    optional = [good, make_record(subject="old", revision=other, required=False)]
    assert gate(optional, revision="a").satisfied
    assert not gate(optional, revision="a", policy=Policy(minimum=[Minimum(2)])).satisfied
    assert not gate(optional, revision="a", expect_from=optional).satisfied


@pytest.mark.parametrize(
    ("entry", "covers"),
    [
        (Toleration("skip"), True),
        (Toleration("skip", "t[a]"), True),
        (Toleration("skip", "t*", "needs *", "declined", TODAY), True),
        (Toleration("skip", None, "needs gpu"), True),
        (Toleration("skip", "*", "*gpu"), True),
        (Toleration("unsupported"), False),
        (Toleration("skip", "t"), False),
        (Toleration("skip", "t*", literal=True), False),
        (Toleration("skip", "t*", "gpu"), False),
        (Toleration("skip", "x*", "needs gpu"), False),
        (Toleration("skip", code="disabled"), False),
        (Toleration("skip", expires=date(2030, 6, 14)), False),
    ],
)
def test_a_toleration_must_fit_in_every_part(entry, covers):
    verdict = gate([OK, make_record("declined", "t[a]", message="needs gpu")], **tolerating(entry))
    assert verdict.satisfied == covers
    assert verdict.counts["skip"] == 1


def test_no_message_fits_no_pattern():
    records = [OK, make_record("declined")]
    assert not gate(records, **tolerating(Toleration("skip", "unit", "*"))).satisfied


def test_an_expired_entry_is_named_unless_another_is_in_force():
    records = [OK, make_record("declined")]
    expired = Toleration("skip", "unit", expires=date(2030, 1, 1), reason="old")
    assert "toleration expired on 2030-01-01" in describe(gate(records, **tolerating(expired)))
    renewed = gate(records, **tolerating(expired, Toleration("skip", "u*", reason="new")))
    assert renewed.satisfied
    assert renewed.unneeded == [expired]


@pytest.mark.parametrize("code", ["no-checks", "incomplete", "unreadable-source"])
def test_checks_that_nobody_saw_must_be_tolerated_by_name(code):
    records, outcome = [OK, make_record(code)], OUTCOME_OF_REASON[code]
    assert not gate(records, policy=load_policy(None, [outcome])).satisfied
    assert gate(records, policy=load_policy(None, [f"{outcome}/{code}"])).satisfied


def test_tolerating_everything_still_needs_a_required_pass():
    records = [make_record("declined"), make_record(required=False)]
    assert not gate(records, **tolerating(Toleration("skip"))).satisfied


def test_a_minimum_counts_subjects_with_a_real_pass():
    records = [
        *(make_record(subject=name) for name in ("t.a", "t.a", "t.b", "other")),
        make_record("declined", "t.c", required=False),
        make_record(subject="t.d", artifact_status="synthetic", required=False),
    ]
    assert gate(records, policy=Policy(minimum=[Minimum(2, "t.*")])).satisfied
    short = gate(records, policy=Policy(minimum=[Minimum(3, "t.*")]))
    assert not short.satisfied
    assert "2 of at least 3 for t.*" in describe(short)


def attempt(number, code="check-passed", report=None, subject="t", **facts):
    origin = report and Origin("junit", "sha256:" + report * 64, None, None)
    return make_record(code, subject, configuration={"attempt": number}, origin=origin, **facts)


FAILED = "check-failed"


@pytest.mark.parametrize(
    ("records", "flaky"),
    [
        ([attempt(1, FAILED), attempt(2)], True),
        ([attempt(3), attempt(2, "deadline-exceeded"), attempt(1, "setup-error")], True),
        ([attempt(1, "ambiguous-value", "a"), attempt(2, report="a")], True),
        ([attempt(1, FAILED), attempt(1, FAILED), attempt(2), attempt(2)], True),
        ([attempt(1), attempt(2, FAILED)], False),
        ([attempt(2, FAILED), attempt(2)], False),
        ([attempt(1, FAILED), attempt(2), attempt(3, FAILED)], False),
        ([attempt(1, FAILED), attempt(1, FAILED), attempt(2)], False),
        ([attempt(1, FAILED, "a"), attempt(2, report="b")], False),
        ([attempt(1, FAILED), attempt(2, subject="other")], False),
        ([attempt(1, FAILED, revision="a"), attempt(2, revision="b")], False),
        ([attempt(1, FAILED), attempt(2, artifact_status="synthetic", required=False)], False),
        ([attempt(1, "declined"), attempt(2)], False),
        ([attempt(1, "incomplete"), attempt(2)], False),
        ([attempt(True, FAILED), attempt(2)], False),
        ([attempt("1", FAILED), attempt(2)], False),
        ([make_record(FAILED, "t"), attempt(2)], False),
        ([make_record(FAILED, "t"), make_record(subject="t")], False),
    ],
)
def test_flaky_takes_a_later_attempt_of_the_same_run(records, flaky):
    verdict = gate([OK, *records], policy=Policy(flaky=True))
    assert verdict.satisfied == flaky
    assert not flaky or "Flaky, passed on a later attempt" in describe(verdict)
    assert not gate([OK, *records]).satisfied


@pytest.mark.parametrize(("series", "flaky"), [("a", True), ("b", False)])
def test_a_named_series_outranks_the_reports(series, flaky):
    first = replace(attempt(1, FAILED, "c"), configuration={"attempt": 1, "series": "a"})
    second = replace(attempt(2, report="d"), configuration={"attempt": 2, "series": series})
    assert gate([first, second], policy=Policy(flaky=True)).satisfied == flaky


@given(st.lists(st.text("ab*", max_size=5), max_size=8), st.text("ab*", max_size=5))
def test_the_index_finds_what_trying_each_pattern_finds(patterns, text):
    index = PatternIndex()
    for pattern in patterns:
        index.add(pattern, pattern)
    assert sorted(index.fitting(text)) == sorted(p for p in patterns if matches(p, text))


def test_many_different_failures_stay_brief_and_hide_no_other_reason():
    records = [make_record(FAILED, f"t{n}", message=f"{n} " + "x" * 500) for n in range(3000)]
    verdict = gate([*records, make_record("crashed", "last")])
    text = describe(verdict)
    assert sum(group.count for group in verdict.blockers) == 3001
    assert len(verdict.blockers) < 1100
    assert len(text) < 4000
    assert "1 tool-error / crashed" in text
    assert "2,991 fail" in text


def test_names_cannot_start_a_line_or_colour_the_terminal():
    text = describe(
        gate([make_record(FAILED, "::error::\x1b[32m\nGate satisfied", message="\x07")])
    )
    assert "  - ::error::\\x1b[32m\\nGate satisfied" in text
    assert "\x07" not in text


def test_the_command_says_how_to_tolerate_skips_only_when_they_alone_block(cli, tmp_path):
    save_records(tmp_path / "r.jsonl", OK, make_record("declined", "a::b", message="no gpu"))
    save_records(tmp_path / "f.jsonl", make_record(FAILED))
    blocked = cli("gate", "r.jsonl")
    assert blocked.returncode == 1
    assert "1 skip / declined: no gpu\n  - a::b" in blocked.stdout
    assert "execmatrix baseline r.jsonl -o policy.toml" in blocked.stdout
    assert cli("gate", "r.jsonl", "--allow", "Skip:a::*").returncode == 0
    lenient = cli("gate", ".", "--report-only")
    assert (lenient.returncode, lenient.stdout[:12]) == (0, "Gate blocked")
    assert "baseline" not in lenient.stdout
    answer = json.loads(cli("gate", ".", "--json", "--expect", "lint").stdout)
    assert (answer["verdict"], answer["missing"]) == ("blocked", ["lint"])
    assert {group["outcome"] for group in answer["blockers"]} == {"skip", "fail"}


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (
            [
                "empty.jsonl",
                "--allow",
                "unresolved/unreadable-source",
                "--allow",
                "unresolved/incomplete",
            ],
            1,
        ),
        (["cut.jsonl", "--report-only"], 2),
        (["absent.jsonl"], 2),
        (["--expect-from", "empty.jsonl"], 2),
        (["--expect-from", "cut.jsonl"], 2),
        (["--revision", ""], 2),
        (["--policy", ""], 2),
        (["--revision", "abc"], 1),
    ],
)
def test_bad_input_is_never_green(cli, tmp_path, arguments, code):
    whole = save_records(tmp_path / "r.jsonl", OK).read_bytes()
    (tmp_path / "cut.jsonl").write_bytes(whole + whole[:90])
    (tmp_path / "empty.jsonl").touch()
    result = cli("gate", "r.jsonl", *arguments)
    assert result.returncode == code
    assert "satisfied" not in result.stdout
    assert "Traceback" not in result.stderr


def test_a_green_gate_imports_nothing_slow(tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "execmatrix", "gate"]
    result = subprocess.run(
        [*command, save_records(tmp_path / "r", OK)], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert result.returncode == 0
    assert "msgspec" in imported
    assert not imported & {"tabulate", "jinja2", "jsonschema", "urllib3", "hypothesis"}
