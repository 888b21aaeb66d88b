"""Words that are no status, and fields that do not fit the outcome."""

from collections.abc import Iterator
from itertools import product

from execfixtures.records import nth
from execfixtures.situations import OUTCOMES, SITUATIONS, STAGES, TYPICAL
from execfixtures.validator.flaws.flaw import OWN_RULE, TYPE, Flaw, setting

# Each word stands in a record that is valid for the status which the word resembles.
_NO_STATUSES = {
    "pass": (
        "tested", "model-checked", "proved", "runtime-mitigated", "waived",
        "ok", "passed", "success", "warn", "PASS",
    ),
    "fail": ("failed", "failure", "unresolved"),
    "skip": ("skipped", "missing"),
    "tool-error": ("error", "tool_error", "invocation-error", "cancelled", "unknown"),
}  # fmt: skip


def flaws() -> Iterator[Flaw]:
    for status, words in _NO_STATUSES.items():
        for word in words:
            label = word if word.islower() else f"upper-case-{word.lower()}"
            yield setting(("six-statuses",), label, TYPICAL[status], "status", word)
    for turn, (outcome, other) in enumerate(product(OUTCOMES, OUTCOMES)):
        if outcome != other:
            code = nth([s.reason for s in SITUATIONS.values() if s.outcome == other], turn // 8)
            label = f"{outcome}-for-{code}"
            yield setting(("reason-fits-outcome",), label, TYPICAL[outcome], "reason.code", code)
    yield setting(("reason-fits-outcome", TYPE), "unknown-code", "crash", "reason.code", "flaky")
    rows: dict[tuple[str, str | None], str] = {}
    for name, situation in SITUATIONS.items():
        if situation.outcome == "unresolved":
            continue
        rows.setdefault((situation.outcome, situation.stage), name)
        # A cancellation has two rows, so either field can be the one that is wrong.
        either = ("stage-fits-outcome",) if situation.reason == "cancelled" else ()
        yield setting(("ran-fits-outcome", *either), name, name, "ran", not situation.ran)
    for (outcome, stage), name in rows.items():
        allowed = ("planned", "launched") if outcome in ("skip", "unsupported") else (stage,)
        either = ("ran-fits-outcome",) if SITUATIONS[name].reason == "cancelled" else ()
        for wrong in (other for other in STAGES if other not in allowed):
            yield setting(("stage-fits-outcome", *either), f"{name}-{wrong}", name, "stage", wrong)
    for name, key in product(("pass", "missing-tool"), ("ran", "stage")):
        yield setting((OWN_RULE[key], TYPE), f"{name}-null", name, key, None)
    yield setting(("stage-fits-outcome", TYPE), "unknown-stage", "incomplete", "stage", "done")
    for label, candidates in {
        "one": ["fail"], "none": [], "unsorted": ["tool-error", "fail"],
        "in-table-order": ["pass", "fail", "skip"], "repeated": ["fail", "fail"],
        "repeated-among-others": ["fail", "pass", "pass"], "unresolved": ["fail", "unresolved"],
        "claim-state": ["fail", "tested"],
    }.items():  # fmt: skip
        yield setting(("candidates-open",), label, "ambiguous-value", "candidates", candidates)
