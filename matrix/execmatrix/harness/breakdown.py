"""The ways in which a participant gives no answer. None of them is a `fail`."""

from execmatrix.contract.vocabulary import OUTCOME_OF_REASON, Outcome, ReasonCode


class Breakdown(Exception):
    """The case ends with the outcome of this reason, such as timeout for deadline-exceeded."""

    def __init__(self, reason: ReasonCode, message: str) -> None:
        super().__init__(reason, message)
        self.reason = reason
        self.message = message

    @property
    def outcome(self) -> Outcome:
        return OUTCOME_OF_REASON[self.reason]

    def __str__(self) -> str:
        return self.message
