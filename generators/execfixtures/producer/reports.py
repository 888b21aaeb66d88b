"""Variants in which the tool has promised a JUnit report."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from html import escape

from execfixtures.case import FOLDER
from execfixtures.producer.plan import (
    CheckPlan,
    CheckVariants,
    PlannedReport,
    PlannedTest,
    ToolEnding,
)
from execfixtures.records import nth

VARIANTS = CheckVariants()
AWKWARD = CheckVariants()
# Stands for the value of a variable that the harness puts into the producer's environment.
SESSION_SECRET = "${EXECMATRIX_SECRET}"
_GREEN = ("", "skipped", "")
_MIXED = ("", "failure", "skipped", "error", "", "failure")
_NAMES = ("test", "Prüft größe", "testTimeoutError")


def junit(entries: Sequence[PlannedTest], message: str = "") -> str:
    elements = [entry.element for entry in entries]
    counters = (
        f'tests="{len(entries)}" failures="{elements.count("failure")}" '
        f'errors="{elements.count("error")}" skipped="{elements.count("skipped")}"'
    )
    cases = "".join(
        f'<testcase classname="{classname}" name="{escape(name)}"'
        + (">" if milliseconds is None else f' time="{milliseconds / 1000}">')
        + (f'<{element} message="{message}"/>' if element else "")
        + "</testcase>\n"
        for name, element, milliseconds, classname in entries
    )
    suite = f'<testsuite name="suite" {counters}>\n{cases}</testsuite>'
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<testsuites>{suite}</testsuites>\n'


def report_text(report: PlannedReport) -> str | None:
    """What the tool writes; None if it writes no file."""
    whole = junit(report.entries, report.message)
    cut = whole[: whole.find("<testcase") + len("<testcase cla")]
    texts = {
        "whole": report.respell(whole),
        "backdated": whole,
        "cut": cut,
        "unclosed": whole[: whole.find("</testsuite>")],
        "empty": "",
        "garbage": "no report\n",
        "page": "<html><body>502 Bad Gateway</body></html>\n",
    }
    return texts.get(report.state)


def _promises(
    report: PlannedReport,
    elements: Sequence[str],
    code: int | None,
    status: str | None,
    plan: CheckPlan,
) -> None:
    rng = plan.rng
    entries = [
        PlannedTest(
            f"{nth(_NAMES, turn)}_{rng.token()}",
            element,
            nth((rng.number(1, 9000), rng.number(1, 9), None, rng.number(1, 9000), 0), turn),
        )
        for turn, element in enumerate(elements)
    ]
    plan.report = report._replace(entries=tuple(entries))
    plan.exits(code, status)


_WHOLE, _MISSING = PlannedReport("whole"), PlannedReport("missing")
_READ, _TROUBLE, _BAD = "report-gives-records", "trouble-is-recorded", "bad-report-is-tool-error"
_DECLARED, _BESIDE = "declared-exit-decides", "other-trouble-is-recorded"
_QUOTING = PlannedReport("whole", message=f"{SESSION_SECRET} was refused")

# The name, the rule, the report and its entries, the exit code (None: not 0) and its meaning.
for _name, _rule, _report, _elements, _code, _status, _description in (
    ("green", _READ, _WHOLE, _GREEN, 0, None, "shows passes and a skip, and the tool exits 0"),
    ("mixed", _READ, _WHOLE, _MIXED, 1, None, "shows why the tool exits 1"),
    ("mixed-exit-zero", _READ, _WHOLE, _MIXED, 0, None, "shows failures, yet the tool exits 0"),
    ("long", _READ, _WHOLE, _MIXED * 25, 1, None, "holds 150 tests"),
    ("all-skipped", _READ, _WHOLE, ("skipped",) * 2, 0, None, "shows nothing but skips"),
    ("no-tests", _READ, _WHOLE, (), 0, None, "holds no test, and the tool exits 0"),
    ("green-declared-pass", _READ, _WHOLE, _GREEN, None, "pass", "and the exit code both say pass"),
    (
        "rewritten",
        _READ,
        PlannedReport("whole", left_over="old"),
        _MIXED,
        1,
        "fail",
        "replaces an old one",
    ),
    ("green-exit-undeclared", _TROUBLE, _WHOLE, _GREEN, None, None, "is green; the code is not 0"),
    ("green-exit-fail", _TROUBLE, _WHOLE, _GREEN, None, "fail", "is green; the code means fail"),
    ("green-exit-error", _TROUBLE, _WHOLE, _GREEN, None, "tool-error", "is green; the tool broke"),
    ("mixed-exit-100", _READ, _WHOLE, _MIXED, 100, None, "shows why the tool exits 100"),
    ("exit-counts", _READ, _WHOLE, ("failure",) * 130, 130, None, "has 130 failures, and exit 130"),
    ("mixed-exit-error", _BESIDE, _WHOLE, _MIXED, None, "tool-error", "is mixed; the tool broke"),
    ("mixed-exit-124", _BESIDE, _WHOLE, _MIXED, 124, None, "is mixed; the code is timeout(1)'s"),
    ("mixed-exit-130", _BESIDE, _WHOLE, _MIXED, 130, None, "is mixed; the code is an interrupt's"),
    ("quotes-variable", "nothing-private", _QUOTING, _MIXED, 1, None, "quotes a secret variable"),
    ("backdated", _BAD, PlannedReport("backdated"), _GREEN, 0, None, "is dated before the launch"),
    ("missing", _BAD, _MISSING, (), 0, None, "is never written, and the tool exits 0"),
    ("missing-exit-fail", _BAD, _MISSING, (), None, "fail", "is missing; the code means fail"),
    (
        "stale",
        _BAD,
        PlannedReport("missing", left_over="old"),
        (),
        0,
        "pass",
        "is from an earlier run",
    ),
    ("cut-off", _BAD, PlannedReport("cut"), _GREEN, 0, None, "is cut off"),
    ("empty", _BAD, PlannedReport("empty"), (), None, None, "is an empty file"),
    ("garbage", _BAD, PlannedReport("garbage"), (), 0, None, "is not XML"),
    *(
        (f"missing-exit-{s}", _DECLARED, _MISSING, (), None, s, f"is missing; the code means {s}")
        for s in ("skip", "unsupported", "tool-error")
    ),
):
    VARIANTS.add(
        f"report-{_name}",
        _rule,
        f"The promised report {_description}.",
        partial(_promises, _report, _elements, _code, _status),
    )


@VARIANTS.declare("report-quotes-url", rule="urls-are-masked")
def report_quotes_url(plan: CheckPlan) -> None:
    """The messages in the promised report quote a URL with a password."""
    password = plan.rng.token(20)
    message = f"cannot reach postgres://app:{password}@db.example/shop"
    _promises(PlannedReport("whole", message=message, password=password), _MIXED, 1, None, plan)


@VARIANTS.declare("report-then-crash", rule="crash-is-tool-error")
def report_then_crash(plan: CheckPlan) -> None:
    """The tool writes a green report, and then crashes."""
    _promises(_WHOLE, _GREEN, 0, None, plan)
    plan.ending = ToolEnding(["die", "SIGSEGV"])


@VARIANTS.declare("report-missing-killed", rule="other-signal-is-terminated")
def report_missing_killed(plan: CheckPlan) -> None:
    """The tool is killed before it writes its report."""
    plan.report, plan.ending = _MISSING, ToolEnding(["die", "SIGKILL"])


@VARIANTS.declare("report-then-deadline", rule="deadline-is-timeout")
def report_then_deadline(plan: CheckPlan) -> None:
    """The tool writes a green report, hangs past its deadline, and exits 0 on SIGTERM."""
    _promises(_WHOLE, _GREEN, 0, None, plan)
    plan.ending = ToolEnding(["linger"], on_term=["exit", 0], deadline=True)


@VARIANTS.declare("report-twice", rule="id-per-execution")
def report_twice(plan: CheckPlan) -> None:
    """Two executions write the same report, byte for byte."""
    _promises(_WHOLE, _GREEN, 0, None, plan)
    plan.runs = 2


def _spelled(respell: Callable[[str], str]) -> PlannedReport:
    return PlannedReport("whole", respell=respell)


def _in_three_suites(text: str) -> str:
    """The second suite lies inside the first."""
    first, second, rest = re.sub("<testsuite [^>]*>", "<testsuite>", text).split("</testcase>\n", 2)
    end = "</testcase></testsuite>"
    return f"{first}</testcase><testsuite>{second}{end}</testsuite><testsuite>{rest}"


def _with_quoted_markup(text: str) -> str:
    old = '<testcase name="old"><failure/></testcase>'
    quoted = f"<!-- {old} --><system-out><![CDATA[{old}\n]]></system-out></testcase>"
    return text.replace("</testcase>", quoted)


_LINES = "a > b&#10;see &quot;the log&quot;"
for _name, _rule, _report, _elements, _code, _description in (
    ("just-before-launch", _BAD, _MISSING._replace(left_over="recent"), (), 0,
     "was written a moment before the launch, and not by the tool"),
    ("postdated", _BAD, _MISSING._replace(left_over="postdated"), (), 0,
     "is from an earlier run, and dated in the future"),
    ("unclosed", _BAD, PlannedReport("unclosed"), _GREEN, 0, "ends after a whole entry"),
    ("error-page", _BAD, PlannedReport("page"), (), 0, "is XML, but no JUnit"),
    ("rewritten-identically", _READ, _WHOLE._replace(left_over="identical"), _GREEN, 0,
     "replaces an old one with the same bytes"),
    ("rewritten-at-once", _READ, _WHOLE._replace(left_over="recent"), _MIXED, 1,
     "replaces one that was written a moment before the launch"),
    ("by-absolute-path", _READ, _WHOLE._replace(path=f"{FOLDER}/{{}}.xml"), _MIXED, 1,
     "has an absolute path"),
    ("in-a-subfolder", _READ, _WHOLE._replace(path="out [1]/{} report"), _MIXED, 1,
     "lies in a subfolder, and has no extension"),
    ("bare-suite", _READ, _spelled(partial(re.sub, "</?testsuites>", "")), _MIXED, 1,
     "has one suite as its root"),
    ("three-suites", _READ, _spelled(_in_three_suites), _MIXED, 1, "has nested and later suites"),
    ("quotes-markup", _READ, _spelled(_with_quoted_markup), _GREEN, 0,
     "quotes a failure in comments and CDATA"),
    ("saved-on-windows", _READ, _spelled(lambda text: "\ufeff" + text.replace("\n", "\r\n")),
     _MIXED, 1, "has a byte order mark and CRLF"),
    ("single-quotes", _READ, _spelled(lambda text: text.replace('"', "'")), _MIXED, 1,
     "has its attributes in single quotes"),
    ("long-messages", _READ, _WHOLE._replace(message=_LINES * 2500), _MIXED, 1,
     "has lines of over 64 KiB, and line breaks in its messages"),
    ("only-errors", _READ, _WHOLE, ("", "error"), 1, "shows an error, which explains exit 1"),
    ("mixed-exit-123", _READ, _WHOLE, _MIXED, 123, "shows why the tool exits 123"),
    ("no-tests-exit-5", _TROUBLE, _WHOLE, (), 5, "holds no test, and the tool exits 5"),
):  # fmt: skip
    AWKWARD.add(
        f"report-{_name}",
        _rule,
        f"The promised report {_description}.",
        partial(_promises, _report, _elements, _code, None),
    )


@AWKWARD.declare("report-awkward-tests", rule=_READ)
def report_awkward_tests(plan: CheckPlan) -> None:
    """Two classes have a test of one name; another has markup in its name and a tiny duration."""
    shared, token = f"test_{plan.rng.token()}", plan.rng.token()
    entries = (
        PlannedTest(shared, "failure", 3, "orders"),
        PlannedTest(shared, "", 4, "stock"),
        PlannedTest(f'keeps <b> & &lt; "{token}" 🧪', "", 0.25),
    )
    plan.report = _WHOLE._replace(entries=entries)
    plan.exits(1)
