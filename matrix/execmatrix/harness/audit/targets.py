"""What a target can say, and so whether a changed outcome is the format's fault or the tool's."""

from collections.abc import Mapping
from typing import Literal

from execfixtures.reports.report import CALM
from execmatrix.formats.table import load_format

EXIT_CODE = "exit-code"
Fate = Literal["preserved", "lost", "converted"]

# A format's own words. Nobody is asked to imitate another tool's marker for, say, a timeout.
_OWN_WORDS: Mapping[str, frozenset[str]] = {
    EXIT_CODE: frozenset({"pass"}),
    "junit": frozenset({"pass", "fail", "skip", "tool-error"}),
    "tap": frozenset({"pass", "fail", "skip"}),
    "go-test": frozenset({"pass", "fail", "skip"}),
    "ctrf": frozenset({"pass", "skip"}),
    "sarif": frozenset({"pass", "fail", "skip", "tool-error"}),
}
# These demand a duration of every check, so a 0 is forced on a writer that has none.
NEEDS_DURATION = frozenset({"ctrf", "go-test"})


def sayable(target: str) -> frozenset[str]:
    if target in _OWN_WORDS:
        return _OWN_WORDS[target]
    return frozenset(word.meaning.outcome for word in load_format(target).words) - {"unresolved"}


def is_trouble(outcome: str, required: bool) -> bool:
    """Whether the readers of an ordinary report would show it in red."""
    return required and outcome not in CALM


def fate_of(true: str, required: bool, got: str, shows_trouble: bool, target: str) -> Fate:
    """Every format can say that a check did not pass, and that there was trouble."""
    if got == "pass" != true or (is_trouble(true, required) and not shows_trouble):
        return "converted"
    if got == true:
        return "preserved"
    return "converted" if true in sayable(target) else "lost"
