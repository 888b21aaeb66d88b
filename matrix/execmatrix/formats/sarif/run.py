"""SARIF's status table, and what a run says of itself: whether the tool worked and saw anything."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from msgspec import to_builtins

from execmatrix.contract.classification import (
    CONTRADICTORY,
    INCOMPLETE,
    NO_CHECKS,
    PASSED,
    UNKNOWN_WORD,
    Classification,
    exactly,
    one_of,
)
from execmatrix.contract.records import Record
from execmatrix.contract.spelling import TIME, parse_time
from execmatrix.contract.vocabulary import BEFORE_LAUNCH
from execmatrix.formats.base.json_report import JsonObject, at, number, text
from execmatrix.formats.base.json_stream import ArrayRanges
from execmatrix.formats.base.markers import BROKE, SKIPPED
from execmatrix.formats.base.source import Source
from execmatrix.formats.base.status_map import Status, StatusMap
from execmatrix.formats.sarif.references import References, names_a_listed_descriptor

_UNDECIDED = one_of("pass", "fail", reason="inconclusive")
# ruff lists a file that it could not parse, or read, among its findings.
RUFF_RULES = ("invalid-syntax", "E902")
# Only a result of the kind `fail` may have a level, so one that has says two things.
_LEVEL = {"level error or warning": CONTRADICTORY}

STATUS_MAP = StatusMap(
    Status("fail", "fail", exactly("findings-reported"), {
        "a suppression with an unknown status": UNKNOWN_WORD,
        **{f"ruff's rule {rule}": BROKE for rule in RUFF_RULES},
    }),
    Status("pass", "pass", PASSED, _LEVEL),
    Status("notApplicable", "pass", SKIPPED, _LEVEL),
    Status("informational", "pass", None, _LEVEL),
    Status("open", "pass", _UNDECIDED),
    Status("review", "pass", _UNDECIDED),
    Status("executionSuccessful", "pass", None, {
        "false": BROKE,
        "absent": INCOMPLETE,
        "true, with exitSignalName": CONTRADICTORY,
        "with processStartFailureMessage": exactly("spawn-failed"),
    }),
    Status("notification", "pass", None, {
        "error": BROKE,
        "warning, and no finding": INCOMPLETE,
        "no level, and its descriptor is missing": INCOMPLETE,
        "semgrep's Syntax error": BROKE,
        "ESLint's File ignored": SKIPPED,
    }),
    Status("results", "pass", None, {
        "none but passed, informational, suppressed or gone": PASSED,
        "none, and Bandit or ESLint lists no file": NO_CHECKS,
        "null or absent": INCOMPLETE,
        "kept in another file": INCOMPLETE,
    }),
    Status("invocations", "pass", None, {"kept in another file": INCOMPLETE}),
    Status("runs", "pass", None, {"empty": NO_CHECKS, "null": INCOMPLETE}),
)  # fmt: skip


MAY_BE_UNSCANNED = "the report may not show whether anything was scanned"
_WARNING = "warning, and no finding"
_IGNORED = "ESLint's File ignored"
_LOST = "no level, and its descriptor is missing"


class _ComponentReference(JsonObject, frozen=True):
    name: str | None = None
    index: int | None = None
    guid: str | None = None


class _Reference(JsonObject, frozen=True):
    id: str | None = None
    index: int | None = None
    guid: str | None = None
    tool_component: _ComponentReference | None = None


class _Configuration(JsonObject, frozen=True):
    level: str | None = None


class _Descriptor(JsonObject, frozen=True):
    id: str | None = None
    default_configuration: _Configuration = _Configuration()


class _Override(JsonObject, frozen=True):
    descriptor: _Reference
    configuration: _Configuration


class _Notification(JsonObject, frozen=True):
    level: str | None = None
    descriptor: _Reference | None = None
    message: Any = None
    locations: Any = None


class _Invocation(JsonObject, frozen=True):
    execution_successful: bool | None = None
    tool_execution_notifications: list[_Notification] | None = None
    tool_configuration_notifications: list[_Notification] | None = None
    notification_configuration_overrides: list[_Override] | None = None
    process_start_failure_message: str | None = None
    exit_signal_name: str | None = None
    exit_code: Any = None
    start_time_utc: Any = None
    end_time_utc: Any = None


class _Component(JsonObject, frozen=True):
    notifications: list[_Descriptor] | None = None


class _ToolDriver(_Component, frozen=True, kw_only=True):
    name: str


class _Tool(JsonObject, frozen=True):
    driver: _ToolDriver
    extensions: list[_Component] | None = None


class SarifRun(JsonObject, frozen=True):
    tool: _Tool
    invocations: list[_Invocation] | None = None
    conversion: dict[str, Any] | None = None
    results: Any = None
    artifacts: Any = None
    properties: dict[str, Any] | None = None
    external_property_file_references: dict[str, Any] | None = None


def run_records(
    source: Source,
    run: SarifRun,
    references: References,
    outcomes: set[str],
    left_out: Counter[str],
) -> Iterator[Record]:
    """`outcomes` are those of the run's results; `left_out` counts the results that had none."""
    troubles: dict[Classification, list[str]] = defaultdict(list)
    ignored = set()
    for invocation in run.invocations or ():
        for qualifier, uri, message in _notices(run.tool.driver, invocation, references):
            meaning = STATUS_MAP.meaning("notification", qualifier)
            if qualifier == _IGNORED:
                ignored.add(uri)
                yield source.record(f"{source.tool.id} {uri}", meaning, message=message)
            elif qualifier != _WARNING or "fail" not in outcomes:
                troubles[meaning].append(f"{uri}: {message}" if uri else message)
        if ending := _ending(invocation):
            cause = invocation.process_start_failure_message or f"executionSuccessful is {ending}"
            troubles[STATUS_MAP.meaning("executionSuccessful", ending)].append(cause)
    if any(meaning.outcome != "unresolved" for meaning in troubles):
        troubles.pop(STATUS_MAP.meaning("notification", _WARNING), None)  # The cause is named.
    if at(run.conversion, "invocation", "executionSuccessful") is False:
        troubles[STATUS_MAP.meaning("executionSuccessful", "false")].append(
            "the converter that wrote this run did not succeed"
        )
    if at(run.external_property_file_references, "invocations"):
        troubles[STATUS_MAP.meaning("invocations", "kept in another file")].append(
            "how the run went is kept in another file, which is never opened"
        )
    if at(run.external_property_file_references, "results"):
        troubles[STATUS_MAP.meaning("results", "kept in another file")].append(
            "some results are kept in another file, which is never opened"
        )
    elif run.results is None and not troubles:
        troubles[STATUS_MAP.meaning("results", "null or absent")].append(
            "the run has no list of results, so the tool never began to analyse"
        )
    for meaning, messages in troubles.items():
        more = f" (and {len(messages) - 1:,} more)" if len(messages) > 1 else ""
        yield source.run_record(meaning, messages[0] + more, **_process_facts(run, meaning))
    if troubles or outcomes - {"pass"}:
        return
    if outcomes or left_out or _saw_a_file(run, len(ignored)):
        meaning = STATUS_MAP.meaning(
            "results", "none but passed, informational, suppressed or gone"
        )
        totals = at(run.properties, "metrics", "_totals")
        for counter in ("nosec", "skipped_tests"):  # Bandit only counts what is suppressed.
            left_out["suppressed"] += int(number(at(totals, counter)) or 0)
        notes = [f"results left out as {why}: {count}" for why, count in left_out.items() if count]
        facts = _process_facts(run, meaning)
        yield source.run_record(meaning, "", limitations=(MAY_BE_UNSCANNED, *notes), **facts)
    elif not ignored:
        meaning = STATUS_MAP.meaning("results", "none, and Bandit or ESLint lists no file")
        yield source.run_record(meaning, "no file was scanned", **_process_facts(run, meaning))


def _ending(invocation: _Invocation) -> str | None:
    if invocation.process_start_failure_message:
        return "with processStartFailureMessage"
    if invocation.execution_successful:
        return "true, with exitSignalName" if invocation.exit_signal_name else None
    return "absent" if invocation.execution_successful is None else "false"


def _notices(
    driver: _ToolDriver, invocation: _Invocation, references: References
) -> Iterator[tuple[str, str | None, str]]:
    """The qualifier, file and message of each notification that is more than a remark."""
    overrides = {
        references.descriptor("notifications", to_builtins(each.descriptor)).key: level
        for each in invocation.notification_configuration_overrides or ()
        if (level := each.configuration.level)
    }
    for notice in (
        *(invocation.tool_execution_notifications or ()),
        *(invocation.tool_configuration_notifications or ()),
    ):
        reference = to_builtins(notice.descriptor)
        descriptor = references.descriptor("notifications", reference)
        is_named = descriptor.id or descriptor.position is not None
        level = notice.level or (is_named and overrides.get(descriptor.key)) or descriptor.level
        if level in ("note", "none"):
            continue
        is_lost = not level and descriptor.position is None and names_a_listed_descriptor(reference)
        level = level or "warning"
        message = references.message(notice.message, descriptor)
        message = message or f"a notification of the level {level}"
        qualifier = _LOST if is_lost else _WARNING if level == "warning" else level
        if qualifier == _WARNING and driver.name.lower().startswith("semgrep"):
            qualifier = "semgrep's Syntax error" if descriptor.id == "Syntax error" else qualifier
        elif (
            qualifier == _WARNING
            and descriptor.id == "ESL0999"
            and message.startswith("File ignored")
        ):
            qualifier = _IGNORED
        file = at(notice.locations, 0, "physicalLocation", "artifactLocation")
        yield qualifier, text(at(file, "uri")) or references.artifact(at(file, "index"))[0], message


def _saw_a_file(run: SarifRun, ignored: int) -> bool:
    """False only by a tool's own marker: most write the same for no file and a clean one."""
    tool, metrics = run.tool.driver.name.lower(), at(run.properties, "metrics")
    if tool == "bandit" and isinstance(metrics, dict):
        return bool(metrics.keys() - {"_totals"} or at(metrics, "_totals", "loc"))
    if tool == "eslint" or ignored:
        files = run.artifacts if isinstance(run.artifacts, list) else []
        return len(files) > ignored or (isinstance(files, ArrayRanges) and bool(files))
    return True


def _process_facts(run: SarifRun, meaning: Classification) -> dict[str, Any]:
    if len(run.invocations or ()) != 1 or not run.invocations or meaning.stage in BEFORE_LAUNCH:
        return {}
    (invocation,) = run.invocations
    stated = {"started_at": invocation.start_time_utc, "completed_at": invocation.end_time_utc}
    times = {
        field: time
        for field, time in stated.items()
        if isinstance(time, str) and TIME.fullmatch(time) and "1971" < time < "9999"
    }
    instants = list(map(parse_time, times.values()))
    code = invocation.exit_code
    facts = {"exit_code": code} if type(code) is int and abs(code) < 2**32 else {}
    return facts | times if instants == sorted(instants) else facts
