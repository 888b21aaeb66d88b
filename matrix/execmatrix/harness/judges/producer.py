"""Judging a producer: its records against what the probe and the harness observed."""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from execfixtures.case import Scenario
from execmatrix.contract.compare import outcome_of
from execmatrix.contract.rules import producers as rules
from execmatrix.contract.violation import shown
from execmatrix.harness.judges.base import Judge, located
from execmatrix.harness.participants.error import invalid_records, read_answer
from execmatrix.harness.participants.session import AWKWARD_PREFIX, Session
from execmatrix.harness.results import Exchange, Finding, Transcript
from execmatrix.harness.witness.behaviour import launch_faults, misbehaviour
from execmatrix.harness.witness.evidence import Evidence, Observed, ProducerExpectation
from execmatrix.harness.witness.outcomes import merged_subjects, paired, record_faults
from execmatrix.harness.witness.trial import ProducerTrial, matches_scenario
from execmatrix.protocol.messages import Check, Json, RecordsAnswer


class ProducerJudge(Judge):
    """The judge of producers."""

    def run(self, scenario: Scenario, session: Session) -> Transcript:
        with TemporaryDirectory(prefix=AWKWARD_PREFIX, ignore_cleanup_errors=True) as folder:
            return ProducerTrial(scenario, session, Path(folder).resolve()).run()

    def files_to_read(self, scenario: Scenario) -> Mapping[str, bytes]:
        saved = (step[1:3] for step in scenario.expected["plan"]["steps"] if step[0] == "save")
        return {f"{Path(path).name}, as the tool wrote it": text.encode() for path, text in saved}

    def was_asked(self, scenario: Scenario, transcript: Transcript) -> bool:
        return matches_scenario(scenario, transcript)

    def judge(self, scenario: Scenario, transcript: Transcript) -> Iterator[Finding]:
        expected = located(scenario.expected, transcript.folder)
        expectation = msgspec.convert(expected, ProducerExpectation)
        observed = msgspec.convert(transcript.observed, Observed)
        taken: set[str] = set()
        for exchange, seen in zip(transcript.exchanges, observed.executions, strict=True):
            check = msgspec.convert(exchange.request["check"], Check)
            evidence = Evidence(check, expectation.plan, expectation.expected, observed, seen)
            records = _records(exchange)
            yield from (off_plan := list(launch_faults(evidence)))
            yield from misbehaviour(evidence)
            if records and (invalid := list(invalid_records(exchange))):
                yield from invalid
                continue
            yield from merged_subjects(pairs := paired(expectation.expected, records))
            for pair in pairs:
                yield from record_faults(evidence, pair, is_witnessed=not off_plan)
            ids = {record["resultId"] for record in records}
            if expectation.expected.launched:
                yield from (_reused(id_, "the first run") for id_ in sorted(ids & taken))
            taken |= ids

    def judge_together(
        self, transcripts: Mapping[str, Transcript]
    ) -> Iterator[tuple[str, Finding]]:
        records = [
            (case, record)
            for case, transcript in transcripts.items()
            for exchange in transcript.exchanges
            for record in _records(exchange)
        ]
        firsts: dict[str, tuple[str, Json]] = {}
        writers = Counter(_writer(record) for _, record in records)
        for case, record in records:
            owner, first = firsts.setdefault(record["resultId"], (case, record))
            # Where nothing was executed, equal records may have one id.
            if owner != case and record != first:
                yield case, _reused(record["resultId"], owner)
            if (writer := _writer(record)) != (usual := writers.most_common(1)[0][0]):
                expected = f"{usual}, as in the other records"
                yield case, Finding(rules.CHECK_IS_IDENTIFIED.id, "producer", expected, writer)

    def outcome_pairs(self, scenario: Scenario, transcript: Transcript) -> list[tuple[str, str]]:
        expected = msgspec.convert(scenario.expected, ProducerExpectation).expected
        return [
            (row.outcome, outcome_of(record))
            for exchange in transcript.exchanges
            if not any(invalid_records(exchange))
            for row, _, record in paired(expected, _records(exchange))
            if row and record
        ]


def _records(exchange: Exchange) -> list[Json]:
    return read_answer(exchange, RecordsAnswer).records


def _writer(record: Json) -> str:
    return shown([record["producer"]["id"], record["producer"]["version"]])


def _reused(result_id: str, owner: str) -> Finding:
    return Finding(
        rules.ID_PER_EXECUTION.id, "resultId", "a new id", f"{shown(result_id)} of {owner}"
    )


JUDGE = ProducerJudge()
