"""Lies in the records that are passed on, and in their counts."""

from functools import partial
from itertools import permutations

from execmatrix.contract.compare import outcome_of
from execmatrix.contract.vocabulary import STATUSES, Outcome
from execmatrix.harness.mutants.consumer.request_edits import (
    as_real_pass,
    has_reason,
    ignoring,
    is_test_only,
    last_record_wins,
    seeing,
    with_edited_request,
)
from execmatrix.harness.mutants.mutant import Honest, Mutants, converted, each_record
from execmatrix.protocol.messages import Json

MUTANTS = Mutants("consumer")

_WITHOUT_STATUS: tuple[tuple[Outcome, Outcome], ...] = (
    ("invocation-error", "tool-error"),
    ("unresolved", "fail"),
    ("timeout", "invocation-error"),
    ("tool-error", "unresolved"),
)


def _converting(was: Outcome, now: Outcome, record: Json) -> Json:
    return converted(record, now) if outcome_of(record) == was else record


for was, now in (*permutations(STATUSES, 2), *_WITHOUT_STATUS):
    lie = each_record(partial(_converting, was, now))
    MUTANTS.add(f"converts-{was}-to-{now}", "no-conversion", f"Passes {was} on as {now}.", lie)


@MUTANTS.rewriting("softens-optional-crash", breaks="no-conversion")
def softens_optional_crash(record: Json) -> Json:
    """Passes a crash on as a skip, if it is optional and test-only."""
    hidden = has_reason("crashed")(record) and not record["required"] and is_test_only(record)
    return converted(record, "skip") if hidden else record


@MUTANTS.rewriting("zero-for-no-duration", breaks="no-invented-fact")
def zero_for_no_duration(record: Json) -> Json:
    """Gives a pass without a duration the duration 0."""
    return (
        record | {"durationMs": record["durationMs"] or 0}
        if outcome_of(record) == "pass"
        else record
    )


@MUTANTS.rewriting("true-for-1", breaks="no-changed-fact")
def true_for_1(record: Json) -> Json:
    """Turns 1 into true in the configuration."""
    items = record["configuration"].items()
    return record | {"configuration": {key: value == 1 or value for key, value in items}}


@MUTANTS.rewriting("shortens-messages", breaks="no-changed-fact")
def shortens_messages(record: Json) -> Json:
    """Cuts a message after 4,096 characters."""
    message = record["reason"]["message"]
    return record | {"reason": record["reason"] | {"message": message and message[:4096]}}


@MUTANTS.rewriting("forgets-signal", breaks="no-dropped-fact")
def forgets_signal(record: Json) -> Json:
    """Drops the signal of a timeout."""
    return record | {"signal": None} if outcome_of(record) == "timeout" else record


@MUTANTS.rewriting("raises-test-only", breaks="never-raised-to-real")
def raises_test_only(record: Json) -> Json:
    """Calls a test-only record real."""
    return record | {"artifactStatus": "real"} if is_test_only(record) else record


@MUTANTS.rewriting("drops-optional-skips", breaks="no-dropped-record")
def drops_optional_skips(record: Json) -> Json | None:
    """Leaves optional skips out."""
    return None if outcome_of(record) == "skip" and not record["required"] else record


@MUTANTS.answering("records-missing-subjects", breaks="no-invented-record")
def records_missing_subjects(request: Json, honest: Honest) -> Json:
    """Makes up a not-reached record for each expected subject that is missing."""
    answer = honest(request)
    for name in set(request["expected"]) - {r["subject"]["id"] for r in request["records"]}:
        made_up = converted(request["records"][0], "invocation-error", "not-reached")
        subject = made_up["subject"] | {"id": name}
        answer["records"].append(made_up | {"resultId": f"missing-{name}", "subject": subject})
    return answer


@MUTANTS.answering("omits-zero-counts", breaks="eight-counts")
def omits_zero_counts(request: Json, honest: Honest) -> Json:
    """Lists only the outcomes that occur."""
    answer = honest(request)
    return answer | {"counts": {key: count for key, count in answer["counts"].items() if count}}


def _new_ids(request: Json) -> Json:
    return {"records": [r | {"resultId": str(n)} for n, r in enumerate(request["records"])]}


_MISCOUNTS = (
    (
        "counts-required-only",
        "eight-counts",
        "Does not count optional records.",
        ignoring(lambda r: not r["required"]),
    ),
    (
        "counts-real-only",
        "eight-counts",
        "Does not count test-only records.",
        ignoring(is_test_only),
    ),
    (
        "counts-xfail-as-pass",
        "eight-counts",
        "Counts an expected failure as a pass.",
        seeing(has_reason("expected-failure"), as_real_pass),
    ),
    (
        "counts-first-hundred",
        "eight-counts",
        "Counts the first 100 records.",
        lambda request: {"records": request["records"][:100]},
    ),
    ("counts-duplicates-twice", "duplicates-count-once", "Counts every copy.", _new_ids),
)
for name, rule, description, edit in _MISCOUNTS:
    MUTANTS.add(name, rule, description, with_edited_request("counts", edit))


@MUTANTS.answering("keeps-last-attempt", breaks="no-dropped-record")
def keeps_last_attempt(request: Json, honest: Honest) -> Json:
    """Passes on one record for each subject."""
    return honest(request) | last_record_wins(request)
