"""Cases that Hypothesis makes up. A case's id holds its choices, so that it can be replayed."""

import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from execfixtures.case import Case, Scenario
from execfixtures.seeded_random import SeededRandom
from execfixtures.suite import explorer_of
from execmatrix.harness.judges.case import offered_by, run_case
from execmatrix.harness.participants.config import Participant
from execmatrix.harness.results import CaseResult, ParticipantRun
from execmatrix.harness.runner import CaseRunner
from execmatrix.protocol.messages import Role

SHRINK_SECONDS = 45

_EXPLORED_ID = re.compile(r"explored/([0-9]{1,20}(?:\.[0-9]{1,20})*)")


class _DrawnRandom(SeededRandom):
    """A SeededRandom whose choices come from outside, each as a distance from the simplest."""

    def __init__(self, seed: int, choose: Callable[[int], int]) -> None:
        super().__init__(seed, "explored")
        self._choose = choose
        self.choices: list[int] = []

    def number(self, low: int, high: int) -> int:
        self.choices.append(min(self._choose(high - low), high - low))
        return low + self.choices[-1]


def explored_case(case_id: str, role: Role, seed: int, offered: frozenset[str]) -> Case | None:
    """The case that such an id describes, or None for any other id."""
    if not (match := _EXPLORED_ID.fullmatch(case_id)):
        return None

    def build(_: SeededRandom) -> Scenario:
        choices = map(int, match[1].split("."))
        return explorer_of(role)(_DrawnRandom(seed, lambda _: next(choices, 0)), offered)

    return Case(case_id, role, "explored", "A case that Hypothesis found.", build)


def is_explored(case_id: str) -> bool:
    return bool(_EXPLORED_ID.fullmatch(case_id))


def _id_of(choices: Sequence[int]) -> str:
    return "explored/" + re.sub(r"(\.0)+$", "", ".".join(map(str, choices or [0])))


def explore(
    runner: CaseRunner, participant: Participant, run: ParticipantRun, examples: int
) -> None:
    """Try further cases, and add the smallest one that does not pass to the run."""
    import hypothesis
    from hypothesis import strategies

    assert run.hello
    role, offered = participant.role, offered_by(run.hello)
    tried: dict[str, CaseResult] = {}
    troubles: list[tuple[list[int], CaseResult]] = []
    give_up_at = float("inf")

    @hypothesis.seed(runner.seed)
    @hypothesis.settings(
        max_examples=examples,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
        report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(strategies.data())
    def passes(data: strategies.DataObject) -> None:
        nonlocal give_up_at
        rng = _DrawnRandom(runner.seed, lambda most: data.draw(strategies.integers(0, most)))
        explorer_of(role)(rng, offered)
        case = explored_case(_id_of(rng.choices), role, runner.seed, offered)
        assert case
        if case.id not in tried and time.monotonic() < give_up_at:
            tried[case.id] = result = run_case(case, runner.seed, session)
            runner.on_result()
            if result.is_trouble:
                troubles.append((rng.choices, result))
                give_up_at = min(give_up_at, time.monotonic() + SHRINK_SECONDS)
        if case.id in tried and tried[case.id].is_trouble:
            raise _CaseFailed

    with runner.session(participant) as session, suppress(_CaseFailed):
        passes()
    run.explored = sum(result.applies for result in tried.values())
    if troubles:
        _, smallest = min(troubles, key=lambda trouble: (len(trouble[0]), trouble[0]))
        smallest.replay = participant.replay(runner.seed, smallest.id)
        run.results.append(smallest)


class _CaseFailed(Exception):
    """The exception that makes Hypothesis shrink a case."""
