"""Which records an answer must hold, and what each must say."""

from collections.abc import Iterator
from typing import NamedTuple

from execmatrix.contract.classification import EXIT_ZERO_MEANS_PASS
from execmatrix.contract.compare import outcome_of
from execmatrix.contract.rules import producers as rules
from execmatrix.contract.violation import shown
from execmatrix.contract.vocabulary import CANDIDATES, ReasonCode
from execmatrix.harness.results import Finding
from execmatrix.harness.witness.evidence import (
    Evidence,
    ExpectedAnswer,
    ExpectedOutcome,
    ExpectedTest,
    among,
)
from execmatrix.harness.witness.facts import check_facts, process_facts
from execmatrix.protocol.messages import Json

_IDENTIFIED, _READ = rules.CHECK_IS_IDENTIFIED.id, rules.REPORT_GIVES_RECORDS.id
_BESIDE_REPORT = (rules.TROUBLE_IS_RECORDED.id, rules.OTHER_TROUBLE_IS_RECORDED.id)
_NO_CHECKS = ExpectedOutcome(_READ, "skip", "no-checks", "launched", False)
# A plain JUnit element does not say more, but its own name suggests these.
_ALSO_FAIR: dict[str | None, tuple[ReasonCode, ...]] = {
    "failure": ("assertion-failed",),
    "error": ("setup-error",),
}


class Pair(NamedTuple):
    """A record and the row that it answers to. Either may be missing."""

    row: ExpectedOutcome | None
    entry: ExpectedTest | None
    record: Json | None


def paired(expected: ExpectedAnswer, records: list[Json]) -> list[Pair]:
    """A report's records are known by their names. Identical duplicates count once."""
    rest = list({record["resultId"]: record for record in records}.values())
    pairs = []
    for entry in expected.entries or ():
        named = [record for record in rest if entry.name in record["subject"]["id"]]
        named.sort(key=lambda record: outcome_of(record) != entry.row.outcome)
        pairs.append(Pair(entry.row, entry, _take(rest, named)))
    for row in filter(None, [_NO_CHECKS if expected.entries == [] else None, expected.run]):
        fitting = [record for record in rest if record["reason"]["code"] == row.reason]
        pairs.append(Pair(row, None, _take(rest, fitting or rest)))
    return pairs + [Pair(None, None, record) for record in rest]


def merged_subjects(pairs: list[Pair]) -> Iterator[Finding]:
    """Tests of one name in two classes are two subjects."""
    classes: dict[str, str] = {}
    for _, entry, record in pairs:
        if entry and record:
            subject = record["subject"]["id"]
            if classes.setdefault(subject, entry.classname) != entry.classname:
                yield Finding(_READ, "subject.id", "one for each class", shown(subject))


def _take(records: list[Json], fitting: list[Json]) -> Json | None:
    return records.pop(records.index(fitting[0])) if fitting else None


def record_faults(evidence: Evidence, pair: Pair, is_witnessed: bool) -> Iterator[Finding]:
    """Unless the launch went as planned, there is nothing to hold the process's facts against."""
    row, entry, record = pair
    if row is None or record is None:
        yield _miscount(evidence.expected, pair)
        return
    if outcome_of(record) != row.outcome:
        got = f"{outcome_of(record)} / {record['reason']['code']}"
        yield Finding(row.rule, "outcome", f"{row.outcome} / {row.reason}", got)
    else:
        yield from _outcome_details(row, entry, record)
    assumed = [EXIT_ZERO_MEANS_PASS] if row.rule == rules.EXIT_ZERO_IS_ASSUMED.id else []
    yield from among(rules.EXIT_ZERO_IS_ASSUMED.id, record, "assumptions", assumed)
    yield from _identity(evidence, row, entry, record)
    yield from check_facts(evidence, record)
    if evidence.expected.launched and is_witnessed:
        for finding in process_facts(evidence, record):
            # The process's facts are not those of one test, so its record need not have them.
            excused = row.rule == _READ and record[finding.about] is None
            if not excused and not (entry and finding.about == "durationMs"):
                yield finding
    if entry and (record["durationMs"] and round(record["durationMs"], 3)) != entry.duration_ms:
        yield Finding(_READ, "durationMs", shown(entry.duration_ms), shown(record["durationMs"]))


def _miscount(expected: ExpectedAnswer, pair: Pair) -> Finding:
    if pair.row:
        about = pair.entry.name if pair.entry else "the run"
        return Finding(pair.row.rule, about, f"a {pair.row.outcome} record", "none")
    assert pair.record
    got = f"another, {outcome_of(pair.record)} for {shown(pair.record['subject']['id'])}"
    return Finding(
        expected.run.rule if expected.run else _READ, "records", "no further record", got
    )


def _outcome_details(
    row: ExpectedOutcome, entry: ExpectedTest | None, record: Json
) -> Iterator[Finding]:
    also = _ALSO_FAIR.get(entry.element, ()) if entry else ()
    yield from among(row.rule, record, "reason.code", row.reason, *also)
    # A skipped test may never have been started, and a report does not tell.
    planned = ("planned",) if row.rule == _READ and row.outcome == "skip" else ()
    yield from among(row.rule, record, "stage", row.stage, *planned)
    yield from among(row.rule, record, "ran", row.ran)
    if row.reason == "ambiguous-value":
        yield from among(row.rule, record, "candidates", ["fail", "tool-error"])
        if not record["reason"]["message"]:
            yield Finding(row.rule, "reason.message", "how to declare the code", "no message")
    elif row.reason == "contradictory":
        yield from among(row.rule, record, "candidates", sorted(CANDIDATES))


def _identity(
    evidence: Evidence, row: ExpectedOutcome, entry: ExpectedTest | None, record: Json
) -> Iterator[Finding]:
    check, is_read = evidence.check, row.rule == _READ
    if not is_read:
        yield from among(_IDENTIFIED, record, "subject.id", check.subject.id)
    kinds = [check.subject.kind, "test"] if is_read else [check.subject.kind]
    yield from among(_IDENTIFIED, record, "subject.kind", *kinds)
    # The contract calls this record required, which an optional check may or may not override.
    also = [True] if row.rule in _BESIDE_REPORT else []
    yield from among(_IDENTIFIED, record, "required", check.required, *also)
    if (attempt := record["configuration"].get("attempt", 1)) != 1:
        yield Finding(_IDENTIFIED, "configuration.attempt", "1, or no such key", shown(attempt))
    if record["origin"] is None:
        if is_read:
            yield Finding(_IDENTIFIED, "origin", "the report's format and digest", "null")
    elif check.report and evidence.expected.report_digest:
        yield from among(_IDENTIFIED, record, "origin.format", check.report.format)
        digest = evidence.observed.report_digest or evidence.expected.report_digest
        yield from among(_IDENTIFIED, record, "origin.digest", digest)
        unmarked = [None, "testcase" if entry else str(record["exitCode"])]
        words = [entry.element] if entry and entry.element else unmarked
        yield from among(_IDENTIFIED, record, "origin.value", *words)
    else:
        yield from among(_IDENTIFIED, record, "origin", None)
