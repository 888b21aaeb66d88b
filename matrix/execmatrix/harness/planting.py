"""The negative matrix: every conversion, planted in this run's answers and put to the judges."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import permutations

import msgspec
from msgspec.structs import replace

from execfixtures.case import Case
from execfixtures.records import outcome_of
from execfixtures.suite import cases_of
from execmatrix.contract.rules.passing import NO_CONVERSION
from execmatrix.contract.vocabulary import OUTCOMES, Outcome
from execmatrix.harness.judges.case import judged
from execmatrix.harness.mutants.mutant import converted
from execmatrix.harness.participants.error import invalid_records
from execmatrix.harness.results import (
    CaseResult,
    Exchange,
    Finding,
    ParticipantRun,
    PlantedConversion,
    Transcript,
)
from execmatrix.protocol.messages import Role

# The finding by which each judge names a conversion. One about a side effect does not count.
_NAMES_CONVERSION: Mapping[Role, Callable[[Finding], bool]] = {
    "producer": lambda finding: finding.about == "outcome",
    "adapter": lambda finding: finding.about.startswith("outcome of "),
    "consumer": lambda finding: finding.rule == NO_CONVERSION.id,
}


def plant_conversions(runs: Sequence[ParticipantRun], seed: int) -> list[PlantedConversion]:
    """Each conversion once for each judge, as far as its participants gave such records."""
    planted = []
    for role in _NAMES_CONVERSION:
        answers = _passing_answers(runs, role)
        for was, now in permutations(OUTCOMES, 2):
            if trial := next(_trials(answers, was, now, seed), None):
                planted.append(trial)
    return planted


def _passing_answers(
    runs: Sequence[ParticipantRun], role: Role
) -> list[tuple[str, Case, CaseResult]]:
    """Those with the fewest records first, which are the quickest to judge again."""
    cases = cases_of(role)
    answers = [
        (run.name, cases[result.id], result)
        for run in runs
        for result in run.results
        if result.outcome == "pass" and result.id in cases
    ]
    return sorted(answers, key=lambda answer: len(answer[2].outcome_pairs))


def _trials(
    answers: list[tuple[str, Case, CaseResult]], was: Outcome, now: Outcome, seed: int
) -> Iterator[PlantedConversion]:
    for participant, case, result in answers:
        if not result.transcript or (was, was) not in result.outcome_pairs:
            continue
        if lie := _with_conversion(result.transcript, was, now):
            findings = judged(case, case.scenario(seed), lie).findings
            yield PlantedConversion(
                was=was,
                now=now,
                detector=f"the {case.role} judge",
                participant=participant,
                case=case.id,
                detected=any(map(_NAMES_CONVERSION[case.role], findings)),
            )


def _with_conversion(transcript: Transcript, was: Outcome, now: Outcome) -> Transcript | None:
    """None if that makes a record invalid, which would give the lie away without any comparison."""
    first, *others = transcript.exchanges
    answer = msgspec.json.decode(first.response)
    honest = answer["records"]
    answer["records"] = [converted(r, now) if outcome_of(r) == was else r for r in honest]
    exchange = Exchange(first.request, msgspec.json.encode(answer).decode())
    if answer["records"] == honest or any(invalid_records(exchange)):
        return None
    return replace(transcript, exchanges=[exchange, *others])
