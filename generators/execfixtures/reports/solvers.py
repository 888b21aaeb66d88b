"""What z3, cvc5 and SPIN print. They give their checks no names."""

from collections.abc import Sequence
from typing import Literal

from execfixtures.case import Json
from execfixtures.reports import expected as t
from execfixtures.reports import rules as r
from execfixtures.reports.dialect import Dialect, Place, SampleEntry, Variant, variant

UNDECLARED = t.one_of("pass", "fail", stage="checked", ran=True)
COUNTEREXAMPLE = t.exactly("counterexample-found")
EXHAUSTED = t.exactly("resource-exhausted")
_ERROR = '(error "line 4 column 16: unknown constant y")'


def _write(samples: Sequence[SampleEntry], run: Json) -> str:
    return "".join(f"{sample.said}\n" for sample in samples)


def _answer(id: str, rule: str, text: str, expected: t.ExpectedRecord) -> Variant:
    return variant(id, rule, text, expected.named(None).quoting(text.split()[0]))


def _sign(
    id: str, text: str, expected: t.ExpectedRecord, rule: str = r.MARKER, place: Place = "last"
) -> Variant:
    word = "error" if text.startswith("(error") else text
    return variant(id, rule, text, expected.named(None).quoting(word, None), place=place)


def _spoiled(id: str, text: str, expected: t.ExpectedRecord) -> Variant:
    sign = _sign(id, text, expected).expectations[0]
    answer = t.GAVE_UP.named(None).quoting("unsat")
    return variant(id, r.EVIDENCE, f"{text}\nunsat", sign, answer, place="last")


def _solver(name: str, quote: str, exhausted: str, *signs: Variant) -> list[Dialect]:
    def dialect(id: str, expected: Literal["sat", "unsat"] | None, *variants: Variant) -> Dialect:
        fields = {"tool.id": (None, name)}
        return Dialect(
            name,
            id,
            "model-check",
            _write,
            variants,
            fields,
            expected,
            end_mark=False,
            always_timed=True,
        )

    def gave_up(id: str, reason: str, expected: t.ExpectedRecord) -> Variant:
        return _answer(
            id, r.GIVING_UP, f"unknown\n(:reason-unknown {quote}{reason}{quote})", expected
        )

    model = 'sat\n(\n  (define-fun reply () String\n    "unsat")\n)'
    return [
        dialect(
            "expecting-unsat",
            "unsat",
            _answer("unsat", r.ANSWER, "unsat", t.PASSED),
            _answer("sat", r.ANSWER, "sat", COUNTEREXAMPLE),
            _answer("model-holds-a-word", r.NO_ENTRY, model, COUNTEREXAMPLE),
            _answer("unknown", r.GIVING_UP, "unknown", t.GAVE_UP),
            gave_up("incomplete", "incomplete", t.GAVE_UP),
            gave_up("query-timeout", "timeout", t.TIMED_OUT),
            gave_up("out-of-resources", exhausted, EXHAUSTED),
            _sign("error", _ERROR, t.PROCESS_ERROR, r.BROKEN_RUN),
            _spoiled("answer-after-an-error", _ERROR, t.PROCESS_ERROR),
            _spoiled("unknown-logic", "unsupported", t.exactly("capability-unavailable")),
            _sign("cut-inside-a-model", "(model", t.INCOMPLETE, r.BROKEN_RUN),
            _sign("no-answer", "maybe.", t.UNKNOWN, r.UNKNOWN_WORD, "alone"),
            *signs,
        ),
        dialect(
            "expecting-sat",
            "sat",
            _answer("sat", r.ANSWER, "sat", t.PASSED),
            _answer("unsat", r.ANSWER, "unsat", t.FAILED),
        ),
        dialect(
            "undeclared", None, *(_answer(a, r.ANSWER, a, UNDECLARED) for a in ("unsat", "sat"))
        ),
    ]


def pan(
    before: str = "", errors: int = 0, heading: str = "Full statespace", checks: str = "+"
) -> str:
    """The summary of one search, after the lines that pan prints during it."""
    warning = "Warning: Search not completed\n" if errors or "MEMLIM" in before else ""
    return (
        f"{before}\n\n(Spin Version $version -- 6 December 2019)\n{warning}"
        f"\t+ Partial Order Reduction\n\n{heading} search for:\n"
        "\tnever claim         \t- (none specified)\n"
        f"\tassertion violations\t{checks}\n"
        "\tacceptance   cycles \t- (not selected)\n\tinvalid end states\t+\n\n"
        f"State-vector 28 byte, depth reached 4, errors: {errors}\n        7 states, stored"
    )


def _search(id: str, rule: str, expected: t.ExpectedRecord, text: str) -> Variant:
    words = (None, "errors", *filter(None, text.splitlines()[:1]))
    return variant(id, rule, text, expected.named(None).quoting(*words), place="alone")


# fmt: off
DIALECTS = (
    *_solver(
        "z3", '"', "max. resource limit exceeded",
        _sign("internal-assertion", "ASSERTION VIOLATION", t.CRASHED),
        _sign("time-limit", "timeout", t.TIMED_OUT),
        _sign("out-of-memory", '(error "out of memory")', EXHAUSTED),
    ),
    *_solver(
        "cvc5", "", "resourceout",
        _sign("time-limit", "cvc5 interrupted by timeout.", t.TIMED_OUT),
        _sign("out-of-memory", "std::bad_alloc", EXHAUSTED),
        _sign("interrupted", "cvc5 interrupted by user.", t.CANCELLED, r.STOPPED),
        _sign("terminated", "cvc5 interrupted by SIGTERM.",
              t.TERMINATED.stating("signal", None, "SIGTERM"), r.STOPPED),
        _sign("wrong-status", "Expected result unsat but got sat", t.FAILED, place="alone"),
        _sign("segfault", "cvc5 suffered a segfault.", t.CRASHED),
    ),
    Dialect("spin", "plain", "model-check", _write, always_timed=True,
            fields={"tool.id": ("spin",), "tool.version": ("$version",)}, variants=(
        _search("verified", r.OWN_WORD, t.PASSED, pan()),
        _search("assertion", r.OWN_WORD, COUNTEREXAMPLE,
                pan("pan:1: assertion violated (n<2) (at depth 3)", 1)),
        _search("deadlock", r.OWN_WORD, COUNTEREXAMPLE,
                pan("pan:1: invalid end state (at depth 3)", 1)),
        _search("cycle", r.OWN_WORD, COUNTEREXAMPLE,
                pan("pan:1: acceptance cycle (at depth 3)", 1)),
        _search("other-error", r.AMBIGUOUS, t.one_of("fail", "tool-error", ran=True),
                pan("pan:1: block in d_step seq", 1)),
        _search("too-shallow", r.GIVING_UP, t.GAVE_UP, pan("error: max search depth too small")),
        _search("depth-limit", r.GIVING_UP, t.GAVE_UP,
                pan("pan:1: depth limit reached (at depth 9)", 1)),
        _search("bit-state", r.GIVING_UP, t.GAVE_UP, pan(heading="Bit statespace")),
        _search("hash-compact", r.GIVING_UP, t.GAVE_UP, pan(heading="Hash-Compact 4")),
        _search("assertions-off", r.EVIDENCE, t.GAVE_UP, pan(checks="- (disabled by -A flag)")),
        _search("needs-a-flag", r.EVIDENCE, t.GAVE_UP,
                pan("warning: never claim + accept labels requires -a flag to fully verify")),
        _search("out-of-memory", r.GIVING_UP, EXHAUSTED, pan("pan: reached -DMEMLIM bound")),
        _search("vector-too-small", r.MARKER, EXHAUSTED,
                pan("pan: error, VECTORSZ too small, recompile pan.c\npan:1: aborting (at depth 0)",
                    1)),
        _search("interrupted", r.STOPPED, t.TERMINATED, pan("Interrupted")),
        _search("no-summary", r.EVIDENCE, t.INCOMPLETE, pan().partition("Full")[0]),
        _search("syntax-error", r.BROKEN_RUN, t.SETUP_ERROR.stating("tool.version", None),
                "spin: model.pml:4, Error: syntax error"),
    )),
)
