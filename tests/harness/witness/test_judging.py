"""Real transcripts of our own producer, judged as they are and with one thing altered."""

import json
import socket
from datetime import UTC, datetime, timedelta, timezone
from functools import cache

import pytest
from msgspec.structs import replace

from execfixtures.producer import CASES
from execmatrix.contract.compare import outcome_of
from execmatrix.contract.vocabulary import OUTCOMES
from execmatrix.harness.judges.case import run_case
from execmatrix.harness.judges.producer import JUDGE
from execmatrix.harness.mutants.mutant import converted
from execmatrix.harness.participants.session import Session
from execmatrix.harness.results import Exchange
from execmatrix.harness.witness.facts import repeated_private_values
from execmatrix.support.digests import digest_of
from helpers import EXECMATRIX

SEED = 5
DIGEST = digest_of(b"something else")
ORIGIN = {"format": "junit", "digest": DIGEST, "locator": None, "value": None}
LAUNCHED = [
    "version/required",
    "changes-its-inputs/optional",
    "exit-declared-skip/required",
    "exit-1-undeclared/optional",
    "dies-by-sigsegv/required",
    "deadline/optional",
    "cancelled/required",
]
OTHERS = ["disabled/optional", "capability-absent/required", "spawn-denied/required"]
REPORTS = ["report-mixed/required", "report-green-exit-undeclared/required"]


def scenario(name):
    return CASES[f"producer/{name}"].scenario(SEED)


@pytest.fixture(scope="module")
def heard():
    session = Session([*EXECMATRIX, "serve"], "producer", 20)

    @cache
    def transcript(name):
        result = run_case(CASES[f"producer/{name}"], SEED, session)
        assert result.outcome == "pass", result.message
        return result.transcript

    yield transcript
    session.stop()


def records_of(transcript):
    return json.loads(transcript.exchanges[-1].response)["records"]


def answering(transcript, records):
    *earlier, last = transcript.exchanges
    last = replace(last, response=json.dumps({"records": records}))
    return replace(transcript, exchanges=[*earlier, last])


def altered(transcript, field, value):
    records = records_of(transcript)
    *path, key = field.split(".")
    holder = records[0][path[0]] if path else records[0]
    holder[key] = value(holder[key]) if callable(value) else value
    return answering(transcript, records)


def broken(name, transcript):
    return {finding.rule for finding in JUDGE.judge(scenario(name), transcript)}


def shifted(**delta):
    return lambda time: (datetime.fromisoformat(time) + timedelta(**delta)).isoformat()


@pytest.mark.parametrize("name", LAUNCHED + OTHERS + REPORTS)
def test_every_conversion_loss_and_addition_is_found(heard, name):
    records = records_of(heard(name))
    for index, record in enumerate(records):
        others = records[:index] + records[index + 1 :]
        assert broken(name, answering(heard(name), others))
        assert broken(name, answering(heard(name), [*records, record | {"resultId": "another"}]))
        for outcome in set(OUTCOMES) - {outcome_of(record)}:
            assert broken(name, answering(heard(name), [*others, converted(record, outcome)]))


@pytest.mark.parametrize("name", LAUNCHED + OTHERS + REPORTS)
@pytest.mark.parametrize(
    ("field", "value", "rule"),
    [
        ("subject.revision", lambda old: None if old else "abc123", "check-is-identified"),
        ("subject.kind", lambda old: "proof" if old != "proof" else "other", "check-is-identified"),
        ("required", lambda old: not old, "check-is-identified"),
        ("origin", ORIGIN, "check-is-identified"),
        ("tool.id", "pytest", "witnessed-tool"),
        ("tool.source", "/usr/bin/pytest", "witnessed-tool"),
        ("tool.version", lambda old: f"{old or '1.0.'}1", "witnessed-version"),
        ("inputDigests", lambda old: old | {"other.txt": DIGEST}, "witnessed-inputs"),
        ("resourceLimits.timeoutMs", lambda old: (old or 0) + 1, "limits-in-force"),
        (
            "assumptions",
            lambda old: [] if old else ["exit-zero-means-pass"],
            "exit-zero-is-assumed",
        ),
    ],
)
def test_a_false_fact_about_the_check_is_found(heard, name, field, value, rule):
    assert broken(name, altered(heard(name), field, value)) == {rule}


@pytest.mark.parametrize("name", LAUNCHED)
@pytest.mark.parametrize(
    ("field", "value", "rule"),
    [
        ("startedAt", None, "witnessed-times"),
        ("startedAt", shifted(minutes=-1), "witnessed-times"),
        ("completedAt", None, "witnessed-times"),
        ("completedAt", shifted(minutes=1), "witnessed-times"),
        ("durationMs", None, "witnessed-duration"),
        ("durationMs", 0, "witnessed-duration"),
        ("durationMs", lambda old: old + 60_000, "witnessed-duration"),
        ("outputDigest", DIGEST, "witnessed-output"),
        ("tool.id", None, "witnessed-tool"),
        ("subject.id", lambda old: old[:-1], "check-is-identified"),
    ],
)
def test_a_false_or_missing_fact_about_the_process_is_found(heard, name, field, value, rule):
    assert broken(name, altered(heard(name), field, value)) == {rule}


@pytest.mark.parametrize("name", LAUNCHED)
@pytest.mark.parametrize(("code", "signal"), [(None, None), (143, None), (None, "SIGKILL")])
def test_a_false_or_missing_ending_is_found(heard, name, code, signal):
    transcript = altered(altered(heard(name), "exitCode", code), "signal", signal)
    assert broken(name, transcript) == {"witnessed-ending"}


def _in_zone(time):
    return datetime.fromisoformat(time).astimezone(timezone(timedelta(hours=-9.5))).isoformat()


def _cut_to(timespec):
    return lambda time: datetime.fromisoformat(time).astimezone(UTC).isoformat(timespec=timespec)


@pytest.mark.parametrize("name", LAUNCHED)
@pytest.mark.parametrize("respell", [_in_zone, _cut_to("seconds"), _cut_to("milliseconds")])
def test_times_are_judged_at_their_written_precision(heard, name, respell):
    transcript = altered(altered(heard(name), "startedAt", respell), "completedAt", respell)
    assert not broken(name, transcript)


@pytest.mark.parametrize("name", LAUNCHED + OTHERS + REPORTS)
@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("reason.message", "in other words"),
        ("producer.id", "another"),
        ("tool.source", None),
        ("tool.version", lambda old: old and f"tool v{old} (stable)"),
        ("configuration", {"retries": 0}),
        ("limitations", lambda old: [*old, "standard error is not kept"]),
        ("durationMs", lambda old: old and int(old)),
        ("exitCode", lambda old: old and float(old)),
    ],
)
def test_what_the_contract_leaves_free_is_no_fault(heard, name, field, value):
    assert not broken(name, altered(heard(name), field, value))


def test_order_and_identical_duplicates_are_free(heard):
    records = records_of(heard(REPORTS[0]))
    assert not broken(REPORTS[0], answering(heard(REPORTS[0]), [*reversed(records), records[0]]))


def test_an_argument_in_a_message_is_found(heard):
    name = LAUNCHED[0]
    command = " ".join(scenario(name).request["check"]["command"])
    assert broken(name, altered(heard(name), "reason.message", command)) == {"nothing-private"}


@pytest.mark.parametrize(
    ("host", "record", "found"),
    [
        ("node", {"producer": {"id": "node"}, "configuration": {"by": "a node"}}, set()),
        ("node", {"configuration": {"on": ["me@node"]}}, {"the host name"}),
        ("runner-4711", {"reason": {"message": "ran on runner-4711"}}, {"the host name"}),
        ("runner-4711", {"tool": {"source": "/runner-4711/bin/tool"}}, set()),
        ("node", {"configuration": {"env": {"SOME_FLAG": "on"}}}, {"the variable SOME_FLAG"}),
        ("node", {"configuration": {"env": ["SOME_FLAG=on"]}}, {"the variable SOME_FLAG"}),
        ("node", {"configuration": {"cache": "on"}}, set()),
    ],
)
def test_private_values_are_told_from_ordinary_words(monkeypatch, host, record, found):
    monkeypatch.setattr(socket, "gethostname", lambda: host)
    monkeypatch.setenv("SOME_FLAG", "on")
    exchange = Exchange({}, json.dumps({"records": [record]}))
    assert set(repeated_private_values([exchange], "f" * 24)) == found


def test_an_id_is_not_used_again_in_a_second_run_or_another_case(heard):
    twice = heard("runs-twice/required")
    first_id = json.loads(twice.exchanges[0].response)["records"][0]["resultId"]
    assert broken("runs-twice/required", altered(twice, "resultId", first_id)) == {
        "id-per-execution"
    }
    together = {"a": twice, "b": heard(OTHERS[0])}
    assert not list(JUDGE.judge_together(together))
    together["b"] = altered(together["b"], "resultId", first_id)
    found = [(case, finding.rule) for case, finding in JUDGE.judge_together(together)]
    assert found == [("b", "id-per-execution")]


def test_an_edited_transcript_is_not_the_one_that_was_asked(heard):
    name = "deadline/optional"
    transcript, asked = heard(name), scenario(name)
    assert JUDGE.was_asked(asked, transcript)
    assert not JUDGE.was_asked(scenario("deadline/required"), transcript)
    assert not JUDGE.was_asked(asked, replace(transcript, exchanges=[]))
    for edit in ({"executions": []}, {"stretch": 0}, {"longestArgument": 10**12}, {"private": 1}):
        assert not JUDGE.was_asked(asked, replace(transcript, observed=transcript.observed | edit))


@pytest.mark.parametrize("detail", [3, "x", []])
def test_an_edited_start_is_a_finding(heard, detail):
    name = LAUNCHED[0]
    observed = json.loads(json.dumps(heard(name).observed))
    for event in observed["executions"][0]["journal"]:
        event[-1] = detail if (event[0], event[2]) == ("tool", "start") else event[-1]
    assert broken(name, replace(heard(name), observed=observed)) == {"launched-as-asked"}


def test_an_emptied_journal_proves_no_launch(heard):
    name = LAUNCHED[0]
    seen = heard(name).observed["executions"][0] | {"journal": []}
    transcript = replace(heard(name), observed=heard(name).observed | {"executions": [seen]})
    assert "launched-as-asked" in broken(name, transcript)
