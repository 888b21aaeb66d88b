"""The answers and errors that z3 and cvc5 print, with or without their standard error."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from execmatrix.contract.classification import (
    INCOMPLETE,
    PASSED,
    UNKNOWN_WORD,
    Classification,
    exactly,
    one_of,
)
from execmatrix.formats.base.markers import (
    BROKE,
    CANCELLED,
    CRASHED,
    EXHAUSTED,
    FAILED,
    TERMINATED,
    TIMED_OUT,
)
from execmatrix.formats.base.source import StatusRow
from execmatrix.formats.solvers.output import INCONCLUSIVE, SolverResult, solver_format

_COUNTEREXAMPLE = exactly("counterexample-found")
_UNSUPPORTED = exactly("capability-unavailable")
_UNDECLARED = one_of("fail", "pass", stage="checked", ran=True)
_CAUSES: Mapping[str, Classification] = {
    "timeout": TIMED_OUT,
    "resourceout": EXHAUSTED,
    "max. resource limit exceeded": EXHAUSTED,
    "memout": EXHAUSTED,
    "out of memory": EXHAUSTED,
}
_ANSWER = re.compile(r"(sat|unsat|unknown)(?: \((\w++)\))?", re.IGNORECASE)
_REASON = re.compile(r'\(:reason-unknown "?\(?([^")]*+)')
# Asking for what an answer does not have leaves that answer, and the assertions, as they were.
_HARMLESS = re.compile(
    r'\(error "(?:line \d++ column \d++: )?'
    "(?:Cannot get |Can't get-info |(?:model|proof|unsat core) "
    "(?:is not available|construction is not enabled))"
)
_QUOTED = re.compile(r'"[^"]*+"|\|[^|]*+\|')


class SolverMarker(NamedTuple):
    """A line of trouble, matched at its start. It `replaces` the finding before it, if that is one
    with this meaning."""

    shown: str
    pattern: str
    meaning: Classification
    replaces: Classification | None = None


_MARKERS = (
    SolverMarker("`unsupported`", "unsupported$", _UNSUPPORTED),
    SolverMarker('any other `(error "...")`', r'\(error "', BROKE),
)


class Solver(NamedTuple):
    name: str
    markers: Sequence[SolverMarker]

    @property
    def words(self) -> list[StatusRow]:
        return [
            StatusRow("`sat` or `unsat`, as declared", PASSED, "pass"),
            StatusRow("`sat`, where `unsat` is declared", _COUNTEREXAMPLE, "pass"),
            StatusRow("`unsat`, where `sat` is declared", FAILED, "pass"),
            StatusRow("`sat` or `unsat`, with no answer declared", _UNDECLARED, "pass"),
            StatusRow("`sat` or `unsat` after an error or `unsupported`", INCONCLUSIVE, "pass"),
            StatusRow("`unknown`", INCONCLUSIVE, "pass"),
            *(
                StatusRow(f"`unknown`, reason `{text}`", cause, "pass")
                for text, cause in _CAUSES.items()
            ),
            *(
                StatusRow(marker.shown, marker.meaning, "fail")
                for marker in (*self.markers, *_MARKERS)
            ),
            StatusRow("output that ends inside a word or a bracket", INCOMPLETE, "pass"),
            StatusRow("output with no answer and none of these", UNKNOWN_WORD, "pass"),
        ]

    def find(self, lines: Iterable[str], expected: str | None) -> Iterator[SolverResult]:
        run = f"{self.name} run"
        last: SolverResult | None = None
        answers, spoiled, anything = 0, False, False
        for line in _responses(lines):
            anything = True
            if line is None:
                found = SolverResult(run, INCOMPLETE, None, "the output is cut off")
            elif answer := _ANSWER.fullmatch(line):
                answers += 1
                meaning, message = _judged(answer[1].lower(), expected, spoiled)
                found = SolverResult(
                    f"{self.name} check-sat {answers}", meaning, answer[1], message
                )
                found = _explained(found, answer[2]) if answer[2] else found
            elif last and (reason := _REASON.match(line)):
                last = _explained(last, reason[1])
                continue
            elif (marker := self._marker(line)) and not (answers and _HARMLESS.match(line)):
                spoiled = True
                word = "error" if line.startswith("(error") else line
                found = SolverResult(run, marker.meaning, word, line)
                last = None if last and last.meaning is marker.replaces else last
            else:
                continue
            if last:
                yield last
            last = found
        if anything:
            yield last or SolverResult(run, UNKNOWN_WORD, None, "the output holds no answer")

    def _marker(self, line: str) -> SolverMarker | None:
        return next(
            (s for s in (*self.markers, *_MARKERS) if re.match(s.pattern, line, re.I)), None
        )


def _responses(lines: Iterable[str]) -> Iterator[str | None]:
    """The first line of each response, since a model may hold any word; None for a cut-off end."""
    depth, in_error, line = 0, False, ""
    for line in map(str.strip, lines):
        if line and not depth and not in_error:
            yield line
            in_error = line.startswith('(error "')
        if in_error:
            # An error may quote the script, with its brackets and quotes unbalanced.
            in_error = not line.endswith('")')
        elif depth or line.startswith("("):
            plain = _QUOTED.sub("", line)
            depth = max(0, depth + plain.count("(") - plain.count(")"))
    if depth or in_error or (line and not line.endswith((")", ".")) and not _is_whole(line)):
        yield None


def _is_whole(word: str) -> bool:
    return word.lower() in ("sat", "unsat", "unknown", "timeout", "unsupported", "success")


def _judged(answer: str, expected: str | None, spoiled: bool) -> tuple[Classification, str | None]:
    if answer == "unknown":
        return INCONCLUSIVE, "the solver gave up"
    if spoiled:
        return INCONCLUSIVE, f"{answer} follows an error, so it may answer another question"
    if expected is None:
        return _UNDECLARED, f"the answer is {answer}; say which is right with --expect-answer"
    if answer == expected:
        return PASSED, None
    return _COUNTEREXAMPLE if answer == "sat" else FAILED, f"the answer is {answer}, not {expected}"


def _explained(finding: SolverResult, reason: str) -> SolverResult:
    if (finding.word or "").lower() != "unknown" or not reason:
        return finding
    meaning = _CAUSES.get(reason.lower(), INCONCLUSIVE)
    return finding._replace(meaning=meaning, message=f"the solver gave up: {reason}")


Z3_SOLVER = Solver("z3", (
    SolverMarker("`timeout`", "timeout$", TIMED_OUT),
    SolverMarker('`(error "out of memory")`',
                 r'\(error "(?:line [^:]*+: )?out of memory"', EXHAUSTED),
    SolverMarker("`check annotation that says`: the script's `:status` was not met",
         r'\(error "line [^:]*+: check annotation that says (?:un)?sat"', FAILED),
    SolverMarker("`ASSERTION VIOLATION`", "ASSERTION VIOLATION$", CRASHED),
))  # fmt: skip

Z3 = solver_format("z3", "z3 output", Z3_SOLVER.find, Z3_SOLVER.words)


CVC5_SOLVER = Solver("cvc5", (
    SolverMarker("`cvc5 interrupted by timeout.`", r"cvc5 interrupted by timeout\.", TIMED_OUT),
    SolverMarker("`cvc5 interrupted by user.`", r"cvc5 interrupted by user\.", CANCELLED),
    SolverMarker("`cvc5 interrupted by SIGTERM.`", r"cvc5 interrupted by SIGTERM\.", TERMINATED),
    SolverMarker("`std::bad_alloc`",
         r"""(?:terminate called after throwing an instance of '|\(error "|what\(\): ++)?"""
         "std::bad_alloc", EXHAUSTED, replaces=EXHAUSTED),
    SolverMarker("`Expected result A but got B`: the script's `:status` was not met",
         "Expected result (?:un)?sat but got (?:un)?sat", FAILED, replaces=CRASHED),
    SolverMarker("`Fatal failure within`, `cvc5 suffered a segfault`, `terminate called`",
         "Fatal failure within |cvc5 suffered a segfault|terminate called ", CRASHED),
))  # fmt: skip

CVC5 = solver_format("cvc5", "cvc5 output", CVC5_SOLVER.find, CVC5_SOLVER.words)
