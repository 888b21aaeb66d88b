"""SARIF 2.1.0: a record for each result, and one for a run that was clean, empty or broken."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from msgspec.structs import asdict

from execmatrix.contract.records import Record
from execmatrix.formats.base.json_report import (
    InvalidEntry,
    JsonObject,
    JsonReport,
    at,
    shaped,
    text,
)
from execmatrix.formats.base.source import Format, Source, locate
from execmatrix.formats.sarif.references import Descriptor, References
from execmatrix.formats.sarif.run import RUFF_RULES, STATUS_MAP, SarifRun, run_records
from execmatrix.support.text import with_slashes

_ESCAPED_LETTER = re.compile(rb"\\u00[4-7]")
_FINDING = STATUS_MAP.meaning("fail")
_SUPPRESSION_STATUSES = {None, "accepted", "underReview", "rejected"}


class _Message(JsonObject, frozen=True):
    text: Any = None
    id: Any = None
    arguments: Any = None


class _Artifact(JsonObject, frozen=True):
    uri: str | None = None
    uri_base_id: Any = None
    index: Any = None


class _Region(JsonObject, frozen=True):
    start_line: Any = None


class _Place(JsonObject, frozen=True):
    artifact_location: _Artifact | None = None
    region: _Region | None = None


class _Location(JsonObject, frozen=True):
    physical_location: _Place | None = None


class _Suppression(JsonObject, frozen=True):
    kind: str
    status: str | None = None
    # The standard's drafts called it so, and some tools still do.
    state: str | None = None

    @property
    def decision(self) -> str | None:
        return self.status or self.state


class _Result(JsonObject, frozen=True):
    rule_id: str | None = None
    rule: Any = None
    rule_index: Any = None
    kind: str | None = None
    level: str | None = None
    baseline_state: str | None = None
    suppressions: list[_Suppression] | None = None
    message: _Message | str | None = None
    locations: list[_Location] | None = None


class _Log(JsonObject, frozen=True):
    runs: list[Any] | None
    version: Any = None


def read(source: Source) -> Iterator[Record]:
    report = JsonReport(source, "results", "artifacts", "rules", holder="runs")
    log = report.part(report.root, _Log)
    if not report.damage and not str(log.version).startswith("2.1"):
        raise source.damaged(f"is not SARIF 2.1.0: its version is {text(log.version) or 'missing'}")
    for index, value in enumerate(report.values(log.runs)):
        run = shaped(value, SarifRun)
        driver = at(value, "tool", "driver")
        report.name_tool(at(driver, "name"), at(driver, "version") or at(driver, "semanticVersion"))
        history = at(value, "versionControlProvenance")
        report.name_revision(None if at(history, 1) else at(history, 0, "revisionId"))
        results = _ResultReader(source, References(report, value))
        if (entries := at(value, "results")) is not None:
            pointer, before = f"/runs/{index}/results", report.invalid_entries
            yield from report.entries(entries, pointer, _Result, results.read, _are_findings)
            if report.invalid_entries > before:
                results.outcomes.add("unresolved")
        if report.damage:
            continue
        if isinstance(run, InvalidEntry):
            yield report.invalid_entry(run, f"/runs/{index}", f"{source.tool.id or 'sarif'} run")
        else:
            yield from run_records(
                source, run, results.references, results.outcomes, results.left_out
            )
    report.require_whole()
    if not log.runs:
        qualifier = "null" if log.runs is None else "empty"
        yield source.run_record(
            STATUS_MAP.meaning("runs", qualifier), f"the list of runs is {qualifier}"
        )


class _ResultReader:
    """A reader of one run's results, which keeps what the verdict on the run needs."""

    def __init__(self, source: Source, references: References) -> None:
        self.source, self.references = source, references
        self.tool = self.source.tool.id or "sarif"
        self.outcomes: set[str] = set()
        self.left_out: Counter[str] = Counter()

    def read(self, result: _Result, locator: str) -> tuple[Record, ...]:
        rule = result.rule_id or text(at(result.rule, "id")) or self.rule_of(result).id
        kind, meaning = result.kind, _FINDING
        if (kind is not None and kind != "fail") or result.suppressions or result.baseline_state:
            if why := _why_no_check(result):
                self.left_out[why] += 1
                return ()
            meaning = STATUS_MAP.meaning("fail" if kind is None else kind, _qualifier_of(result))
        if rule in RUFF_RULES and self.tool == "ruff" and meaning is _FINDING:
            meaning = STATUS_MAP.meaning("fail", f"ruff's rule {rule}")
        self.outcomes.add(meaning.outcome)
        # No line number in the id: it would change whenever the code above it does.
        name = f"{self.tool} {rule}" if rule else self.tool
        stated = result.message
        if type(stated) is _Message and type(stated.text) is str and stated.arguments is None:
            message: str | None = stated.text
        else:
            message = self.message_of(result)
        path = line = None
        if result.locations and (place := result.locations[0].physical_location):
            line = place.region.start_line if place.region else None
            if artifact := place.artifact_location:
                uri, base = artifact.uri, artifact.uri_base_id
                if not uri:
                    uri, base = self.references.artifact(artifact.index)
                if uri:
                    name = f"{name} {with_slashes(uri)}"
                    path = self.references.path(uri, base if type(base) is str else None)
            if message and type(line) is int:
                message = f"line {line}: {message}"
        record = self.source.record(name, meaning, kind or result.level, locator, None, message)
        locate(record, path, line)
        return (record,)

    def rule_of(self, result: _Result) -> Descriptor:
        return self.references.descriptor("rules", result.rule, result.rule_id, result.rule_index)

    def message_of(self, result: _Result) -> str | None:
        if not isinstance(message := result.message, _Message):
            return message
        return self.references.message(asdict(message), self.rule_of(result))


def _are_findings(data: bytes, results: list[_Result]) -> bool:
    """Whether the text holds nothing that could make one of its results anything else."""
    if b"suppressions" in data or b"baselineState" in data or _ESCAPED_LETTER.search(data):
        return False
    return data.count(b'"kind') == [result.kind for result in results].count("fail")


def _why_no_check(result: _Result) -> str | None:
    if result.baseline_state == "absent":
        return "gone since the baseline"
    if result.kind == "informational" and not _qualifier_of(result):
        return "informational"
    statuses = {suppression.decision for suppression in result.suppressions or ()}
    suppressed = result.kind in (None, "fail") and statuses and statuses <= {None, "accepted"}
    return "suppressed" if suppressed else None


def _qualifier_of(result: _Result) -> str | None:
    if any(s.decision not in _SUPPRESSION_STATUSES for s in result.suppressions or ()):
        return "a suppression with an unknown status"
    return "level error or warning" if result.level in ("error", "warning") else None


FORMAT = Format("sarif", "SARIF 2.1.0", "security", read, STATUS_MAP.words)
