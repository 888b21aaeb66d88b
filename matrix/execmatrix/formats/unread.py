"""Reports in formats that we do not read, and failed downloads. Either may hide a failure."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from execmatrix.support.errors import InputError


class Unread(NamedTuple):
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
    Unread("TRX", "have `dotnet test --logger junit` write JUnit XML", r"TestRun\b"),
    Unread("NUnit", _JUNIT, r"test-(?:run|results)\b"),
    Unread("xUnit.net", _JUNIT, r"assemblies\b|assembly\s[^>]*\btest-framework="),
    Unread("TestNG", "keep the JUnit XML of its `junitreports` folder", r"testng-results\b"),
    Unread("Robot Framework", "have `robot --xunit` write JUnit XML", r"robot\b(?!\s[^>]*\bname=)"),
    Unread("Allure", _JUNIT, r"test-suite\b"),
    Unread("Open Test Reporting", _JUNIT, r"(?:events|execution)\s[^>]*opentest4j"),
    Unread("Catch2 or doctest", _JUNIT, r"(?:Catch|Catch2TestRun|doctest)\b"),
    Unread("Boost.Test", _JUNIT, r"Test(?:Log|Result)\b"),
    Unread("Qt Test", _JUNIT, r"TestCase\b"),
    Unread("CUnit", _JUNIT, r"CUNIT_TEST_RUN_REPORT\b"),
    Unread("CTest", "have `ctest --output-junit` write JUnit XML", r"Site\b[^>]*>\s*<Testing>"),
    Unread("SonarQube test execution", _JUNIT, r"testExecutions\b"),
    Unread("JMeter", _JUNIT, r"testResults\b"),
    Unread("Checkstyle", _SARIF, r"checkstyle\b"),
    Unread("PMD", _SARIF, r"pmd(?:-cpd)?[\s>/]"),
    Unread("SpotBugs", _SARIF, r"BugCollection\b"),
    Unread("Android Lint", _SARIF, r"issues\s[^>]*\bby=.lint"),
    Unread("Cppcheck", _SARIF, r"results\b[^>]*>\s*<(?:cppcheck|errors?)\b"),
    Unread("PHP_CodeSniffer", _JUNIT, r"phpcs\b"),
    Unread("ZAP", _SARIF, r"OWASPZAPReport\b"),
    Unread("Dependency-Check", _SARIF, r"analysis\s[^>]*dependency-check"),
    Unread("Valgrind", _RUN, r"valgrindoutput\b"),
)
# The sign lists keys that the document, its first item or its first line has. A dot leads inside.
JSON = (
    Unread("Jest or Vitest JSON", _JUNIT, "numFailedTests"),
    Unread("Jest or Vitest JSON", _JUNIT, "numTotalTests"),
    Unread("Jest or Vitest JSON", _JUNIT, "testResults success"),
    Unread("Mocha JSON", _JUNIT, "stats.passes stats.failures"),
    Unread("Mocha JSON", _JUNIT, "stats tests failures"),
    Unread("Playwright JSON", _JUNIT, "config suites"),
    Unread("Playwright JSON", _JUNIT, "stats.expected stats.unexpected"),
    Unread("Playwright blob", "merge it with `--reporter junit`", "method params.pathSeparator"),
    Unread("RSpec JSON", _JUNIT, "examples summary.example_count"),
    Unread("RSpec JSON", _JUNIT, "examples summary_line"),
    Unread("RSpec JSON", _JUNIT, "examples.full_description"),
    Unread("Cucumber JSON", _JUNIT, "keyword elements"),
    Unread("Cucumber JSON", _JUNIT, "uri elements"),
    Unread("Cucumber messages", _JUNIT, "meta.protocolVersion"),
    Unread("cargo test JSON", _NEXTEST, "type event test_count"),
    Unread("Allure", _JUNIT, "uuid name status"),
    Unread("Allure", _JUNIT, "historyId status"),
    Unread("pytest-json-report", "have `pytest --junitxml` write JUnit XML", "exitcode summary"),
    Unread("pytest-reportlog", "have `pytest --junitxml` write JUnit XML", "$report_type"),
    Unread("GoogleTest JSON", _JUNIT, "testsuites failures"),
    Unread("Dart test JSON", _JUNIT, "protocolVersion runnerVersion"),
    Unread("Newman JSON", _JUNIT, "collection run.stats"),
    Unread("Ginkgo JSON", _JUNIT, "SuitePath SuiteSucceeded"),
    Unread("Karma JSON", _JUNIT, "browsers summary.failed"),
    Unread("Bazel build events", "give the test.xml files", "id.started started"),
    Unread("ESLint JSON", _SARIF, "filePath messages"),
    Unread("ESLint JSON", _SARIF, "results.filePath results.messages"),
    Unread("Stylelint JSON", _SARIF, "source warnings"),
    Unread("Ruff JSON", _SARIF, "code filename location"),
    Unread("Pylint JSON", _RUN, "message-id symbol"),
    Unread("Pylint JSON", _RUN, "messages statistics.messageTypeCount"),
    Unread("Pyright JSON", _RUN, "generalDiagnostics"),
    Unread("mypy JSON", _JUNIT, "file line severity message hint"),
    Unread("RuboCop JSON", _JUNIT, "metadata.rubocop_version"),
    Unread("golangci-lint JSON", _SARIF, "Issues Report"),
    Unread("ShellCheck or Hadolint JSON", _RUN, "file line level code message"),
    Unread("Semgrep JSON", _SARIF, "results errors paths"),
    Unread("Semgrep JSON", _SARIF, "results.check_id"),
    Unread("Bandit JSON", _SARIF, "results metrics._totals"),
    Unread("Bandit JSON", _SARIF, "results errors generated_at"),
    Unread("Bandit JSON", _SARIF, "results.issue_severity"),
    Unread("gosec JSON", _SARIF, "Issues Stats"),
    Unread("govulncheck JSON", _SARIF, "config.scanner_name"),
    Unread("Brakeman JSON", _SARIF, "scan_info warnings"),
    Unread("Checkov JSON", _SARIF, "check_type results"),
    Unread("Gitleaks JSON", _SARIF, "RuleID Secret"),
    Unread("TruffleHog JSON", _RUN, "DetectorName SourceMetadata"),
    Unread("Trivy JSON", _SARIF, "SchemaVersion ArtifactName"),
    Unread("Trivy JSON", _SARIF, "Results.Target"),
    Unread("Grype JSON", _SARIF, "matches descriptor"),
    Unread("Grype JSON", _SARIF, "matches.vulnerability"),
    Unread("OSV-Scanner JSON", _SARIF, "results.source results.packages"),
    Unread("Snyk JSON", _SARIF, "vulnerabilities ok"),
    Unread("Dependency-Check JSON", _SARIF, "reportSchema scanInfo"),
    Unread("ZAP JSON", _SARIF, "@version site"),
    Unread("npm audit JSON", _RUN, "auditReportVersion"),
    Unread("npm audit JSON", _RUN, "advisories metadata.vulnerabilities"),
    Unread("pip-audit JSON", _RUN, "dependencies fixes"),
    Unread("cargo audit JSON", _RUN, "vulnerabilities.found"),
    Unread("GitLab security report", _SARIF, "vulnerabilities scan"),
    Unread("GitLab security report", _SARIF, "vulnerabilities.identifiers"),
    Unread("GitLab code quality report", _SARIF, "description fingerprint location"),
    Unread("GitLab code quality report", _SARIF, "check_name location"),
)
# The sign is a pattern for a line, anywhere in a log.
LINES = (
    Unread("cargo test", _NEXTEST, r"test result: \S+ \d+ passed;|running \d+ tests?\s+test "),
    Unread("cargo test JSON", _NEXTEST, r'\{ ?"type": ?"(?:suite|test)", ?"(?:event|name)": ?"'),
    Unread("Cucumber messages", _JUNIT, r'\{"test(?:Run|Case|Step)(?:Started|Finished)":'),
    Unread("Jest or Vitest JSON", _JUNIT, r'\{?"num(?:Failed|Total)Test(?:s|Suites)":'),
    Unread("a solver's answer", _NAME_IT, r"(?:un)?sat[ \t]*$"),
    Unread("SPIN", _NAME_IT, r"State-vector \d[^\n]{0,99}, errors: \d|pan:\d+: "),
    Unread("CTRF inside a log", _ALONE, r'\{?"reportFormat": ?"CTRF"'),
    Unread("SARIF inside a log", _ALONE, r'\{?(?:"version": ?"2.1.0", ?)?"\$schema": ?"[^"]*sarif'),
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


def xml_format(from_root: bytes) -> Unread | None:
    return next((row for row in XML if re.match(row.sign.encode(), from_root)), None)


def json_format(root: Any) -> Unread | None:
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
