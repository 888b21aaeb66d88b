"""The registry: every format that we read or write, built in or added by a plugin."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib import import_module
from typing import BinaryIO, NamedTuple

from execmatrix.contract.records import Record
from execmatrix.formats.base.markers import COLOUR
from execmatrix.formats.base.signature import Signature
from execmatrix.formats.base.source import Format
from execmatrix.formats.plugins import load_plugin, plugin_names
from execmatrix.support.errors import ExecmatrixError


class BuiltIn(NamedTuple):
    """A format's line in the registry.

    `module`, below this package, defines FORMAT, or the name after a colon. The signature stands
    here and not there, so that recognising a file imports no reader.
    """

    module: str
    signature: Signature
    has_writer: bool = False


FORMATS: Mapping[str, BuiltIn] = {
    "junit": BuiltIn("junit.reader", Signature(
        root="(?i:testsuite|failsafe-summary)",
        line="<testsuite|<failsafe-summary",
        element=r"(?i:test-?(?:suites?|case)|failsafe-summary)(?![\w.-])",
    ), has_writer=True),
    "tap": BuiltIn("tap.reader", Signature(
        line=r"(?i:K?TAP version \d|1\.\.\d++[ \t]*+(?:#|$|\x1b)|bail out!)"
        rf"|ok(?:{COLOUR})*+(?: [01](?![.\w])| \d++ [-#] | - )|not ok(?: |$|\x1b)",
        verdict=r"(?:\[ *+\d++\.\d++\] ++)?(?:K?TAP version \d|1\.\.\d++\s*+(?:#|$)"
        r"|not ok(?: \d| -|$)|ok \d++ - |Bail out!)",
        label="TAP",
    ), has_writer=True),
    "go-test": BuiltIn("go_test", Signature(
        start=r'\{(?:"Time":"[^"]*+",)?[^\n]{0,190}?"Action"\s*+:\s*+"',
        line=r'\{[^\n]*?"Action"\s*+:\s*+"'
        r'(?:start|run|pause|cont|pass|bench|fail|output|skip|build-output|build-fail)"',
        partial_keys=("Action Package", "Action Test", "Action ImportPath"),
    )),
    "cargo-test": BuiltIn("runners.cargo_test", Signature(
        line=r"test result: \S+ \d+ passed;|running \d+ tests?\s+(?:test |[.iF]+\s|error: test f)"
        r"|error: could not compile `[^`\n]*+` \([^)\n]*?\btest\b",
        verdict=r"test result: (?:ok|FAILED)\. \d|test \S++ \.\.\. (?:ok|FAILED)$"
        r"|running \d++ tests?$",
        label="cargo test",
    )),
    "trx": BuiltIn("dotnet.trx", Signature(root=r"TestRun\b")),
    "nunit": BuiltIn("dotnet.nunit", Signature(
        root=r"test-(?:run|results)\b|test-suite\s[^>]*\b(?:testcasecount|executed)="
    )),
    "xunit-net": BuiltIn("dotnet.xunit", Signature(
        root=r"assemblies\b(?:[^>]*/>|[^>]*>\s*+<(?:assembly|/assemblies)\b)"
        r"|assembly\s[^>]*\btest-framework=",
        element=r"assemblies\b|assembly\s[^>]*\btest-framework=",
    )),
    "testng": BuiltIn("runners.testng", Signature(root=r"testng-results\b")),
    "robot": BuiltIn("runners.robot", Signature(
        root=r"robot\s[^>]*\bgenerat(?:or|ed)=",
        verdict=r"\d++ tests?, \d++ passed, \d++ failed",
        label="Robot Framework",
    )),
    "jest": BuiltIn("runners.jest", Signature(
        keys=("numFailedTests", "numTotalTests", "testResults[].assertionResults"),
        line=r'\{\s*+"num(?:Failed|Total)Test(?:s|Suites)":',
        is_large=True,
    )),
    "mocha": BuiltIn("runners.mocha", Signature(
        keys=("stats{}.passes tests[]", "stats{} tests[] failures[]"),
        line=r'\{\s*+"stats": ?\{\s*+"suites":[^{}]*+\},\s*+"tests":',
        is_large=True,
    )),
    "playwright": BuiltIn("runners.playwright", Signature(
        keys=("config{}.rootDir suites[]", "config{} suites[] errors[]",
              "suites[] stats.expected stats.unexpected"),
        line=r'\{\s*+"config": ?\{\s*+"(?:argv|configFile|rootDir)":'
        r'(?=(?s:.{0,2000}?)"forbidOnly")',
        is_large=True,
    )),
    "rspec": BuiltIn("runners.rspec", Signature(
        keys=("examples[] summary{}.example_count", "examples[] summary_line",
              "examples[].full_description"),
        line=r'\{"version":"[\w.]++","(?:seed":\d++,")?(?:messages|examples)":\[',
        is_large=True,
    )),
    "cucumber": BuiltIn("runners.cucumber", Signature(
        keys=("meta{}.protocolVersion",),
        line=r'\{ ?"(?:test(?:Run|Case|Step)(?:Started|Finished)|gherkinDocument|parseError)": ?\{',
        excerpt=r'\{"test(?:Run|Case|Step)(?:Started|Finished)":',
        is_large=True,
    )),
    "ctrf": BuiltIn("ctrf.reader", Signature(
        keys=("reportFormat", "results{}.tests[]"),
        partial_keys=("results{} tool{} summary{}",),
        is_large=True,
    ), has_writer=True),
    "sarif": BuiltIn("sarif.reader", Signature(
        keys=("runs[].tool{}", "runs[].results[]"),
        accepts=lambda log: "runs" in log and str(log.get("version")).startswith("2.1"),
        partial_keys=("runs[] $schema",),
        excerpt=r'"runs"\s*+:\s*+\[\s*+\]|sarif-(?:schema-)?2\.1\.0',
        is_large=True,
    )),
    "hyperfine": BuiltIn("benchmarks:HYPERFINE", Signature(
        keys=("results[].command mean?",), accepts=lambda report: report == {"results": []}, rank=2
    )),
    "pytest-benchmark": BuiltIn("benchmarks:PYTEST_BENCHMARK", Signature(
        keys=("benchmarks[] machine_info{}", "benchmarks[].stats{}")
    )),
    # A solver's answer does not say who gave it, so these three need --format.
    "z3": BuiltIn("solvers.smt:Z3", Signature(verdict="timeout$")),
    "cvc5": BuiltIn("solvers.smt:CVC5", Signature(verdict="cvc5 (?:interrupted|suffered) ")),
    "spin": BuiltIn("solvers.spin", Signature()),
    "formal-summary": BuiltIn("ae_framework.formal_summary", Signature(
        schemas=("formal-summary",)
    ), has_writer=True),
    "formal-tool-summary": BuiltIn("ae_framework.formal_tool_summary", Signature(
        keys=("ran status timestamp", "present{}.smt", "present{} timestamp"), rank=1
    )),
    "formal-evidence": BuiltIn("ae_framework.formal_evidence", Signature(
        schemas=("formal-runner-output", "model-check-report")
    ), has_writer=True),
    "loop-summary": BuiltIn("ae_framework.loop_summary", Signature(schemas=("loop-run-summary",))),
    "verify-lite": BuiltIn("ae_framework.verify_lite", Signature(
        keys=("steps{} flags{}",), schemas=("verify-lite-run-summary",)
    )),
    "conformance-summary": BuiltIn("ae_framework.conformance_summary", Signature(
        keys=("events schemaErrors invariantViolations", "violatedInvariants[] tool",
              "overall results[] violations[]", "runsAnalyzed statusBreakdown{} inputs"),
        partial_keys=("schemaErrors invariantViolations", "runsAnalyzed statusBreakdown{}"),
    )),
    "security-summary": BuiltIn("ae_framework.security_summary", Signature(
        schemas=("security-finding", "security-review"),
        keys=("audits{} summary{}", "audits{} timestamp"),
        excerpt=r'"schemaVersion"\s*+:\s*+"security-[\w-]*+/',
        rank=1,
    )),
    "benchmark-summary": BuiltIn("ae_framework.benchmark_summary", Signature(
        schemas=("benchmark-report", "bench-compare", "assurance-gate-startup-benchmark",
                 "assurance-gate-cache-comparison"),
        keys=("summary[].hz summary[].meanMs",
              "timestamp results[].category results[].success results[].memory{}"),
        excerpt=r'"schemaVersion"\s*+:\s*+"bench[\w-]*+/',
    )),
}  # fmt: skip
EXPORTS = tuple(name for name, line in FORMATS.items() if line.has_writer)
SIGNATURES: Mapping[str, Signature] = {name: line.signature for name, line in FORMATS.items()}

# Not a format of reports: the contract's own files.
RECORDS = "records"


def added_formats() -> list[str]:
    """The names that plugins add. It is slow. No plugin replaces a built-in format."""
    return [name for name in plugin_names() if name not in FORMATS and name != RECORDS]


def added_signatures() -> dict[str, Signature]:
    """Raises PluginError if any plugin is broken, since its reports would go unnoticed."""
    return {name: load_plugin(name).signature for name in added_formats()}


def is_format(name: str) -> bool:
    return name in FORMATS or name in added_formats()


@cache
def load_format(name: str) -> Format:
    if not is_format(name):
        known = ", ".join([*FORMATS, *added_formats()])
        raise ExecmatrixError(f"unknown format {name!r}; choose from {known}")
    if name not in FORMATS:
        return load_plugin(name)
    module, _, attribute = FORMATS[name].module.partition(":")
    format: Format = getattr(import_module(f"{__package__}.{module}"), attribute or "FORMAT")
    return format._replace(signature=FORMATS[name].signature)


def export(records: Iterable[Record], to: str, stream: BinaryIO) -> Sequence[str]:
    """Write the records in the format `to`, and return what its ordinary readers lose."""
    writer = load_format(to).writer if is_format(to) else None
    if writer is None:
        known = [*EXPORTS, *(name for name in added_formats() if load_plugin(name).writer)]
        raise ExecmatrixError(f"cannot export to {to!r}; choose from {', '.join(known)}")
    writer.write(records, stream)
    return writer.losses
