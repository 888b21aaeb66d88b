"""The rows of `export`: each entry as a reader sees it who knows nothing of the carried record."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import NamedTuple
from xml.etree import ElementTree

from execfixtures.case import Scenario
from execfixtures.records import outcome_of
from execmatrix.harness.results import Finding
from execmatrix.harness.rows.row import Row, Workspace, differing
from execmatrix.harness.rows.scenarios import (
    distinct_records,
    files_of,
    is_real_pass,
    outcome_cases,
    scenario_row,
)
from execmatrix.protocol.messages import Json

_PLAIN = re.compile(r"[\w./]+::\w+", re.ASCII)


class ExportEntry(NamedTuple):
    """An entry's name, its word, and the outcome that it names beside that word, if any."""

    name: str
    word: str
    outcome: str | None = None


class ExportReading(NamedTuple):
    """An export's entries, and for each total that it states, the value due and the one stated."""

    entries: list[ExportEntry]
    totals: Mapping[str, tuple[object, object]]


def _junit(text: str) -> ExportReading:
    root, entries = ElementTree.fromstring(text), []
    for case in root.iter("testcase"):
        verdicts = [child for child in case if child.tag != "properties"]
        word = " ".join(child.tag for child in verdicts) or "bare"
        named = verdicts[0].get("type", "").removeprefix("execmatrix.") if verdicts else None
        entries.append(ExportEntry(case.get("name", ""), word, named))
    words = Counter(entry.word for entry in entries)
    due = {"failures": words["failure"], "errors": words["error"], "skipped": words["skipped"]}
    totals = {
        f"{key} of {suite.tag}": (str(count), suite.get(key))
        for suite in (root, *root)
        for key, count in (due | {"tests": len(entries)}).items()
    }
    return ExportReading(entries, totals)


def _tap(text: str) -> ExportReading:
    points = re.findall(r"^(ok|not ok) (\d+) - (.*?)(?: ?(?<!\\)# (SKIP|TODO)\b.*)?$", text, re.M)
    entries = [ExportEntry(name, f"{ok} {directive}".strip()) for ok, _, name, directive in points]
    numbers = list(range(1, len(points) + 1)), [int(point[1]) for point in points]
    plan = [str(len(points))], re.findall(r"^1\.\.(\d+)$", text, re.M)
    return ExportReading(entries, {"the plan": plan, "the numbers": numbers})


def _ctrf(text: str) -> ExportReading:
    results = json.loads(text)["results"]
    entries = [
        ExportEntry(test["name"], test["status"], test.get("rawStatus"))
        for test in results["tests"]
    ]
    due = Counter(entry.word for entry in entries) + Counter(tests=len(entries))
    keys = ("tests", "passed", "failed", "skipped", "pending", "other")
    return ExportReading(entries, {key: (due[key], results["summary"][key]) for key in keys})


def _formal_summary(text: str) -> ExportReading:
    summary = json.loads(text)
    entries = [ExportEntry(result["name"], result["status"]) for result in summary["results"]]
    words = {entry.word for entry in entries}
    worst = [word for word in ("failed", "tool-error", "timeout") if word in words]
    status = worst[0] if worst else words.pop() if len(words) == 1 else "unknown"
    totals = {"status": (status, summary["status"]), "ok": (status == "ok", summary["ok"])}
    return ExportReading(entries, totals)


class ExportWords(NamedTuple):
    """An export's independent reader, and its word for each outcome as the manual gives it.

    `pass` is a real one, `expected-failure` one that is not required, and `*` all else.
    """

    read: Callable[[str], ExportReading]
    words: Mapping[str, str]
    shows_pass: Callable[[Json], bool] = is_real_pass


def _has_evidence(found: Json) -> bool:
    return is_real_pass(found) and found["exitCode"] == 0 and found["tool"]["version"] is not None


# fmt: off
EXPORT_WORDS: Mapping[str, ExportWords] = {
    "junit": ExportWords(_junit, {
        "pass": "bare", "fail": "failure", "skip": "skipped", "unsupported": "skipped",
        "expected-failure": "skipped", "*": "error",
    }),
    "tap": ExportWords(_tap, {
        "pass": "ok", "skip": "ok SKIP", "unsupported": "ok SKIP",
        "expected-failure": "not ok TODO", "*": "not ok",
    }),
    "ctrf": ExportWords(_ctrf, {
        "pass": "passed", "skip": "skipped", "unsupported": "skipped",
        "expected-failure": "other", "*": "failed",
    }),
    "formal-summary": ExportWords(_formal_summary, {
        "pass": "ok", "fail": "failed", "skip": "skipped", "unsupported": "skipped",
        "invocation-error": "missing", "*": "unknown",
    }),
    "formal-evidence": ExportWords(_formal_summary, {
        "pass": "ok", "fail": "failed", "skip": "skipped", "unsupported": "skipped",
        "timeout": "timeout", "tool-error": "tool-error", "invocation-error": "missing",
        "*": "unknown",
    }, _has_evidence),
}
# fmt: on


def _word_due(export: ExportWords, found: Json) -> str:
    key = outcome_of(found)
    if found["reason"]["code"] == "expected-failure" and not found["required"]:
        key = "expected-failure"
    elif key == "pass" and not export.shows_pass(found):
        key = "*"
    return export.words.get(key, export.words["*"])


def _export(name: str, space: Workspace, scenario: Scenario) -> Iterator[Finding]:
    export, records = EXPORT_WORDS[name], distinct_records(scenario)
    done = space.execmatrix("export", f"--to={name}", *files_of(scenario, space).inputs)
    entries, totals = export.read(done.require_exit(0).stdout)
    yield from differing("no-dropped-record", "the number of entries", len(records), len(entries))
    for found, entry in zip(records, entries, strict=False):
        subject, outcome = found["subject"]["id"], outcome_of(found)
        about = f"the entry for {outcome} / {found['reason']['code']}, {found['artifactStatus']}"
        yield from differing("no-conversion", about, _word_due(export, found), entry.word)
        if entry.outcome not in (None, outcome, found["artifactStatus"]):
            yield Finding("no-conversion", about, outcome, entry.outcome)
        if _PLAIN.fullmatch(subject):
            yield from differing("no-changed-fact", about, subject, entry.name)
    for about, (due, stated) in totals.items():
        yield from differing("eight-counts", about, due, stated)
    again = space.execmatrix("adapt", "--filtered", "-", stdin=done.stdout.encode()).records()
    space.records += again
    yield from differing("no-changed-fact", "the carried records", records, again)


def export_rows() -> list[Row]:
    return [
        scenario_row(f"export-{name}", partial(_export, name), outcome_cases())
        for name in EXPORT_WORDS
    ]
