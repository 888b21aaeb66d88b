"""The table of formats that we know but do not read. A report in one may hide a failure."""

from collections.abc import Mapping
from typing import NamedTuple

from execmatrix.formats.base.signature import Signature
from execmatrix.support.errors import InputError

# These are read, but only where the user names the format.
SOLVER, SPIN = "a solver's answer", "SPIN"

_JUNIT = "have the tool write JUnit XML"
_SARIF = "have the tool write SARIF"
_RUN = "start the tool with `execmatrix run`"
_NAME_IT = "turn it into records with `adapt --format`"
_ALONE = "save it without the text before it"


class UnreadFormat(NamedTuple):
    """A format that we do not read, and how to get one that we do."""

    title: str
    advice: str
    signature: Signature

    def problem(self, name: str) -> InputError:
        advice = f"{self.advice}, and pass over this file with --ignore"
        return InputError(name, f"is a report that cannot be read ({self.title}); {advice}")


# To read one of these, move its signature to the registry.
UNREAD = (
    UnreadFormat(
        "Open Test Reporting", _JUNIT, Signature(root=r"(?:events|execution)\s[^>]*opentest4j")
    ),
    UnreadFormat("Catch2 or doctest", _JUNIT, Signature(root=r"(?:Catch|Catch2TestRun|doctest)\b")),
    UnreadFormat("Boost.Test", _JUNIT, Signature(root=r"Test(?:Log|Result)\b")),
    UnreadFormat("Qt Test", _JUNIT, Signature(root=r"TestCase\b")),
    UnreadFormat("CUnit", _JUNIT, Signature(root=r"CUNIT_TEST_RUN_REPORT\b")),
    UnreadFormat(
        "CTest",
        "have `ctest --output-junit` write JUnit XML",
        Signature(
            root=r"Site\b[^>]*>\s*<Testing>", verdict=r"\d++% tests passed, \d++ tests failed"
        ),
    ),
    UnreadFormat("SonarQube test execution", _JUNIT, Signature(root=r"testExecutions\b")),
    UnreadFormat("JMeter", _JUNIT, Signature(root=r"testResults\b")),
    UnreadFormat("Checkstyle", _SARIF, Signature(root=r"checkstyle\b")),
    UnreadFormat("JSLint XML", _SARIF, Signature(root=r"jslint\b")),
    UnreadFormat("PMD", _SARIF, Signature(root=r"pmd(?:-cpd)?[\s>/]")),
    UnreadFormat("SpotBugs", _SARIF, Signature(root=r"BugCollection\b")),
    UnreadFormat("Android Lint", _SARIF, Signature(root=r"issues\s[^>]*\bby=.lint")),
    UnreadFormat("Cppcheck", _SARIF, Signature(root=r"results\b[^>]*>\s*<(?:cppcheck|errors?)\b")),
    UnreadFormat("PHP_CodeSniffer", _JUNIT, Signature(root=r"phpcs\b")),
    UnreadFormat("ZAP", _SARIF, Signature(root=r"OWASPZAPReport\b")),
    UnreadFormat("Dependency-Check", _SARIF, Signature(root=r"analysis\s[^>]*dependency-check")),
    UnreadFormat("Valgrind", _RUN, Signature(root=r"valgrindoutput\b")),
    UnreadFormat(
        "Mochawesome",
        "use Mocha's reporter `json`",
        Signature(
            keys=("stats.passes stats.failures",), start=r'\{\s*"stats":\s*\{[^{}]*"passPercent"'
        ),
    ),
    UnreadFormat(
        "Mocha's json-stream",
        "use Mocha's reporter `json`",
        Signature(start=r'\["start", ?\{"total"', line=r'\["(?:pass|fail)", ?\{"title"'),
    ),
    UnreadFormat(
        "Playwright blob",
        "merge it with `--reporter junit`",
        Signature(keys=("method params.pathSeparator",)),
    ),
    UnreadFormat(
        "Cucumber JSON",
        "use the formatter `message`",
        Signature(keys=("keyword elements", "uri elements")),
    ),
    UnreadFormat(
        "cargo test JSON",
        "keep the text that `cargo test` prints",
        Signature(
            keys=("type event test_count",),
            line=r'\{ ?"type": ?"(?:suite|test)", ?"(?:event|name)": ?"',
            excerpt=r'"type"\s*+:\s*+"(?:suite|test)"\s*+,\s*+"(?:event"'
            r'|name":\s*+"[^"]*+",\s*+"event")',
        ),
    ),
    UnreadFormat("Allure", _JUNIT, Signature(keys=("uuid name status",), has_common_keys=True)),
    UnreadFormat("Allure", _JUNIT, Signature(keys=("historyId status",), root=r"test-suite\b")),
    UnreadFormat(
        "pytest-json-report",
        "have `pytest --junitxml` write JUnit XML",
        Signature(keys=("exitcode summary",)),
    ),
    UnreadFormat(
        "pytest-reportlog",
        "have `pytest --junitxml` write JUnit XML",
        Signature(keys=("$report_type",)),
    ),
    UnreadFormat(
        "pytest-csv",
        "have `pytest --junitxml` write JUnit XML",
        Signature(line="id,module,name,file,doc,markers,status,"),
    ),
    UnreadFormat("GoogleTest JSON", _JUNIT, Signature(keys=("testsuites failures",))),
    UnreadFormat("Dart test JSON", _JUNIT, Signature(keys=("protocolVersion runnerVersion",))),
    UnreadFormat("Newman JSON", _JUNIT, Signature(keys=("collection run.stats",))),
    UnreadFormat("Ginkgo JSON", _JUNIT, Signature(keys=("SuitePath SuiteSucceeded",))),
    UnreadFormat("Karma JSON", _JUNIT, Signature(keys=("browsers summary.failed",))),
    UnreadFormat(
        "Bazel build events", "give the test.xml files", Signature(keys=("id.started started",))
    ),
    UnreadFormat(
        "ESLint JSON",
        _SARIF,
        Signature(keys=("filePath messages", "results.filePath results.messages")),
    ),
    UnreadFormat("Stylelint JSON", _SARIF, Signature(keys=("source warnings",))),
    UnreadFormat("Ruff JSON", _SARIF, Signature(keys=("code filename location",))),
    UnreadFormat(
        "Pylint JSON",
        _RUN,
        Signature(keys=("message-id symbol", "messages statistics.messageTypeCount")),
    ),
    UnreadFormat("Pyright JSON", _RUN, Signature(keys=("generalDiagnostics",))),
    UnreadFormat("mypy JSON", _JUNIT, Signature(keys=("file line severity message hint",))),
    UnreadFormat("RuboCop JSON", _JUNIT, Signature(keys=("metadata.rubocop_version",))),
    UnreadFormat("golangci-lint JSON", _SARIF, Signature(keys=("Issues Report",))),
    UnreadFormat(
        "ShellCheck or Hadolint JSON", _RUN, Signature(keys=("file line level code message",))
    ),
    UnreadFormat(
        "Semgrep JSON", _SARIF, Signature(keys=("results errors paths", "results.check_id"))
    ),
    UnreadFormat(
        "Bandit JSON",
        _SARIF,
        Signature(
            keys=(
                "results metrics._totals",
                "results errors generated_at",
                "results.issue_severity",
            )
        ),
    ),
    UnreadFormat("Bandit CSV", _SARIF, Signature(line="filename,test_name,test_id,issue_severity")),
    UnreadFormat("Bandit YAML", _SARIF, Signature(start=r"errors:(?s:.*?)\ngenerated_at: ")),
    UnreadFormat("Bandit text", _SARIF, Signature(line=r">> Issue: \[B\d++:")),
    UnreadFormat(
        "Reviewdog JSON",
        _SARIF,
        Signature(keys=("diagnostics source", "diagnostics.location", "message location.range")),
    ),
    UnreadFormat("gosec YAML", _SARIF, Signature(start=r"golang errors:(?s:.*?)\nissues:")),
    UnreadFormat("Gitleaks CSV", _SARIF, Signature(line="RuleID,Commit,File,")),
    UnreadFormat(
        "Dependency-Check CSV", _SARIF, Signature(line='"?Project"?,"?ScanDate"?,"?DependencyName')
    ),
    UnreadFormat("gosec JSON", _SARIF, Signature(keys=("Issues Stats",))),
    UnreadFormat("govulncheck JSON", _SARIF, Signature(keys=("config.scanner_name",))),
    UnreadFormat("Brakeman JSON", _SARIF, Signature(keys=("scan_info warnings",))),
    UnreadFormat("Checkov JSON", _SARIF, Signature(keys=("check_type results",))),
    UnreadFormat("Gitleaks JSON", _SARIF, Signature(keys=("RuleID Secret",))),
    UnreadFormat("detect-secrets", _RUN, Signature(keys=("plugins_used results",))),
    UnreadFormat("TruffleHog JSON", _RUN, Signature(keys=("DetectorName SourceMetadata",))),
    UnreadFormat(
        "Trivy JSON", _SARIF, Signature(keys=("SchemaVersion ArtifactName", "Results.Target"))
    ),
    UnreadFormat(
        "Grype JSON", _SARIF, Signature(keys=("matches descriptor", "matches.vulnerability"))
    ),
    UnreadFormat("OSV-Scanner JSON", _SARIF, Signature(keys=("results.source results.packages",))),
    UnreadFormat("Snyk JSON", _SARIF, Signature(keys=("vulnerabilities ok",))),
    UnreadFormat("Dependency-Check JSON", _SARIF, Signature(keys=("reportSchema scanInfo",))),
    UnreadFormat("ZAP JSON", _SARIF, Signature(keys=("@version site",))),
    UnreadFormat(
        "npm audit JSON",
        _RUN,
        Signature(keys=("auditReportVersion", "advisories metadata.vulnerabilities")),
    ),
    UnreadFormat("pip-audit JSON", _RUN, Signature(keys=("dependencies fixes",))),
    UnreadFormat("cargo audit JSON", _RUN, Signature(keys=("vulnerabilities.found",))),
    UnreadFormat(
        "GitLab security report",
        _SARIF,
        Signature(keys=("vulnerabilities scan", "vulnerabilities.identifiers")),
    ),
    UnreadFormat(
        "GitLab code quality report",
        _SARIF,
        Signature(keys=("description fingerprint location", "check_name location")),
    ),
    UnreadFormat(
        SOLVER,
        _NAME_IT,
        Signature(
            line=r"(?:un)?sat[ \t]*$",
            verdict=r'(?:un)?sat$|unknown(?: \(\w++\))?$|\(error "|\(:reason-unknown ',
            label="a solver",
        ),
    ),
    UnreadFormat(
        SPIN,
        _NAME_IT,
        Signature(
            line=r"State-vector \d[^\n]{0,99}, errors: \d|pan:\d+: ",
            verdict=r"State-vector \d.*, errors: \d|pan:\d++: |spin: .*?\bError: ",
        ),
    ),
    UnreadFormat("CTRF inside a log", _ALONE, Signature(line=r'\{?"reportFormat": ?"CTRF"')),
    UnreadFormat(
        "SARIF inside a log",
        _ALONE,
        Signature(line=r'\{?(?:"version": ?"2.1.0", ?)?"\$schema": ?"[^"]*sarif'),
    ),
)


_BY_START = [row for row in UNREAD if row.signature.start]


def unread_by_start(head: bytes) -> UnreadFormat | None:
    return next((row for row in _BY_START if row.signature.fits_start(head)), None)


# Runners' console summaries. Alone they are only a log, but beside a report they are a second one.
SUMMARIES: Mapping[str, Signature] = {
    "go test": Signature(
        verdict=r"--- (?:FAIL|PASS|SKIP): \S++ \(\d|(?:FAIL|ok)\s++\S++\s++(?:\d++\.\d++s"
        r"|\(cached\)|\[(?:build|setup) failed\])"
    ),
    "cargo-nextest": Signature(verdict=r"Summary \[.*\] \d++(?:/\d++)? tests? run"),
    "pytest": Signature(
        verdict=r"(?:=++ )?(?:\d++ (?:failed|passed|errors?|skipped)\b[\w ,]*?"
        r"|no tests ran) in \d++\.\d++s|(?:FAILED|ERROR) \S+\.py::"
        "|=++ test session starts"
    ),
    "unittest": Signature(verdict=r"Ran \d++ tests? in \d|FAILED \((?:failures|errors)=\d"),
    "Jest or Vitest": Signature(
        verdict=r"(?:Tests:?|Test Suites:|Test Files)\s++\d++ (?:failed|passed|skipped)"
        r"|FAIL\s++\S+\.(?:test|spec)\.\w"
    ),
    "Mocha or Playwright": Signature(
        verdict=r"\d++ failing$|\d++ (?:passing|passed) \(\d|\d++ failed$"
    ),
    "node:test": Signature(verdict=r"\u2139 (?:fail|pass) \d++$|\u2716 failing tests:"),
    "RSpec, Minitest or ExUnit": Signature(
        verdict=r"\d++ (?:examples?|runs?|(?:doc)?tests?"
        r"|specs?), (?:\d++ \w++, )*?\d++ failures?"
    ),
    "Cucumber": Signature(verdict=r"\d++ scenarios? (?:\(\d|passed, \d)"),
    "Maven or Gradle": Signature(
        verdict=r"(?:\[\w++\] )?Tests run: \d++, ++Failures: \d|\d++ tests completed, \d"
    ),
    "PHPUnit": Signature(verdict=r"Tests: \d++, Assertions: \d|OK \(\d++ tests?, \d++ assertion"),
    "dotnet test": Signature(
        verdict=r"(?:Failed|Passed)! ++- Failed:|Test Run (?:Failed|Successful)\.$"
    ),
    "GoogleTest": Signature(verdict=r"\[  (?:FAILED|PASSED)  \] "),
    "prove": Signature(verdict=r"Result: (?:FAIL|PASS|NOTESTS)$|Files=\d++, Tests=\d"),
}
