"""Reports in formats that we do not read, and failed downloads. Either may hide a failure."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from execmatrix.support.errors import InputError


class UnreadFormat(NamedTuple):
    """A format, how to get one that we read, and the sign by which it is known."""

    title: str
    advice: str
    sign: str

    def problem(self, name: str) -> InputError:
        advice = f"{self.advice}, and pass over this file with --ignore"
        return InputError(name, f"is a report that cannot be read ({self.title}); {advice}")


_JUNIT = "have the tool write JUnit XML"
_SARIF = "have the tool write SARIF"
_RUN = "start the tool with `execmatrix run`"
_NEXTEST = "have cargo-nextest write JUnit XML"
_NAME_IT = "turn it into records with `adapt --format`"
_ALONE = "save it without the text before it"

# The sign is a pattern for the text from the root's name on.
XML = (
    UnreadFormat("TRX", "have `dotnet test --logger junit` write JUnit XML", r"TestRun\b"),
    UnreadFormat("NUnit", _JUNIT, r"test-(?:run|results)\b"),
    UnreadFormat("xUnit.net", _JUNIT, r"assemblies\b|assembly\s[^>]*\btest-framework="),
    UnreadFormat("TestNG", "keep the JUnit XML of its `junitreports` folder", r"testng-results\b"),
    UnreadFormat(
        "Robot Framework", "have `robot --xunit` write JUnit XML", r"robot\b(?!\s[^>]*\bname=)"
    ),
    UnreadFormat("Allure", _JUNIT, r"test-suite\b"),
    UnreadFormat("Open Test Reporting", _JUNIT, r"(?:events|execution)\s[^>]*opentest4j"),
    UnreadFormat("Catch2 or doctest", _JUNIT, r"(?:Catch|Catch2TestRun|doctest)\b"),
    UnreadFormat("Boost.Test", _JUNIT, r"Test(?:Log|Result)\b"),
    UnreadFormat("Qt Test", _JUNIT, r"TestCase\b"),
    UnreadFormat("CUnit", _JUNIT, r"CUNIT_TEST_RUN_REPORT\b"),
    UnreadFormat(
        "CTest", "have `ctest --output-junit` write JUnit XML", r"Site\b[^>]*>\s*<Testing>"
    ),
    UnreadFormat("SonarQube test execution", _JUNIT, r"testExecutions\b"),
    UnreadFormat("JMeter", _JUNIT, r"testResults\b"),
    UnreadFormat("Checkstyle", _SARIF, r"checkstyle\b"),
    UnreadFormat("PMD", _SARIF, r"pmd(?:-cpd)?[\s>/]"),
    UnreadFormat("SpotBugs", _SARIF, r"BugCollection\b"),
    UnreadFormat("Android Lint", _SARIF, r"issues\s[^>]*\bby=.lint"),
    UnreadFormat("Cppcheck", _SARIF, r"results\b[^>]*>\s*<(?:cppcheck|errors?)\b"),
    UnreadFormat("PHP_CodeSniffer", _JUNIT, r"phpcs\b"),
    UnreadFormat("ZAP", _SARIF, r"OWASPZAPReport\b"),
    UnreadFormat("Dependency-Check", _SARIF, r"analysis\s[^>]*dependency-check"),
    UnreadFormat("Valgrind", _RUN, r"valgrindoutput\b"),
)
# The sign lists keys that the document, its first item or its first line has. A dot leads inside.
JSON = (
    UnreadFormat("Jest or Vitest JSON", _JUNIT, "numFailedTests"),
    UnreadFormat("Jest or Vitest JSON", _JUNIT, "numTotalTests"),
    UnreadFormat("Jest or Vitest JSON", _JUNIT, "testResults success"),
    UnreadFormat("Mocha JSON", _JUNIT, "stats.passes stats.failures"),
    UnreadFormat("Mocha JSON", _JUNIT, "stats tests failures"),
    UnreadFormat("Playwright JSON", _JUNIT, "config suites"),
    UnreadFormat("Playwright JSON", _JUNIT, "stats.expected stats.unexpected"),
    UnreadFormat(
        "Playwright blob", "merge it with `--reporter junit`", "method params.pathSeparator"
    ),
    UnreadFormat("RSpec JSON", _JUNIT, "examples summary.example_count"),
    UnreadFormat("RSpec JSON", _JUNIT, "examples summary_line"),
    UnreadFormat("RSpec JSON", _JUNIT, "examples.full_description"),
    UnreadFormat("Cucumber JSON", _JUNIT, "keyword elements"),
    UnreadFormat("Cucumber JSON", _JUNIT, "uri elements"),
    UnreadFormat("Cucumber messages", _JUNIT, "meta.protocolVersion"),
    UnreadFormat("cargo test JSON", _NEXTEST, "type event test_count"),
    UnreadFormat("Allure", _JUNIT, "uuid name status"),
    UnreadFormat("Allure", _JUNIT, "historyId status"),
    UnreadFormat(
        "pytest-json-report", "have `pytest --junitxml` write JUnit XML", "exitcode summary"
    ),
    UnreadFormat("pytest-reportlog", "have `pytest --junitxml` write JUnit XML", "$report_type"),
    UnreadFormat("GoogleTest JSON", _JUNIT, "testsuites failures"),
    UnreadFormat("Dart test JSON", _JUNIT, "protocolVersion runnerVersion"),
    UnreadFormat("Newman JSON", _JUNIT, "collection run.stats"),
    UnreadFormat("Ginkgo JSON", _JUNIT, "SuitePath SuiteSucceeded"),
    UnreadFormat("Karma JSON", _JUNIT, "browsers summary.failed"),
    UnreadFormat("Bazel build events", "give the test.xml files", "id.started started"),
    UnreadFormat("ESLint JSON", _SARIF, "filePath messages"),
    UnreadFormat("ESLint JSON", _SARIF, "results.filePath results.messages"),
    UnreadFormat("Stylelint JSON", _SARIF, "source warnings"),
    UnreadFormat("Ruff JSON", _SARIF, "code filename location"),
    UnreadFormat("Pylint JSON", _RUN, "message-id symbol"),
    UnreadFormat("Pylint JSON", _RUN, "messages statistics.messageTypeCount"),
    UnreadFormat("Pyright JSON", _RUN, "generalDiagnostics"),
    UnreadFormat("mypy JSON", _JUNIT, "file line severity message hint"),
    UnreadFormat("RuboCop JSON", _JUNIT, "metadata.rubocop_version"),
    UnreadFormat("golangci-lint JSON", _SARIF, "Issues Report"),
    UnreadFormat("ShellCheck or Hadolint JSON", _RUN, "file line level code message"),
    UnreadFormat("Semgrep JSON", _SARIF, "results errors paths"),
    UnreadFormat("Semgrep JSON", _SARIF, "results.check_id"),
    UnreadFormat("Bandit JSON", _SARIF, "results metrics._totals"),
    UnreadFormat("Bandit JSON", _SARIF, "results errors generated_at"),
    UnreadFormat("Bandit JSON", _SARIF, "results.issue_severity"),
    UnreadFormat("gosec JSON", _SARIF, "Issues Stats"),
    UnreadFormat("govulncheck JSON", _SARIF, "config.scanner_name"),
    UnreadFormat("Brakeman JSON", _SARIF, "scan_info warnings"),
    UnreadFormat("Checkov JSON", _SARIF, "check_type results"),
    UnreadFormat("Gitleaks JSON", _SARIF, "RuleID Secret"),
    UnreadFormat("TruffleHog JSON", _RUN, "DetectorName SourceMetadata"),
    UnreadFormat("Trivy JSON", _SARIF, "SchemaVersion ArtifactName"),
    UnreadFormat("Trivy JSON", _SARIF, "Results.Target"),
    UnreadFormat("Grype JSON", _SARIF, "matches descriptor"),
    UnreadFormat("Grype JSON", _SARIF, "matches.vulnerability"),
    UnreadFormat("OSV-Scanner JSON", _SARIF, "results.source results.packages"),
    UnreadFormat("Snyk JSON", _SARIF, "vulnerabilities ok"),
    UnreadFormat("Dependency-Check JSON", _SARIF, "reportSchema scanInfo"),
    UnreadFormat("ZAP JSON", _SARIF, "@version site"),
    UnreadFormat("npm audit JSON", _RUN, "auditReportVersion"),
    UnreadFormat("npm audit JSON", _RUN, "advisories metadata.vulnerabilities"),
    UnreadFormat("pip-audit JSON", _RUN, "dependencies fixes"),
    UnreadFormat("cargo audit JSON", _RUN, "vulnerabilities.found"),
    UnreadFormat("GitLab security report", _SARIF, "vulnerabilities scan"),
    UnreadFormat("GitLab security report", _SARIF, "vulnerabilities.identifiers"),
    UnreadFormat("GitLab code quality report", _SARIF, "description fingerprint location"),
    UnreadFormat("GitLab code quality report", _SARIF, "check_name location"),
)
# The sign is a pattern for a line, anywhere in a log.
LINES = (
    UnreadFormat(
        "cargo test", _NEXTEST, r"test result: \S+ \d+ passed;|running \d+ tests?\s+test "
    ),
    UnreadFormat(
        "cargo test JSON", _NEXTEST, r'\{ ?"type": ?"(?:suite|test)", ?"(?:event|name)": ?"'
    ),
    UnreadFormat("Cucumber messages", _JUNIT, r'\{"test(?:Run|Case|Step)(?:Started|Finished)":'),
    UnreadFormat("Jest or Vitest JSON", _JUNIT, r'\{?"num(?:Failed|Total)Test(?:s|Suites)":'),
    UnreadFormat("a solver's answer", _NAME_IT, r"(?:un)?sat[ \t]*$"),
    UnreadFormat("SPIN", _NAME_IT, r"State-vector \d[^\n]{0,99}, errors: \d|pan:\d+: "),
    UnreadFormat("CTRF inside a log", _ALONE, r'\{?"reportFormat": ?"CTRF"'),
    UnreadFormat(
        "SARIF inside a log", _ALONE, r'\{?(?:"version": ?"2.1.0", ?)?"\$schema": ?"[^"]*sarif'
    ),
)

_ERROR_PAGE = r"(?i:html|head|body|h1|errors?|errorresponse|fault)[\s>/]"
_ERROR_KEYS = frozenset({"message", "error", "errors", "errormessage", "detail", "msg", "fault"})
_KEYS_BESIDE_AN_ERROR = frozenset(
    """
    code status statuscode errorcode errortype errordescription type title reason details path
    documentationurl requestid traceid timestamp instance ok success data $id innerexception
    typename typekey eventid kind apiversion metadata url
    """.split()  # noqa: SIM905
)


def xml_format(from_root: bytes) -> UnreadFormat | None:
    return next((row for row in XML if re.match(row.sign.encode(), from_root)), None)


def json_format(root: Any) -> UnreadFormat | None:
    return next((row for row in JSON if all(has(root, path) for path in row.sign.split())), None)


def has(value: Any, path: str) -> bool:
    """Whether the keys are there. A dot leads into an object, or a list's first item."""
    for key in path.split("."):
        if isinstance(value, list) and value:
            value = value[0]
        if not isinstance(value, Mapping) or key not in value:
            return False
        value = value[key]
    return True


def is_error_page(from_root: bytes) -> bool:
    return bool(re.match(_ERROR_PAGE.encode(), from_root))


def is_error_body(root: Any) -> bool:
    """Whether a document states an error, and nothing that a server's answer would not."""
    if not isinstance(root, dict):
        return False
    stated = {re.sub("[-_]", "", key.lower()) for key, value in root.items() if value}
    is_error = bool(stated & _ERROR_KEYS) or {"title", "status"} <= stated
    return is_error and stated <= _ERROR_KEYS | _KEYS_BESIDE_AN_ERROR
