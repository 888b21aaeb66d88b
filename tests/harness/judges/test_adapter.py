import json

import msgspec
import pytest

from execfixtures.adapter import CASES, explore
from execfixtures.records import edited, outcome_of
from execfixtures.reports import DIALECTS
from execfixtures.seeded_random import SeededRandom
from execfixtures.tables import OUTCOMES
from execmatrix.contract.rules import adapters as rules
from execmatrix.contract.rules.rule import Rule
from execmatrix.contract.vocabulary import OUTCOME_OF_REASON
from execmatrix.formats.registry import FORMATS, load_format
from execmatrix.harness.judges.adapter import JUDGE
from execmatrix.harness.mutants.adapter import MUTANTS
from execmatrix.harness.mutants.mutant import converted, each_record
from execmatrix.harness.results import Exchange
from execmatrix.protocol.messages import Request
from execmatrix.protocol.reference import dispatch

RULE_IDS = {rule.id for rule in vars(rules).values() if isinstance(rule, Rule)}
MIXED = [case for case in CASES.values() if case.id.endswith("/mixed")]


def honest(request):
    return json.loads(msgspec.json.encode(dispatch.answer(msgspec.convert(request, Request))))


class Proxy:
    """Stands where a session would, with our adapter and perhaps a lie in this process."""

    secret = "a-secret-of-the-environment"

    def __init__(self, lie, scratch):
        self.scratch = scratch
        self.lie = lie or (lambda request, honest: honest(request))

    def ask(self, request):
        return Exchange(request, json.dumps(self.lie(request, honest)))


@pytest.fixture
def findings(tmp_path):
    def examine(scenario, lie=None):
        transcript = JUDGE.run(scenario, Proxy(lie, tmp_path))
        assert JUDGE.was_asked(scenario, transcript)
        return list(JUDGE.judge(scenario, transcript))

    return examine


@pytest.mark.parametrize("format", FORMATS)
def test_our_adapter_passes_every_case_of(format, findings):
    cases = [case for case in CASES.values() if format in case.needs]
    assert cases
    assert [(case.id, *found) for case in cases if (found := findings(case.scenario(7)))] == []


def test_our_adapter_passes_explored_mixtures(findings):
    for seed in range(300):
        assert (
            findings(explore(SeededRandom(seed, "explore"), frozenset([*FORMATS, "markers"]))) == []
        ), seed


def test_exploring_keeps_to_the_formats_on_offer():
    scenarios = [explore(SeededRandom(seed, "explore"), frozenset({"tap"})) for seed in range(20)]
    assert {scenario.request["format"] for scenario in scenarios} == {"tap"}


@pytest.mark.parametrize("format", FORMATS)
def test_every_meaning_in_the_published_table_has_a_case(format):
    paths = ("reason.code", "stage", "ran", "candidates")
    reached = {
        repr([record.fields.get(path, ([],))[0] for path in paths])
        for dialect in DIALECTS
        if dialect.format == format
        for variant in dialect.variants
        for record in variant.expectations
    }
    # The protocol has no way to state a threshold.
    words = [word for word in load_format(format).words if "threshold" not in word.text]
    unreached = [
        text
        for text, meaning, _ in words
        if repr([meaning.reason, meaning.stage, meaning.ran, list(meaning.candidates)])
        not in reached
    ]
    assert unreached == []


def test_the_cases_reach_every_outcome_and_rule():
    records = [
        record
        for dialect in DIALECTS
        for variant in dialect.variants
        for record in variant.expectations
    ]
    assert {record.outcome for record in records} == set(OUTCOMES)
    assert {case.rule for case in CASES.values()} == RULE_IDS
    assert {mutant.breaks for mutant in MUTANTS.values()} == RULE_IDS


def test_no_path_tells_the_scenario_or_format():
    scenario = CASES["adapter/junit/pytest/timeout"].scenario(1)
    for name in (*scenario.files, scenario.request["path"].rpartition("/")[2]):
        assert set(name) <= set("0123456789abcdef")


def rewords(request, honest):
    """Changes all that honest adapters may differ in."""
    records = [
        edited(
            record,
            {
                "resultId": f"urn:{record['resultId'][::-1]}",
                "producer": {"id": "other", "version": None},
                "subject.id": f"[{record['subject']['id']}]",
                "reason.message": "in other words",
                "origin.locator": None,
                "configuration": {"reader": "sax"},
                "limitations": ["read by a small parser"],
                "durationMs": record["durationMs"] and record["durationMs"] / 1000 * 1000,
            },
        )
        for record in honest(request)["records"]
    ]
    return {"records": [dict(reversed(record.items())) for record in records[::-1] + records[:1]]}


def test_an_adapter_that_differs_only_where_it_may_is_not_accused(findings):
    cases = [*MIXED, *(case for case in CASES.values() if case.id.endswith(("damaged", "code")))]
    assert [(c.id, *found) for c in cases if (found := findings(c.scenario(2), rewords))] == []


def test_only_the_clear_cases_decide_whether_a_failure_explains_an_exit_code(findings):
    def strict(request, honest):
        """Takes every code but 1 for other trouble, whatever the tool."""
        code = request["exitCode"]
        records = honest(request | {"exitCode": 200 + code % 50} if code > 1 else request)[
            "records"
        ]
        for record in records:
            record["resultId"] += f"-{code}"
            record["exitCode"] = code if record["exitCode"] else None
        return {"records": records}

    scenario = CASES["adapter/tap/exit-code"].scenario(3)
    assert any(r["mayBeAbsent"] for step in scenario.expected["steps"] for r in step["records"])
    assert findings(scenario) == findings(scenario, strict) == []


ALTERATIONS = {
    "required": lambda record: not record["required"],
    "artifactStatus": lambda r: "real" if r["artifactStatus"] != "real" else "test-only",
    "subject.id": lambda record: "another name",
    "subject.kind": lambda record: "runtime-control",
    "subject.revision": lambda record: "5f3a9c1",
    "durationMs": lambda record: (record["durationMs"] or 0) + 0.01,
    "startedAt": lambda record: "2023-01-01T00:00:00Z",
    "exitCode": lambda record: 42,
    "signal": lambda record: "SIGHUP",
    "tool.id": lambda record: "make",
    "tool.version": lambda record: "99.0",
    "tool.source": lambda record: "/usr/bin/tool",
    "inputDigests": lambda record: {"report": record["origin"]["digest"]},
    "outputDigest": lambda record: record["origin"]["digest"],
    "resourceLimits.timeoutMs": lambda record: 7,
    "assumptions": lambda record: [] if record["assumptions"] else ["exit-zero-means-pass"],
    "origin": lambda record: None,
    "origin.format": lambda record: "xunit",
    "origin.digest": lambda record: "sha256:" + "12" * 32,
    "origin.value": lambda record: "green",
    "configuration": lambda record: {"env": Proxy.secret},
}


@pytest.mark.parametrize("path", ALTERATIONS)
@pytest.mark.parametrize("outcome", OUTCOMES)
def test_one_field_altered_for_one_outcome_is_found(path, outcome, findings):
    def alter(record):
        chosen = outcome_of(record) == outcome
        return edited(record, {path: ALTERATIONS[path](record)}) if chosen else record

    variant = {
        "pass": "passed", "skip": "skipped", "unsupported": "unsupported", "timeout": "timed-out",
        "tool-error": "raw-error", "invocation-error": "interrupted", "unresolved": "failed",
    }.get(outcome)  # fmt: skip
    case = CASES[f"adapter/ctrf/plain/{variant}" if variant else "adapter/junit/plain/failure"]
    assert findings(case.scenario(1), each_record(alter))


@pytest.mark.parametrize("reason", OUTCOME_OF_REASON)
def test_any_other_reason_for_a_timeout_is_found(reason, findings):
    def lie(record):
        is_timeout = outcome_of(record) == "timeout"
        return converted(record, OUTCOME_OF_REASON[reason], reason) if is_timeout else record

    found = findings(CASES["adapter/junit/pytest/timeout"].scenario(1), each_record(lie))
    expected = set() if reason == "deadline-exceeded" else {"fixed-markers-refine"}
    assert {finding.rule for finding in found} == expected


def test_ids_that_ignore_the_declared_answer_show_across_cases(tmp_path):
    def by_content(record):
        return record | {"resultId": record["origin"]["digest"] + record["subject"]["id"]}

    ids = ("adapter/z3/expecting-unsat/unsat", "adapter/z3/undeclared/unsat")
    proxy = Proxy(each_record(by_content), tmp_path)
    transcripts = {id: JUDGE.run(CASES[id].scenario(1), proxy) for id in ids}
    found = {(case, finding.rule) for case, finding in JUDGE.judge_together(transcripts)}
    assert found == {(ids[1], "derived-result-ids")}
