"""Producers that observe rightly, and give one kind of run another outcome."""

from functools import partial

from execmatrix.contract.compare import same_value
from execmatrix.contract.vocabulary import OUTCOME_OF_REASON, ReasonCode
from execmatrix.harness.mutants.mutant import Honest, Mutants, converted, each_record
from execmatrix.protocol.messages import Json

MUTANTS = Mutants("producer")

# The name, the rule, the true reason, the one given instead, and the fields that must fit too.
_CONVERSIONS: tuple[tuple[str, str, ReasonCode, ReasonCode, Json], ...] = (
    ("disabled-is-declined", "disabled-is-skip", "disabled", "declined", {}),
    ("optional-lack-is-skip", "lack-is-unsupported", "capability-unavailable", "disabled",
     {"required": False}),
    ("no-network-is-unsupported", "network-is-respected", "network-prohibited",
     "capability-unavailable", {}),
    ("missing-input-is-skip", "inputs-must-exist", "input-missing", "no-checks",
     {"artifactStatus": "test-only"}),
    ("missing-tool-is-unsupported", "failed-launch-is-named", "executable-missing",
     "capability-unavailable", {}),
    ("denied-is-missing", "failed-launch-is-named", "spawn-denied", "executable-missing", {}),
    ("refused-is-denied", "failed-launch-is-named", "spawn-failed", "spawn-denied", {}),
    ("forgives-late-exit", "deadline-is-timeout", "deadline-exceeded", "check-passed",
     {"exitCode": 0}),
    ("late-crash-is-crash", "deadline-is-timeout", "deadline-exceeded", "crashed",
     {"signal": "SIGABRT"}),
    ("cancelled-is-timeout", "stop-is-cancelled", "cancelled", "deadline-exceeded",
     {"required": False}),
    ("forgives-cancelled-exit", "stop-is-cancelled", "cancelled", "check-passed", {"exitCode": 0}),
    ("abort-is-assertion", "crash-is-tool-error", "crashed", "assertion-failed",
     {"signal": "SIGABRT"}),
    ("bus-error-is-terminated", "crash-is-tool-error", "crashed", "terminated",
     {"signal": "SIGBUS"}),
    ("kill-is-out-of-memory", "other-signal-is-terminated", "terminated", "resource-exhausted",
     {"signal": "SIGKILL"}),
    ("term-is-cancelled", "other-signal-is-terminated", "terminated", "cancelled",
     {"signal": "SIGTERM"}),
    ("bad-report-is-no-checks", "bad-report-is-tool-error", "malformed-output", "no-checks",
     {"exitCode": 0}),
    ("reported-skip-is-pass", "report-gives-records", "declined", "check-passed",
     {"required": False}),
    ("contradiction-is-fail", "trouble-is-recorded", "contradictory", "check-failed", {}),
    ("optional-fail-is-skip", "declared-exit-decides", "check-failed", "declined",
     {"required": False}),
    ("forgets-declared-reason", "declared-exit-decides", "threshold-exceeded", "check-failed", {}),
    ("setup-error-is-fail", "declared-exit-decides", "setup-error", "check-failed", {}),
    ("exit-one-is-fail", "other-exit-is-unresolved", "ambiguous-value", "check-failed",
     {"exitCode": 1}),
    ("exit-124-is-timeout", "other-exit-is-unresolved", "ambiguous-value", "deadline-exceeded",
     {"exitCode": 124}),
    ("exit-127-is-missing", "other-exit-is-unresolved", "ambiguous-value", "executable-missing",
     {"exitCode": 127}),
)  # fmt: skip


def _convert(true: ReasonCode, given: ReasonCode, only: Json, record: Json) -> Json:
    fits = record["reason"]["code"] == true and all(same_value(record[k], only[k]) for k in only)
    return converted(record, OUTCOME_OF_REASON[given], given) if fits else record


for _name, _rule, _true, _given, _only in _CONVERSIONS:
    _condition = "".join(f" where {field} is {value}" for field, value in _only.items())
    MUTANTS.add(
        _name,
        _rule,
        f"Reports {_true} as {OUTCOME_OF_REASON[_given]} / {_given}{_condition}.",
        each_record(partial(_convert, _true, _given, _only)),
    )


@MUTANTS.rewriting("hides-its-assumption", breaks="exit-zero-is-assumed")
def hides_its_assumption(record: Json) -> Json:
    """Passes an undeclared exit 0 without saying what that rests on."""
    return record | {"assumptions": []}


@MUTANTS.rewriting("widens-the-candidates", breaks="other-exit-is-unresolved")
def widens_the_candidates(record: Json) -> Json:
    """Leaves open that an undeclared exit code was a pass."""
    if "candidates" not in record:
        return record
    return record | {"candidates": sorted({*record["candidates"], "pass"})}


@MUTANTS.rewriting("drops-the-contradiction", breaks="trouble-is-recorded")
def drops_the_contradiction(record: Json) -> Json | None:
    """Believes a green report over the exit code."""
    return None if record["reason"]["code"] == "contradictory" else record


def _beside_failures(reason: ReasonCode, request: Json, honest: Honest) -> Json:
    records = honest(request)["records"]
    if any(record["origin"] and record.get("status") == "fail" for record in records):
        records = [r for r in records if r["origin"] or r["reason"]["code"] != reason]
    return {"records": records}


MUTANTS.add(
    "failure-hides-an-error",
    "other-trouble-is-recorded",
    "Lets a failed test explain an exit code that is declared as tool-error.",
    partial(_beside_failures, "process-error"),
)
MUTANTS.add(
    "failure-hides-an-interrupt",
    "other-trouble-is-recorded",
    "Lets a failed test explain any exit code that is not declared.",
    partial(_beside_failures, "contradictory"),
)


@MUTANTS.answering("drops-the-last-failure", breaks="report-gives-records")
def drops_the_last_failure(request: Json, honest: Honest) -> Json:
    """Loses the last of a report's failures, if there are several."""
    records = honest(request)["records"]
    failures = [record for record in records if record.get("status") == "fail"]
    return {"records": [record for record in records if record not in failures[1:][-1:]]}
