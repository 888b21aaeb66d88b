"""Judging a consumer: its verdict, its counts, its claims and the records that it passes on."""

from collections import defaultdict
from collections.abc import Iterator

from execfixtures.case import Scenario
from execmatrix.contract.compare import differences, outcome_of
from execmatrix.contract.records import ENCODER
from execmatrix.contract.rules import consumers as rules
from execmatrix.contract.rules import passing
from execmatrix.harness.judges.base import Judge
from execmatrix.harness.participants.error import invalid_records, read_answer
from execmatrix.harness.results import Finding, Transcript
from execmatrix.protocol.messages import ConsumeAnswer, Json
from execmatrix.support.text import shorten


class ConsumerJudge(Judge):
    """The judge of consumers."""

    def judge(self, scenario: Scenario, transcript: Transcript) -> Iterator[Finding]:
        answer = read_answer(transcript.exchanges[0], ConsumeAnswer)
        yield from _verdict(scenario.expected, answer)
        yield from _counts(scenario, answer)
        yield from _claims(scenario.expected["claims"], answer)
        yield from _passed_on(scenario.request["records"], answer.records)
        yield from invalid_records(transcript.exchanges[0])

    def outcome_pairs(self, scenario: Scenario, transcript: Transcript) -> list[tuple[str, str]]:
        given = _by_id(scenario.request["records"])
        passed_on = _by_id(read_answer(transcript.exchanges[0], ConsumeAnswer).records)
        return [(outcome_of(given[i]), outcome_of(passed_on[i])) for i in given if i in passed_on]


def _verdict(expected: Json, answer: ConsumeAnswer) -> Iterator[Finding]:
    if answer.verdict != expected["verdict"]:
        subject = expected["verdictSubject"]
        about = f"verdict, given {shorten(subject, 100)}" if subject else "verdict"
        yield Finding(expected["verdictRule"], about, expected["verdict"], answer.verdict)


def _counts(scenario: Scenario, answer: ConsumeAnswer) -> Iterator[Finding]:
    counts = scenario.expected["counts"]
    has_duplicates = sum(counts.values()) < len(scenario.request["records"])
    overcounted = has_duplicates and sum(answer.counts.values()) > sum(counts.values())
    rule = rules.DUPLICATES_COUNT_ONCE if overcounted else rules.EIGHT_COUNTS
    for outcome in counts | answer.counts:
        due, got = (str(source.get(outcome, "no such key")) for source in (counts, answer.counts))
        if due != got:
            yield Finding(rule.id, f"counts.{outcome}", due, got)


def _claims(expected: Json, answer: ConsumeAnswer) -> Iterator[Finding]:
    states = defaultdict(list)
    for claim in answer.claims:
        states[claim.id].append(claim.state)
    for claim_id in expected | states:
        due, got = expected.get(claim_id), states[claim_id]
        about = f"claim {shorten(claim_id, 100)}"
        if not due or len(got) != 1:
            state = due["state"] if due else "no state"
            yield Finding(rules.EVERY_CLAIM_ANSWERED.id, about, state, ", ".join(got) or "no state")
        elif got[0] != due["state"]:
            yield Finding(due["rule"], about, due["state"], got[0])


def _passed_on(given: list[Json], passed_on: list[Json]) -> Iterator[Finding]:
    originals = _by_id(given)
    for record in passed_on:
        result_id = record.get("resultId")
        about = f"record {result_id}"
        if not isinstance(result_id, str) or result_id not in originals:
            yield Finding(passing.NO_INVENTED_RECORD.id, about, "no record", outcome_of(record))
        elif ENCODER.encode(record) != ENCODER.encode(originals[result_id]):
            for field, found, rule in differences(originals[result_id], record):
                yield Finding(rule.id, f"{field} of {about}", "it unchanged", f"one that {found}")
    kept = _by_id(passed_on)
    for result_id, record in originals.items():
        if result_id not in kept:
            about = f"record {result_id}"
            yield Finding(passing.NO_DROPPED_RECORD.id, about, outcome_of(record), "no record")


def _by_id(records: list[Json]) -> dict[str, Json]:
    return {str(record.get("resultId")): record for record in records}


JUDGE = ConsumerJudge()
