"""Judging a validator by the ids of the rules that it names."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from execfixtures.case import Scenario
from execmatrix.contract.rules import validators as rules
from execmatrix.contract.rules.passing import NO_CONVERSION
from execmatrix.contract.validate import parse_records
from execmatrix.harness.judges.base import Judge
from execmatrix.harness.participants.error import read_answer
from execmatrix.harness.results import Finding, Transcript
from execmatrix.protocol.messages import ViolationsAnswer
from execmatrix.support.text import shorten


class ValidatorJudge(Judge):
    """The judge of validators."""

    def judge(self, scenario: Scenario, transcript: Transcript) -> Iterator[Finding]:
        answer = read_answer(transcript.exchanges[0], ViolationsAnswer)
        named = {violation.rule for violation in answer.violations}
        got = shorten(", ".join(sorted(named)), 300) if named else "none"
        # Each fault lists its rule, then any others that describe it as well.
        faults: list[list[str]] = scenario.expected["broken"]
        if named and not faults:
            yield Finding(rules.ACCEPTS_VALID.id, "violations", "none", got)
        for fitting in faults:
            if named.isdisjoint(fitting):
                yield Finding(fitting[0], "violations", " or ".join(fitting), got)
        if faults and len(named.difference(*faults)) > rules.MAX_FURTHER_RULES:
            due = f"{faults[0][0]} and at most {rules.MAX_FURTHER_RULES} other rules"
            yield Finding(rules.NO_BLANKET_REJECTION.id, "violations", due, got)

    def planted(self, scenario: Scenario) -> list[tuple[str, str]]:
        if not any(fitting[0] == NO_CONVERSION.id for fitting in scenario.expected["broken"]):
            return []
        before, after = (_outcomes(scenario, key) for key in ("before", "after"))
        return [(was, after[key]) for key, was in before.items() if after.get(key, was) != was]


def _outcomes(scenario: Scenario, key: str) -> dict[str, str]:
    name = PurePosixPath(scenario.request[key]).name
    return {r.result_id: r.outcome for r in parse_records(scenario.files[name], name)}


JUDGE = ValidatorJudge()
