"""What Ginkgo says of a whole suite, in its properties and nowhere else."""

from collections.abc import Mapping

from execmatrix.contract.meaning import CONTRADICTORY, INCOMPLETE, Meaning
from execmatrix.formats.signs import BROKE, CANCELLED, TIMED_OUT

# By how the property SpecialSuiteFailureReason starts; the first that fits counts.
REASONS = {"Suite Timeout Elapsed": TIMED_OUT, "Interrupted by": CANCELLED, "": BROKE}


def is_dry_run(properties: Mapping[str, str]) -> bool:
    return "SuiteSucceeded" in properties and properties.get("DryRun") == "true"


def ending(properties: Mapping[str, str], shows_trouble: bool) -> tuple[Meaning, str] | None:
    """Why the suite failed, where its entries do not tell."""
    if properties.get("SuiteSucceeded") == "false":
        if reason := properties.get("SpecialSuiteFailureReason"):
            return next(REASONS[start] for start in REASONS if reason.startswith(start)), reason
        if not shows_trouble:
            return CONTRADICTORY, "the suite did not succeed, but no entry shows why"
    if properties.get("SuiteHasProgrammaticFocus") == "true":
        return INCOMPLETE, "a focused spec kept the others from running"
    return None
