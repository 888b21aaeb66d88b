"""Telling a second report from chatter, in the text that is not a report's own."""

import re
from codecs import BOM_UTF8
from functools import cache, lru_cache

from execmatrix.formats.base.markers import COLOUR
from execmatrix.formats.base.source import Source
from execmatrix.formats.inputs import unread

# An element starts a line or follows other markup, also that of a file with no last line end;
# a log's sentence may only mention one. A declaration is no sign, since tests print XML too.
_ELEMENT = r"(?:^|[>}\]])\s*+<(?:[\w.-]{1,40}+:)?(?=\w)"
_JUNIT_ELEMENTS = r"(?i:test-?(?:suites?|case)|failsafe-summary)(?![\w.-])"
_MAX_TAG_LENGTH = 500

# The keys that mark a JSON report that we read, each with the bracket that opens its value.
_KEYS = (
    "schemaVersion resultId",
    "Action Package",
    "Action Test",
    "Action ImportPath",
    "reportFormat",
    "results{ tests[",
    "results{ tool{ summary{",
    "runs[ tool{",
    "runs[ results[",
    "runs[ $schema",
    "benchmarks[ machine_info{",
    "benchmarks[ stats{",
    "results[ command mean",
    "steps{ flags{",
    "schemaErrors invariantViolations",
    "violatedInvariants[ tool",
    "overall results[ violations[",
    "runsAnalyzed statusBreakdown{",
    "ran status timestamp",
    "present{ timestamp",
    "present{ smt",
    "audits{ summary{",
    "audits{ timestamp",
)
_KEY_SETS = [frozenset(keys.split()) for keys in _KEYS]
# Without their nesting these are common words, so they mark nothing in a log line or among tests.
# Any object that a program prints may have a uuid, a name and a status.
_UNREAD_KEY_SETS = [
    frozenset(re.split("[ .]", row.sign)) for row in unread.JSON if row.sign != "uuid name status"
]
_KNOWN_KEYS = frozenset().union(*_KEY_SETS, *_UNREAD_KEY_SETS)
_LOG_LINE = r'\{.{0,200}?"(?:level|levelname|lvl|msg)"\s*+:\s*+["\d]'
_KEY = r'"([\w$@-]{1,40}+)"\s*+:\s*+([\[{]?)'
# Where a value tells: records and the legacy summaries, events of libtest and Cucumber, and SARIF.
_MARKING_VALUES = (
    r'"schemaVersion"\s*+:\s*+"(?:execution-result|invocation-error|migration-unresolved'
    r"|formal-summary|loop-run-summary|bench[\w-]*+|security-[\w-]*+)/"
    r'|"type"\s*+:\s*+"(?:suite|test)"\s*+,\s*+"(?:event"|name":\s*+"[^"]*+",\s*+"event")'
    r'|\{"test(?:Run|Case|Step)(?:Started|Finished)":'
    r'|"runs"\s*+:\s*+\[\s*+\]|sarif-(?:schema-)?2\.1\.0'
)

# Verdicts in text, by who writes them. Each is matched at the start of a stripped line.
_VERDICTS = {
    "tap": r"(?:\[ *+\d++\.\d++\] ++)?(?:K?TAP version \d|1\.\.\d++\s*+(?:#|$)|not ok(?: \d| -|$)"
    r"|ok \d++ - |Bail out!)",
    "go test": r"--- (?:FAIL|PASS|SKIP): \S++ \(\d|(?:FAIL|ok)\s++\S++\s++"
    r"(?:\d++\.\d++s|\(cached\)|\[(?:build|setup) failed\])",
    "smt": r"""(?:un)?sat$|unknown(?: \(\w++\))?$|\(error "|\(:reason-unknown """,
    "z3": "timeout$",
    "cvc5": "cvc5 (?:interrupted|suffered) ",
    "spin": r"State-vector \d.*, errors: \d|pan:\d++: |spin: .*?\bError: ",
    "cargo test": r"test result: (?:ok|FAILED)\. \d|test \S++ \.\.\. (?:ok|FAILED)$"
    r"|running \d++ tests?$|Summary \[.*\] \d++(?:/\d++)? tests? run",
    "pytest": r"(?:=++ )?(?:\d++ (?:failed|passed|errors?|skipped)\b[\w ,]*?|no tests ran)"
    r" in \d++\.\d++s|(?:FAILED|ERROR) \S+\.py::|=++ test session starts",
    "unittest": r"Ran \d++ tests? in \d|FAILED \((?:failures|errors)=\d",
    "Jest or Vitest": r"(?:Tests:?|Test Suites:|Test Files)\s++\d++ (?:failed|passed|skipped)"
    r"|FAIL\s++\S+\.(?:test|spec)\.\w",
    "Mocha or Playwright": r"\d++ failing$|\d++ (?:passing|passed) \(\d|\d++ failed$",
    "node:test": r"\u2139 (?:fail|pass) \d++$|\u2716 failing tests:",
    "RSpec, Minitest or ExUnit": r"\d++ (?:examples?|runs?|(?:doc)?tests?|specs?), "
    r"(?:\d++ \w++, )*?\d++ failures?",
    "Cucumber": r"\d++ scenarios? (?:\(\d|passed, \d)",
    "Maven or Gradle": r"(?:\[\w++\] )?Tests run: \d++, ++Failures: \d|\d++ tests completed, \d",
    "PHPUnit": r"Tests: \d++, Assertions: \d|OK \(\d++ tests?, \d++ assertion",
    "dotnet test": r"(?:Failed|Passed)! ++- Failed:|Test Run (?:Failed|Successful)\.$",
    "CTest": r"\d++% tests passed, \d++ tests failed",
    "GoogleTest": r"\[  (?:FAILED|PASSED)  \] ",
    "prove": r"Result: (?:FAIL|PASS|NOTESTS)$|Files=\d++, Tests=\d",
    "Robot Framework": r"\d++ tests?, \d++ passed, \d++ failed",
}
_TITLES = {"tap": "TAP", "smt": "a solver", "spin": "SPIN"}


class StrayLines:
    """Takes the lines that a reader has no use for. `own` names the verdicts that it reads itself.

    A second report is not read: where the one ends and the other begins is only a guess.
    """

    def __init__(self, source: Source, own: tuple[str, ...] = ()) -> None:
        self._source = source
        self._own = own
        self._keys: set[str] = set()
        self._found: tuple[str, int] | None = None

    def add(self, line: str, number: int, *, among_tests: bool = False) -> None:
        """Between two tests, text that sounds like a verdict is what a test printed."""
        if not self._found and (report := self.report_in(line, among_tests=among_tests)):
            self._found = report, number

    def report_in(self, line: str, *, among_tests: bool = False) -> str | None:
        is_json_line = line.startswith('{"') and line.endswith("}")
        if "<" in line and not is_json_line and _has_report_element(line):
            return "XML"
        if ('"' in line or line.startswith(("{", "["))) and self._is_json_report(line, among_tests):
            return "JSON"
        verdict = None if among_tests else _verdicts(self._own).match(line.strip())
        if verdict and verdict.lastindex:
            writer = list(_VERDICTS)[verdict.lastindex - 1]
            return f"the text of {_TITLES.get(writer, writer)}"
        return None

    def check(self) -> None:
        """Raises InputError if there was a second report."""
        if self._found:
            report, number = self._found
            problem = f"holds a second report, in {report}; give each report a file of its own"
            raise self._source.damaged(problem, number)

    def _is_json_report(self, line: str, among_tests: bool) -> bool:
        if line.startswith(("{", "[")):
            self._keys = set()
        keys = {key + end for key, bracket in re.findall(_KEY, line) for end in ("", bracket)}
        if new := (keys & _KNOWN_KEYS) - self._keys:
            self._keys |= new
            is_log = among_tests or bool(re.match(_LOG_LINE, line))
            if _mark_report(frozenset(self._keys), is_log):
                return True
        return bool(re.search(_MARKING_VALUES, line))


@lru_cache(maxsize=256)
def _mark_report(keys: frozenset[str], is_log: bool) -> bool:
    return any(map(keys.issuperset, _KEY_SETS if is_log else _KEY_SETS + _UNREAD_KEY_SETS))


def _has_report_element(line: str) -> bool:
    starts = (element.end() for element in re.finditer(_ELEMENT, line))
    return any(_report_elements().match(line, at, at + _MAX_TAG_LENGTH) for at in starts)


@cache
def _report_elements() -> re.Pattern[str]:
    return re.compile("|".join((_JUNIT_ELEMENTS, *(row.sign for row in unread.XML))))


@cache
def _verdicts(own: tuple[str, ...]) -> re.Pattern[str]:
    groups = (f"({'(?!)' if name in own else pattern})" for name, pattern in _VERDICTS.items())
    return re.compile("|".join(groups))


# What is left of an XML report that lost its start.
_REMAINS = r"(?i)</(?:\w++:)?(?:testcase|testsuites?)>|<(?:failure|error|skipped)(?:/>|\s++\w++=)"


def check_banner(banner: bytes, source: Source, first_line: int = 1) -> None:
    """Raises InputError if the banner holds another report, a part of one, or zero bytes."""
    if not banner.replace(BOM_UTF8, b"").strip():
        return
    stray = StrayLines(source)
    for number, raw in enumerate(banner.splitlines(), first_line):
        line = re.sub(COLOUR, "", raw.decode("utf-8-sig", "replace"))
        if "\0" in line:
            raise source.damaged("has zero bytes, as a crash leaves in place of lost data", number)
        if re.search(_REMAINS, line):
            raise source.damaged("holds the end of another report before its own start", number)
        stray.add(line, number)
    stray.check()
