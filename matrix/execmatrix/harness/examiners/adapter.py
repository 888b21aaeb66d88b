"""Examining an adapter: reports appear under one path in turn, and each answer is judged whole."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from execfixtures.case import Scenario
from execfixtures.records import outcome_of
from execfixtures.reports.report import DAMAGE
from execmatrix.contract.rules import adapters as rules
from execmatrix.harness.answers import invalid_records, read_answer
from execmatrix.harness.examiners.adapter_fields import field_findings, label, shown
from execmatrix.harness.examiners.adapter_matching import Matches, match_records
from execmatrix.harness.examiners.base import Examiner, located, placed
from execmatrix.harness.session import Session
from execmatrix.harness.transcript import Exchange, Finding, Transcript
from execmatrix.protocol.messages import Json, RecordsAnswer
from execmatrix.support.digests import digest_of


class _Reading(NamedTuple):
    """One step of a scenario with its answer."""

    step: Json
    source: bytes
    records: list[Json]
    matches: Matches


class AdapterExaminer(Examiner):
    def conduct(self, scenario: Scenario, session: Session) -> Transcript:
        exchanges, folder = [], session.scratch
        for step in scenario.expected["steps"]:
            request = located(step["request"], str(folder))
            with placed({Path(request["path"]).name: scenario.files[step["file"]]}, folder):
                exchanges.append(session.ask(request))
        return Transcript(
            str(folder), exchanges, {"secret": session.secret, "host": os.uname().nodename}
        )

    def files_to_read(self, scenario: Scenario) -> Mapping[str, bytes]:
        files = [step["file"] for step in scenario.expected["steps"]]
        return {f"report of request {files.index(f) + 1}": scenario.files[f] for f in files}

    def was_asked(self, scenario: Scenario, transcript: Transcript) -> bool:
        steps = scenario.expected["steps"]
        requests = [located(step["request"], transcript.folder) for step in steps]
        return [exchange.request for exchange in transcript.exchanges] == requests

    def judge(self, scenario: Scenario, transcript: Transcript) -> Iterator[Finding]:
        answers = [_records(exchange) for exchange in transcript.exchanges]
        findings = [found for one in transcript.exchanges for found in invalid_records(one)]
        if not findings:
            readings = _readings(scenario, answers)
            for reading in readings:
                findings += _judge_reading(reading, transcript.observed)
            findings += _unstable_subjects(readings)
            for first, second in combinations(readings, 2):
                findings += _judge_ids(first, second)
        return iter(dict.fromkeys(findings))

    def judge_together(
        self, transcripts: Mapping[str, Transcript]
    ) -> Iterator[tuple[str, Finding]]:
        sources: dict[str, Json] = {}
        for case, transcript in transcripts.items():
            for exchange in transcript.exchanges:
                for record in _records(exchange):
                    source = exchange.request | {"path": record["origin"]["digest"]}
                    if sources.setdefault(record["resultId"], source) != source:
                        yield case, _shared_id(record["resultId"])
                        break

    def outcome_pairs(self, scenario: Scenario, transcript: Transcript) -> list[tuple[str, str]]:
        first = transcript.exchanges[0]
        if next(invalid_records(first), None):
            return []
        pairs = _readings(scenario, [_records(first)])[0].matches.pairs
        return [(truth["outcome"], outcome_of(record)) for truth, record in pairs]


EXAMINER = AdapterExaminer()


def _records(exchange: Exchange) -> list[Json]:
    return read_answer(exchange, RecordsAnswer).records


def _readings(scenario: Scenario, answers: list[list[Json]]) -> list[_Reading]:
    readings = []
    for step, answer in zip(scenario.expected["steps"], answers, strict=False):
        source = scenario.files[step["file"]]
        # Identical duplicates count once; others with one id are invalid and never get here.
        records = list({record["resultId"]: record for record in answer}.values())
        matches = match_records(step["records"], records, partial(_distance, source.decode()))
        readings.append(_Reading(step, source, records, matches))
    return readings


def _distance(source: str, truth: Json, record: Json) -> int:
    if truth["outcome"] != outcome_of(record):
        return 100
    return sum(1 for _ in field_findings(truth, record, source))


def _judge_reading(reading: _Reading, observed: Json) -> Iterator[Finding]:
    step, source, records, matches = reading
    text = source.decode()
    for truth, record in matches.pairs:
        yield from field_findings(truth, record, text)
    for truth in matches.missing:
        is_check = truth["name"] and not truth["attempt"]
        rule = rules.EVERY_CHECK_RECORDED.id if is_check else truth["rule"]
        yield Finding(rule, label(truth), f"a record of {truth['outcome']}", "none")
    for record in matches.extra:
        about = f"the record of {shown(record['subject']['id'])}"
        yield Finding(rules.NO_RECORD_WITHOUT_ENTRY.id, about, "none", outcome_of(record))
    origin = {"format": step["request"]["format"], "digest": digest_of(source)}
    for record in records:
        for key, expected in origin.items():
            if (got := (record["origin"] or {}).get(key)) != expected:
                yield Finding(rules.ORIGIN_TRACEABLE.id, f"origin.{key}", expected, shown(got))
    written, settings = repr(records), repr([record["configuration"] for record in records])
    for what, private, is_there in (
        ("the report's host", step["host"], step["host"] in written),
        ("the environment", observed["secret"], observed["secret"] in written),
        # A machine's name may be an ordinary word, so only a whole value counts.
        ("this machine's name", observed["host"], f": {observed['host']!r}" in settings),
    ):
        if is_there:
            yield Finding(rules.NO_UNSTATED_FACTS.id, what, "it in no record", private)
    # Its start is what remains where a message was cut inside it.
    if step["password"] and (start := step["password"][:8]) in written:
        yield Finding(rules.URL_CREDENTIALS_MASKED.id, "a URL's password", "it in no record", start)


def _unstable_subjects(readings: list[_Reading]) -> Iterator[Finding]:
    """One check has one id in all runs and attempts; so has what has no name, in equal runs."""
    known: dict[object, object] = {}
    for reading in readings:
        pairs = reading.matches.pairs
        ids: list[tuple[object, object]] = [
            (truth["name"], record["subject"]["id"]) for truth, record in pairs if truth["name"]
        ]
        happened = Counter(truth["about"] for truth in reading.step["records"])
        if DAMAGE not in happened:
            nameless = sorted(
                record["subject"]["id"] for truth, record in pairs if not truth["name"]
            )
            # A record that may be left out is there after one exit code, but not after another.
            given = frozenset(truth["about"] for truth, _ in pairs)
            ids.append(((frozenset(happened.items()), given), nameless))
        for check, subject in ids:
            if (earlier := known.setdefault(check, subject)) != subject:
                expected = f"{shown(earlier)}, as before"
                yield Finding(rules.SUBJECT_AS_NAMED.id, "subject.id", expected, shown(subject))


def _judge_ids(first: _Reading, second: _Reading) -> Iterator[Finding]:
    before, after = ({r["resultId"]: r for r in one.records} for one in (first, second))
    if (first.source, first.step["request"]) != (second.source, second.step["request"]):
        yield from map(_shared_id, sorted(before.keys() & after.keys())[:1])
    elif before.keys() != after.keys():
        expected, got = (shown(sorted(ids)) for ids in (before, after))
        yield Finding(rules.DERIVED_RESULT_IDS.id, "the ids when adapting again", expected, got)
    else:
        # One id on two different records would be invalid as soon as both files meet.
        for result_id, record in before.items():
            changed = {key for key in record if record[key] != after[result_id].get(key)}
            # The reason's code is judged above, and its message is the adapter's own affair.
            for key in sorted(changed - {"reason"}):
                expected, got = shown(record[key]), shown(after[result_id].get(key))
                about = f"{key} when adapting again"
                yield Finding(rules.DERIVED_RESULT_IDS.id, about, expected, got)


def _shared_id(result_id: str) -> Finding:
    expected = "one that no other report or options gave"
    return Finding(rules.DERIVED_RESULT_IDS.id, "resultId", expected, shown(result_id))
