"""SARIF 2.1.0: a record for each result, and one for a run that was clean, empty or broken."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from execmatrix.contract.records import Record
from execmatrix.formats.json_report import JsonReport, Misshapen, Shape, at, shaped, text
from execmatrix.formats.sarif_run import Run, run_records
from execmatrix.formats.sarif_words import GLOSSARY, RUFF_RULES
from execmatrix.formats.source import Format, Source

_ESCAPED_LETTER = re.compile(rb"\\u00[4-7]")
_FINDING = GLOSSARY.meaning("fail")
_SUPPRESSION_STATUSES = {None, "accepted", "underReview", "rejected"}


class _Message(Shape, frozen=True):
    text: Any = None


class _Artifact(Shape, frozen=True):
    uri: str | None = None


class _Region(Shape, frozen=True):
    start_line: Any = None


class _Place(Shape, frozen=True):
    artifact_location: _Artifact | None = None
    region: _Region | None = None


class _Location(Shape, frozen=True):
    physical_location: _Place | None = None


class _Suppression(Shape, frozen=True):
    kind: str
    status: str | None = None
    # The standard's drafts called it so, and some tools still do.
    state: str | None = None

    @property
    def decision(self) -> str | None:
        return self.status or self.state


class _Result(Shape, frozen=True):
    rule_id: str | None = None
    rule: Any = None
    rule_index: Any = None
    kind: str | None = None
    level: str | None = None
    baseline_state: str | None = None
    suppressions: list[_Suppression] | None = None
    message: _Message | str | None = None
    locations: list[_Location] | None = None


class _Log(Shape, frozen=True):
    runs: list[Any] | None
    version: Any = None


def read(source: Source) -> Iterator[Record]:
    report = JsonReport(source, "results", "artifacts", "rules", holder="runs")
    log = report.part(report.root, _Log)
    if not report.damage and not str(log.version).startswith("2.1"):
        raise source.damaged(f"is not SARIF 2.1.0: its version is {text(log.version) or 'missing'}")
    for index, value in enumerate(report.values(log.runs)):
        run = shaped(value, Run)
        driver = at(value, "tool", "driver")
        report.name_tool(at(driver, "name"), at(driver, "version") or at(driver, "semanticVersion"))
        history = at(value, "versionControlProvenance")
        report.name_revision(None if at(history, 1) else at(history, 0, "revisionId"))
        results = _Results(report, at(driver, "rules"))
        if (entries := at(value, "results")) is not None:
            pointer, before = f"/runs/{index}/results", report.misshapen_entries
            yield from report.entries(entries, pointer, _Result, results.read, _are_findings)
            if report.misshapen_entries > before:
                results.outcomes.add("unresolved")
        if report.damage:
            continue
        if isinstance(run, Misshapen):
            yield report.misshapen(run, f"/runs/{index}", f"{source.tool.id or 'sarif'} run")
        else:
            yield from run_records(source, run, results.outcomes, results.left_out)
    report.require_whole()
    if not log.runs:
        sign = "null" if log.runs is None else "empty"
        yield source.run_record(GLOSSARY.meaning("runs", sign), f"the list of runs is {sign}")


class _Results:
    """Reads one run's results, and keeps what the verdict on the run needs to know of them."""

    def __init__(self, report: JsonReport, rules: Any) -> None:
        self.report, self.source = report, report.source
        self.rules = rules
        self.tool = self.source.tool.id or "sarif"
        self.outcomes: set[str] = set()
        self.left_out: Counter[str] = Counter()

    def read(self, result: _Result, locator: str) -> tuple[Record, ...]:
        rule, kind, meaning = result.rule_id or self.rule_of(result), result.kind, _FINDING
        if (kind is not None and kind != "fail") or result.suppressions or result.baseline_state:
            if why := _why_no_check(result):
                self.left_out[why] += 1
                return ()
            meaning = GLOSSARY.meaning("fail" if kind is None else kind, _sign_of(result))
        if rule in RUFF_RULES and self.tool == "ruff" and meaning is _FINDING:
            meaning = GLOSSARY.meaning("fail", f"ruff's rule {rule}")
        self.outcomes.add(meaning.outcome)
        # No line number in the id: it would change whenever the code above it does.
        name = f"{self.tool} {rule}" if rule else self.tool
        message = result.message.text if type(result.message) is _Message else result.message
        if type(message) is not str:
            message = None
        if result.locations and (place := result.locations[0].physical_location):
            if place.artifact_location and (uri := place.artifact_location.uri):
                name = f"{name} {uri}"
            if message and place.region and type(line := place.region.start_line) is int:
                message = f"line {line}: {message}"
        return (self.source.record(name, meaning, kind or result.level, locator, None, message),)

    def rule_of(self, result: _Result) -> str | None:
        index = result.rule_index if result.rule is None else at(result.rule, "index")
        listed = type(index) is int and index >= 0 and at(result.rule, "toolComponent") is None
        return text(at(result.rule, "id") or (at(self.rule_ids, index) if listed else None))

    @cached_property
    def rule_ids(self) -> list[Any]:
        return [at(rule, "id") for rule in self.report.values(self.rules)]


def _are_findings(data: bytes, results: list[_Result]) -> bool:
    """Whether the text holds nothing that could make one of its results anything else."""
    if b"suppressions" in data or b"baselineState" in data or _ESCAPED_LETTER.search(data):
        return False
    return data.count(b'"kind') == [result.kind for result in results].count("fail")


def _why_no_check(result: _Result) -> str | None:
    if result.baseline_state == "absent":
        return "gone since the baseline"
    if result.kind == "informational" and not _sign_of(result):
        return "informational"
    statuses = {suppression.decision for suppression in result.suppressions or ()}
    suppressed = result.kind in (None, "fail") and statuses and statuses <= {None, "accepted"}
    return "suppressed" if suppressed else None


def _sign_of(result: _Result) -> str | None:
    if any(s.decision not in _SUPPRESSION_STATUSES for s in result.suppressions or ()):
        return "a suppression with an unknown status"
    return "level error or warning" if result.level in ("error", "warning") else None


FORMAT = Format("sarif", "SARIF 2.1.0", "security", read, GLOSSARY.words)
