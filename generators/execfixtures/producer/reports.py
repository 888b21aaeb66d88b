"""Variants in which the tool has promised a JUnit report."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from html import escape
from itertools import count

from execfixtures.case import FOLDER, SECRET_VARIABLES
from execfixtures.producer.plan import (
    CheckPlan,
    CheckVariants,
    PlannedReport,
    PlannedTest,
    ToolEnding,
)
from execfixtures.records import URLS_WITH_PASSWORDS, nth
from execfixtures.reports.spellings import PROLOGS, ill_formed, in_other_spelling, with_prolog

VARIANTS = CheckVariants()
AWKWARD = CheckVariants()
_SECRETS = [f"${{{name}}}" for name in SECRET_VARIABLES]
_GREEN = ("", "skipped", "")
_MIXED = ("", "failure", "skipped", "error", "", "failure")
_TROUBLED = ("failure", "error")
_NAMES = ("test", "Prüft größe 検査🙂", "testTimeoutError")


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
        if name
        else f"<{element}/>"
        for name, element, milliseconds, classname in entries
    )
    suite = f'<testsuite name="suite" {counters}>\n{cases}</testsuite>'
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<testsuites>{suite}</testsuites>\n'


def report_text(report: PlannedReport) -> str | None:
    """What the tool writes, with references for what its encoding lacks; None for no file."""
    if report.state == "missing":
        return None
    text = report.respell(junit(report.entries, report.message))
    return text.encode(report.encoding, "xmlcharrefreplace").decode(report.encoding)


def _spelled(respell: Callable[[str], str], encoding: str = "utf-8") -> PlannedReport:
    return PlannedReport("whole", respell=respell, encoding=encoding)


def _replaced_by(text: str) -> PlannedReport:
    return PlannedReport("malformed", respell=lambda _: text)


def _after(accident: str) -> PlannedReport:
    return PlannedReport("malformed", respell=lambda text: ill_formed(text)[accident])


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
# Longer than the patience, since the tool counts from when it writes, and not from its launch.
_BACKDATED = PlannedReport("backdated", backdating=45)
_QUOTING = PlannedReport("whole", message=f"{' '.join(_SECRETS)} were refused as x{_SECRETS[0]}")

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
    ("exit-counts", _READ, _WHOLE, _TROUBLED * 65, 130, None, "has 130 in trouble, and exit 130"),
    ("mixed-exit-error", _BESIDE, _WHOLE, _MIXED, None, "tool-error", "is mixed; the tool broke"),
    ("mixed-exit-124", _BESIDE, _WHOLE, _MIXED, 124, None, "is mixed; the code is timeout(1)'s"),
    ("mixed-exit-130", _BESIDE, _WHOLE, _MIXED, 130, None, "is mixed; the code is an interrupt's"),
    ("quotes-variable", "nothing-private", _QUOTING, _MIXED, 1, None, "quotes a secret variable"),
    ("backdated", _BAD, _BACKDATED, _GREEN, 0, None, "is dated before the launch"),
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
    ("cut-off", _BAD, _after("cut-in-a-tag"), _GREEN, 0, None, "is cut off"),
    ("empty", _BAD, _replaced_by(""), (), None, None, "is an empty file"),
    ("garbage", _BAD, _replaced_by("no report\n"), (), 0, None, "is not XML"),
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
    message = " ".join(URLS_WITH_PASSWORDS).replace("{}", password)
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


def _in_three_suites(text: str) -> str:
    """The second suite lies inside the first."""
    first, second, rest = re.sub("<testsuite [^>]*>", "<testsuite>", text).split("</testcase>\n", 2)
    end = "</testcase></testsuite>"
    return f"{first}</testcase><testsuite>{second}{end}</testsuite><testsuite>{rest}"


def _shifted(text: str) -> str:
    """Each message starts later than the one before, so that one cut falls in another place."""
    shifts = count(step=30)
    return re.sub('message="', lambda found: found[0] + " ".rjust(next(shifts), "x"), text)


def _with_trimmings(text: str) -> str:
    """Each verdict has its message as text, between other elements. A missing time is n/a."""
    trimmings = '<properties><property name="a" value="b"/></properties><system-err>x</system-err>'
    verdict = rf"{trimmings}<\1>\2</\1><system-out/>"
    text = re.sub(r'(<testcase classname="\w*" name="[^"]*")>', r'\1 time="n/a">', text)
    text = re.sub(r'<(\w+) message="([^"]*)"/>', verdict, text)
    return text.replace("<testcase", f"{trimmings}<testcase", 1)


def _with_statuses(text: str) -> str:
    return re.sub(r'><(\w+) message="[^"]*"/>', r' status="\1">', text)


def _without_classes_or_counters(text: str) -> str:
    return re.sub(r' (classname|tests|failures|errors|skipped)="\w*"', "", text)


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
    ("unclosed", _BAD, _after("unclosed-root"), _GREEN, 0, "ends after a whole entry"),
    ("error-page", _BAD, _after("other-root"), _GREEN, 0, "is XML, but no JUnit"),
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
    ("other-xml", _READ, _spelled(in_other_spelling), _MIXED, 1,
     "has character references, and attributes reversed on lines of their own"),
    ("with-trimmings", _READ, _spelled(_with_trimmings), _MIXED, 1,
     "has properties and output around its verdicts"),
    ("with-statuses", _READ, _spelled(_with_statuses), _MIXED, 0,
     "has its verdicts in the attribute status"),
    ("with-empty-verdicts", _READ, _spelled(partial(re.sub, ' message="[^"]*"', "")), _MIXED, 0,
     "has verdicts without a message"),
    ("without-classes", _READ, _spelled(_without_classes_or_counters), _MIXED, 1,
     "has neither classes nor counters"),
    *((name, _READ, _spelled(partial(with_prolog, prolog), encoding), _MIXED, 1,
       f"has the prolog {prolog!a}") for name, (prolog, encoding) in PROLOGS.items()),
    *((name, _BAD, _after(name), _GREEN, 0, f"is ill-formed: {name.replace('-', ' ')}")
      for name in ("crossed-tags", "closed-twice", "text-after-the-root")),
    ("with-a-rounded-date", _READ, _WHOLE._replace(backdating=0), _GREEN, 0,
     "is dated as by a file system that rounds down to two seconds"),
    ("missing-exit-undeclared", _BAD, _MISSING, (), 1, "is missing; the code is not declared"),
    ("only-skips-exit-1", _TROUBLE, _WHOLE, ("skipped",), 1, "shows a skip, and the tool exits 1"),
    ("mixed-exit-255", _BESIDE, _WHOLE, _MIXED, 255, "shows three in trouble, and exit 255"),
    ("exit-counts-to-255", _READ, _WHOLE, _TROUBLED * 129, 255, "has 258 in trouble, and exit 255"),
    ("quotes-variable-often", "nothing-private",
     _spelled(_shifted)._replace(message=f"{_SECRETS[0]} " * 400), _MIXED, 1,
     "quotes a secret variable just before any place at which a message may be cut"),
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


for _name, _rule, _report, _elements, _code, _status, _description in (
    ("only-errors-exit-fail", _READ, _WHOLE, ("error",), 130, "fail", "shows an error"),
    ("no-tests-exit-fail", _TROUBLE, _WHOLE, (), 1, "fail", "holds no test"),
    ("green-exit-zero-fail", _TROUBLE, _WHOLE, _GREEN, 0, "fail", "is green"),
    ("mixed-exit-pass", _READ, _WHOLE, _MIXED, 130, "pass", "shows failures"),
    ("cut-exit-error", _DECLARED, _after("cut-in-a-tag"), _GREEN, 3, "tool-error", "is cut off"),
    ("stale-exit-skip", _DECLARED, _MISSING._replace(left_over="old"), (), 5, "skip", "is stale"),
):
    AWKWARD.add(
        f"report-{_name}",
        _rule,
        f"The promised report {_description}, and the exit code {_code} means {_status}.",
        partial(_promises, _report, _elements, _code, _status),
    )


@AWKWARD.declare("report-without-a-version", rule="witnessed-version")
def report_without_a_version(plan: CheckPlan) -> None:
    """The version command fails, and each of the report's records says so."""
    _promises(_WHOLE, _MIXED, 1, None, plan)
    plan.version, plan.version_fault = "1.2.3", "fails"


@AWKWARD.declare("report-suite-error", rule=_READ)
def report_suite_error(plan: CheckPlan) -> None:
    """Beside a pass, the promised report has an error that stands directly in the suite."""
    entries = (PlannedTest(f"test_{plan.rng.token()}", "", 1), PlannedTest("", "error", None, ""))
    plan.report = _WHOLE._replace(entries=entries)
    plan.exits(0)


@AWKWARD.declare("report-quotes-url-often", rule="urls-are-masked")
def report_quotes_url_often(plan: CheckPlan) -> None:
    """Wherever a message is cut, some URL's password begins just before that place."""
    password = f"pw1{plan.rng.token(60)}"
    message = f"https://ci:{password}@example.com/ " * 120
    report = PlannedReport("whole", message=message, password=password[:12], respell=_shifted)
    _promises(report, _MIXED, 1, None, plan)


def _with_suites_for_classes(text: str) -> str:
    """The classes empty-* and absent-* become suites, whose tests have an empty class or none."""
    for kind, attribute in (("empty", ' classname=""'), ("absent", "")):
        suite = rf'<testsuite name="\1"><testcase{attribute}\2</testsuite>'
        text = re.sub(rf'<testcase classname="({kind}-\w+)"(.*)', suite, text)
    return text


@AWKWARD.declare("report-awkward-tests", rule=_READ)
def report_awkward_tests(plan: CheckPlan) -> None:
    """Two classes or suites share a test's name; another test has markup and a tiny duration."""
    shared, token = f"test_{plan.rng.token()}", plan.rng.token()
    entries = (
        PlannedTest(shared, "failure", 3, "orders"),
        PlannedTest(shared, "", 4, "stock"),
        PlannedTest(f'keeps <b> & &lt; "{token}" 🧪', "", 0.025),
        PlannedTest(f"twice_{token}", "failure", 86_400_000),
        PlannedTest(f"twice_{token}", "", 5),
        *(
            PlannedTest(f"{kind}_{token}", element, 6, f"{kind}-{suite}")
            for kind in ("empty", "absent")
            for element, suite in (("failure", "orders"), ("", "stock"))
        ),
    )
    plan.report = _spelled(_with_suites_for_classes)._replace(entries=entries)
    plan.exits(1)
