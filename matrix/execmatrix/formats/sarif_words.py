"""The table for SARIF: the kinds of a result, then the signs of how a run went."""

from execmatrix.contract.meaning import (
    CONTRADICTORY,
    INCOMPLETE,
    NO_CHECKS,
    PASSED,
    UNKNOWN_WORD,
    exactly,
    one_of,
)
from execmatrix.formats.glossary import Glossary, Term
from execmatrix.formats.signs import BROKE, SKIPPED

_UNDECIDED = one_of("pass", "fail", reason="inconclusive")
# ruff lists a file that it could not parse, or read, among its findings.
RUFF_RULES = ("invalid-syntax", "E902")
# Only a result of the kind `fail` may have a level, so one that has says two things.
_LEVEL = {"level error or warning": CONTRADICTORY}

GLOSSARY = Glossary(
    Term("fail", "fail", exactly("findings-reported"), {
        "a suppression with an unknown status": UNKNOWN_WORD,
        **{f"ruff's rule {rule}": BROKE for rule in RUFF_RULES},
    }),
    Term("pass", "pass", PASSED, _LEVEL),
    Term("notApplicable", "pass", SKIPPED, _LEVEL),
    Term("informational", "pass", None, _LEVEL),
    Term("open", "pass", _UNDECIDED),
    Term("review", "pass", _UNDECIDED),
    Term("executionSuccessful", "pass", None, {
        "false": BROKE,
        "absent": INCOMPLETE,
        "true, with exitSignalName": CONTRADICTORY,
        "with processStartFailureMessage": exactly("spawn-failed"),
    }),
    Term("notification", "pass", None, {
        "error": BROKE,
        "warning, and no finding": INCOMPLETE,
        "no level, and its descriptor is missing": INCOMPLETE,
        "semgrep's Syntax error": BROKE,
        "ESLint's File ignored": SKIPPED,
    }),
    Term("results", "pass", None, {
        "none but passed, informational, suppressed or gone": PASSED,
        "none, and Bandit or ESLint lists no file": NO_CHECKS,
        "null or absent": INCOMPLETE,
        "kept in another file": INCOMPLETE,
    }),
    Term("invocations", "pass", None, {"kept in another file": INCOMPLETE}),
    Term("runs", "pass", None, {"empty": NO_CHECKS, "null": INCOMPLETE}),
)  # fmt: skip
