"""One case: putting it to a participant, and judging what came back."""

from collections.abc import Sequence
from importlib import import_module
from typing import Protocol

from execfixtures.case import Case, Scenario
from execfixtures.levels import FEATURES
from execmatrix.contract.vocabulary import ReasonCode
from execmatrix.harness.judges.base import Judge
from execmatrix.harness.levels import left_out_by
from execmatrix.harness.mutants.mutant import Mutants
from execmatrix.harness.participants.error import ParticipantError
from execmatrix.harness.participants.session import Session
from execmatrix.harness.platforms import THIS_PLATFORM, Platform, lacking_on
from execmatrix.harness.results import CaseResult, Finding, Transcript
from execmatrix.protocol.messages import HelloAnswer, Role

_FINDINGS_KEPT = 50
_FILE_BYTES_KEPT = 20_000


def judge_of(role: Role) -> Judge:
    judge: Judge = import_module(f"execmatrix.harness.judges.{role}").JUDGE
    return judge


def mutants_of(role: Role) -> Mutants:
    mutants: Mutants = import_module(f"execmatrix.harness.mutants.{role}").MUTANTS
    return mutants


def offered_by(hello: HelloAnswer) -> frozenset[str]:
    features = FEATURES[hello.role].difference(left_out_by(hello))
    return features.union(hello.formats, hello.capabilities)


class Described(Protocol):
    """What a result says of its case."""

    @property
    def id(self) -> str: ...
    @property
    def rule(self) -> str: ...
    @property
    def description(self) -> str: ...


def unjudged(case: Described, reason: ReasonCode, message: str | None = None) -> CaseResult:
    result = CaseResult(
        id=case.id, rule=case.rule, description=case.description, outcome="pass", reason=reason
    )
    result.end(reason, message)
    return result


def not_offered(case: Case, hello: HelloAnswer) -> CaseResult | None:
    """The result of a case that this participant is not asked."""
    if lacking := case.needs - offered_by(hello):
        return unjudged(case, "capability-unavailable", f"needs {', '.join(sorted(lacking))}")
    return None


def not_possible(case: Case, seed: int, platform: Platform = THIS_PLATFORM) -> CaseResult | None:
    """The result of a case that cannot be staged on this system."""
    if lacking := lacking_on(platform, case, seed):
        return unjudged(case, "capability-unavailable", f"needs {lacking}")
    return None


def run_case(case: Case, seed: int, session: Session) -> CaseResult:
    if impossible := not_possible(case, seed):
        return impossible
    judge, scenario = judge_of(case.role), case.scenario(seed)
    try:
        session.start()
        result = judged(case, scenario, judge.run(scenario, session))
    except ParticipantError as error:
        result = unjudged(case, error.reason, error.message)
    result.planted = judge.planted(scenario)
    if result.reason == "malformed-output":
        # The real answer may still follow, and would be taken for the next case's.
        session.stop()
    if result.is_trouble:
        result.stderr = session.stderr
        for name, content in judge.files_to_read(scenario).items():
            result.files[name] = content[:_FILE_BYTES_KEPT].decode(errors="backslashreplace")
    return result


def judged(case: Case, scenario: Scenario, transcript: Transcript) -> CaseResult:
    judge = judge_of(case.role)
    result = unjudged(case, "check-passed")
    result.transcript = transcript
    try:
        _accuse(result, list(judge.judge(scenario, transcript)))
        result.outcome_pairs = judge.outcome_pairs(scenario, transcript)
    except ParticipantError as error:
        result.end(error.reason, error.message)
    return result


def judged_again(case: Case, seed: int, transcript: Transcript) -> CaseResult | None:
    """The result of a stored transcript, or None if it is not one of this case."""
    scenario = case.scenario(seed)
    try:
        was_asked = judge_of(case.role).was_asked(scenario, transcript)
        return judged(case, scenario, transcript) if was_asked else None
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        # The judges rely on the harness's own observations, which an edit can give any shape.
        return None


def judge_together(role: Role, results: Sequence[CaseResult]) -> None:
    """Add the faults that show only across cases."""
    passed = {result.id: result for result in results if result.outcome == "pass"}
    transcripts = {name: result.transcript for name, result in passed.items() if result.transcript}
    for case_id, finding in judge_of(role).judge_together(transcripts):
        _accuse(passed[case_id], [finding])


def _accuse(result: CaseResult, findings: list[Finding]) -> None:
    if findings:
        # The case's own rule comes first: the other findings often follow from it.
        ranked = sorted(
            dict.fromkeys([*result.findings, *findings]), key=lambda f: f.rule != result.rule
        )
        result.findings = ranked[:_FINDINGS_KEPT]
        result.end("assertion-failed", str(ranked[0]))
