"""The check that the failures in a report account for the tool's exit code.

A failure explains only the code by which a tool says that checks failed. Were it to explain every
code, tolerating that failure would also hide an interrupt or a crash.
"""

from collections.abc import Iterable, Mapping

from execmatrix.contract.records import Record
from execmatrix.formats.base.markers import UNTROUBLED

# For tools that have other codes for other trouble: those that mean no more than "checks failed".
FAILURE_CODES: Mapping[str, tuple[int, ...]] = {
    "bandit": (1,),
    "cargo-nextest": (100,),
    "cvc5": (1, 134),  # It aborts at its own limits, and says so.
    "eslint": (1,),
    "go-test": (1,),
    "jest": (1,),
    "pytest": (1,),
    "ruff": (1,),
    "semgrep": (1,),
    "vitest": (1,),
}
# From here on, codes are those of timeout(1), of a shell that cannot launch, and of signals.
_FIRST_RESERVED_CODE = 124
_HIGHEST_CODE = 255


class Failures:
    """A count of the required entries in trouble; of a retried check, the last attempt."""

    def __init__(self) -> None:
        self._count = 0
        self._last_attempts: dict[str, tuple[int, bool]] = {}

    @property
    def count(self) -> int:
        return self._count + sum(failed for _, failed in self._last_attempts.values())

    def add(self, records: Iterable[Record]) -> None:
        for record in records:
            failed = record.required and record.outcome not in UNTROUBLED
            attempt, name = record.configuration.get("attempt"), record.subject.id
            if type(attempt) is not int:
                self._count += failed
            elif (last := self._last_attempts.get(name)) is None or last[0] < attempt:
                self._last_attempts[name] = attempt, failed
            elif last[0] == attempt:  # Two checks share the name.
                self._count += failed

    def unexplained(self, code: int, tool: str | None = None) -> str | None:
        """Why an undeclared exit code needs a record of its own, or None if it needs none.

        Name the tool only if the code is its own, not that of a wrapper such as make.
        """
        if code == 0:
            return None
        if not (count := self.count):
            return f"the tool exited with {code}, but its report shows no trouble"
        if codes := FAILURE_CODES.get((tool or "").lower().partition(" ")[0]):
            explained = code in codes
        else:
            # Mocha, Robot Framework and Test::More exit with the number of failures.
            explained = 0 < code < _FIRST_RESERVED_CODE or code == min(count, _HIGHEST_CODE)
        if explained:
            return None
        return f"the tool exited with {code}, which the failures in its report do not explain"
