"""The cases as pytest items, so that pytest-xdist can spread them."""

from collections.abc import Iterator, Sequence

import pytest

from execfixtures.case import Case
from execfixtures.suite import cases_of
from execmatrix.harness.judges.case import not_offered, run_case
from execmatrix.harness.masking import mask_result
from execmatrix.harness.participants.config import (
    masker_for,
    participant_for,
)
from execmatrix.harness.participants.error import ParticipantError
from execmatrix.harness.participants.session import Session
from execmatrix.harness.reports.tables import FailedCase
from execmatrix.harness.reports.terminal import describe
from execmatrix.harness.runner import CaseRunner, new_seed
from execmatrix.protocol.messages import Role


def conformance_tests(
    role: Role,
    command: Sequence[str],
    *,
    kit: str | None = None,
    seed: int | None = None,
    patience: float | None = None,
) -> type:
    """A test class with one item for each case. Assign it to a name that starts with `Test`.

    Faults that show only across cases are not looked for, so this earns no certificate.
    """
    participant = participant_for(role, command, kit, patience)
    runner = CaseRunner(new_seed() if seed is None else seed)
    cases, masker = cases_of(role), masker_for(command)

    class Conformance:
        @pytest.fixture(scope="class")
        @staticmethod
        def session() -> Iterator[Session]:
            with runner.session(participant) as session:
                try:
                    hello = session.start()
                except ParticipantError as error:
                    failure = masker.mask(f"first exchange: {error}")
                    raise pytest.fail.Exception(failure, pytrace=False) from None
                if all(not_offered(case, hello) for case in cases.values()):
                    pytest.fail("the program offers nothing that a case could examine")
                yield session

        @pytest.mark.parametrize("case", cases.values(), ids=list(cases))
        def test_case(self, case: Case, session: Session) -> None:
            assert session.hello
            result = not_offered(case, session.hello) or run_case(case, runner.seed, session)
            result.replay = participant.replay(runner.seed, case.id)
            if not result.applies:
                pytest.skip(result.message or "")
            if result.is_trouble:
                mask_result(result, masker)
                pytest.fail(describe(FailedCase(participant.name, result)), pytrace=False)

    return Conformance
