"""What the contract says a consumer answers. Each verdict and state comes with its rule."""

import re
from collections import Counter
from collections.abc import Sequence

from execfixtures.case import Json, Scenario
from execfixtures.records import outcome_of
from execfixtures.tables import OUTCOMES

NO_POLICY: Json = {"tolerate": [], "optional": [], "minimum": [], "flaky": False}
STATE_OF_KIND = dict.fromkeys(("test", "conformance", "security", "benchmark"), "tested") | {
    "model-check": "model-checked",
    "proof": "proved",
}
EDITED_BEFORE = "tracked files differed from this revision when the check began"
EDITED_DURING = "tracked files differed from this revision when the check ended"
_WEAKEST_FIRST = ("tested", "model-checked", "proved")
_SATISFYING_RULES = ("gate-opens", "optional-never-blocks", "policy-applies")


def scenario_for(
    records: list[Json],
    *,
    expected: Sequence[str] = (),
    claims: Sequence[Json] = (),
    revision: str | None = None,
    policy: Json | None = None,
    today: str = "2025-06-15",
) -> Scenario:
    """The request for these valid records, and the answer that it must get."""
    request: Json = {
        "type": "consume",
        "records": records,
        "expected": list(expected),
        "claims": list(claims),
        "revision": revision,
        "policy": policy and NO_POLICY | policy,
        "today": today,
    }
    distinct = list({record["resultId"]: record for record in records}.values())
    rule, subject = _decisive_rule(distinct, request)
    counts = Counter(map(outcome_of, distinct))
    answer = {
        "verdict": "satisfied" if rule in _SATISFYING_RULES else "blocked",
        "verdictRule": rule,
        "verdictSubject": subject,
        "counts": {outcome: counts[outcome] for outcome in OUTCOMES},
        "claims": {claim["id"]: _projected(claim, distinct, request) for claim in claims},
    }
    return Scenario(request, answer)


def _decisive_rule(records: list[Json], request: Json) -> tuple[str, str | None]:
    """The rule that settles the verdict, and the subject that it turns on."""
    policy, expected = request["policy"] or NO_POLICY, set(request["expected"])
    if missing := expected - set(map(_name, records)):
        return "expected-is-present", min(missing)
    required = [r for r in records if _name(r) in expected or _is_required(r, policy)]
    if not required:
        return "needs-required-record", None
    for record in required:
        if not _is_for(record, request["revision"]):
            return "revision-matches", _name(record)
        if _is_edited(record, request["revision"]):
            return "edited-tree-is-no-revision", _name(record)
        if not _is_real_pass(record) and (rule := _objection(record, records, request)):
            return rule, _name(record)
    passed = set(map(_name, filter(_is_real_pass, records)))
    if not passed:
        return "needs-real-pass", None
    for minimum in policy["minimum"]:
        if sum(_fits(minimum["subject"], name) for name in passed) < minimum["passes"]:
            return "minimum-passes", minimum["subject"]
    let_through = [record for record in records if not _is_real_pass(record)]
    for record in let_through:
        if record["required"] or _name(record) in expected:
            return "policy-applies", _name(record)
    return ("optional-never-blocks", _name(let_through[0])) if let_through else ("gate-opens", None)


def _objection(record: Json, records: list[Json], request: Json) -> str | None:
    """The most specific rule by which a record that is no real pass blocks, if it does."""
    policy = request["policy"] or NO_POLICY
    fitting = [entry for entry in policy["tolerate"] if _describes(entry, record)]
    covering = [e for e in fitting if e["reasonCode"] or record["reason"]["code"] != "no-checks"]
    passes = [other for other in records if _name(other) == _name(record) and _is_real_pass(other)]
    if any(request["today"] <= (entry["expires"] or "9999") for entry in covering):
        return None
    if policy["flaky"] and any(_is_retried_by(record, later) for later in passes):
        return None
    causes = (
        (covering, "toleration-expires"),
        (fitting, "no-checks-needs-naming"),
        (policy["flaky"] and "series" in record["configuration"], "flaky-check-needs-whole-pass"),
        (policy["flaky"], "flaky-needs-later-pass"),
        (not _is_required(record, policy), "expected-is-required"),
        (policy["tolerate"] or policy["optional"], "policy-covers-only-named"),
        (any(claim["waiver"] for claim in request["claims"]), "waiver-satisfies-nothing"),
        (passes, "pass-cancels-nothing"),
        (outcome_of(record) == "pass", "only-real-satisfies"),
    )
    return next((rule for applies, rule in causes if applies), "only-pass-satisfies")


def _describes(entry: Json, record: Json) -> bool:
    reason, pattern = record["reason"], entry["message"]
    return (
        entry["outcome"] == outcome_of(record)
        and entry["reasonCode"] in (None, reason["code"])
        and (entry["subject"] is None or _fits(entry["subject"], _name(record)))
        and (
            pattern is None or (reason["message"] is not None and _fits(pattern, reason["message"]))
        )
    )


def _is_retried_by(record: Json, later: Json) -> bool:
    failed, passed = (each["configuration"].get("attempt", 0) for each in (record, later))
    is_retried = outcome_of(record) == "fail" or record["reason"]["code"] == "not-reached"
    return is_retried and bool(0 < failed < passed)


def _projected(claim: Json, records: list[Json], request: Json) -> Json:
    state, rule = _earned_state(claim, records, request["revision"])
    if waiver := claim["waiver"]:
        if waiver["expires"] < request["today"]:
            rule = "waiver-expires"
        else:
            state, rule = state or "waived", "waiver-replaces-unresolved"
    return {"state": state or "unresolved", "rule": rule}


def _earned_state(claim: Json, records: list[Json], revision: str | None) -> tuple[str | None, str]:
    pieces = [[r for r in records if _fits(piece, _name(r))] for piece in claim["evidence"]]
    evidence = [record for piece in pieces for record in piece]
    if not pieces or not all(pieces):
        return None, "evidence-is-present"
    if not all(map(_is_real_pass, evidence)):
        return None, "evidence-is-real-pass"
    if not all(_is_for(record, revision) for record in evidence):
        return None, "evidence-fits-revision"
    if any(_is_edited(record, revision) for record in evidence):
        return None, "edited-tree-is-no-revision"
    if not all(set(record["assumptions"]) <= set(claim["assumptions"]) for record in evidence):
        return None, "assumptions-accepted"
    kinds = {record["subject"]["kind"] for record in evidence}
    if kinds <= STATE_OF_KIND.keys():
        states = (STATE_OF_KIND[kind] for kind in kinds)
        return min(states, key=_WEAKEST_FIRST.index), "state-from-kind"
    return "runtime-mitigated" if kinds == {"runtime-control"} else None, "state-from-kind"


def _name(record: Json) -> str:
    return str(record["subject"]["id"])


def _is_required(record: Json, policy: Json) -> bool:
    return record["required"] and not any(_fits(p, _name(record)) for p in policy["optional"])


def _is_real_pass(record: Json) -> bool:
    return record.get("status") == "pass" and record["artifactStatus"] == "real"


def _is_for(record: Json, revision: str | None) -> bool:
    return revision in (None, record["subject"]["revision"])


def _is_edited(record: Json, revision: str | None) -> bool:
    return revision is not None and bool({EDITED_BEFORE, EDITED_DURING} & {*record["limitations"]})


def _fits(pattern: str, text: str) -> bool:
    if "*" not in pattern:
        return pattern == text
    return bool(re.fullmatch(".*".join(map(re.escape, pattern.split("*"))), text, re.DOTALL))
