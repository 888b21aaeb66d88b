"""The report of RSpec's formatter `json`."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from execmatrix.contract.classification import CONTRADICTORY, INCOMPLETE, PASSED
from execmatrix.contract.records import Record
from execmatrix.formats.base import markers as m
from execmatrix.formats.base.json_report import JsonObject, JsonReport, at, number, text
from execmatrix.formats.base.source import Format, Source, locate
from execmatrix.formats.base.status_map import Status, StatusMap
from execmatrix.formats.base.totals import TOTALS, check_totals, count

_EXITED = "an empty status, which `exit` leaves"
_FOCUS = r"Run options:\s++include \{(?::focus ?=> ?|focus: )true\}"

STATUS_MAP = StatusMap(
    Status("passed", "pass", PASSED, {"with an exception": CONTRADICTORY}),
    Status("failed", "fail", m.FAILED),
    Status("pending", "skip", m.SKIPPED),
    Status(_EXITED, "pass", INCOMPLETE),
    Status("errors_outside_of_examples_count", "pass", m.SETUP_BROKE),
    Status("a message that only focused examples ran", "pass", INCOMPLETE),
    TOTALS,
)


class _RspecExample(JsonObject, frozen=True, rename=None):
    full_description: str
    status: str
    file_path: Any = None
    line_number: Any = None
    run_time: Any = None
    pending_message: Any = None
    exception: Any = None


def _read(source: Source) -> Iterator[Record]:
    report = JsonReport(source, "examples")
    root = report.part(report.root, dict)
    report.name_tool("rspec", root.get("version"))
    words: Counter[str] = Counter()

    def example(entry: _RspecExample, locator: str) -> tuple[Record]:
        word, meaning, message = entry.status, PASSED, None
        words[word] += 1
        if word != "passed" or entry.exception:
            meaning = STATUS_MAP.meaning(word or _EXITED, entry.exception and "with an exception")
            message = text(at(entry.exception, "message")) or text(entry.pending_message)
        seconds = number(entry.run_time)
        duration = None if seconds is None else round(seconds * 1000, 6)
        name = entry.full_description
        record = source.record(name, meaning, word or None, locator, duration, message)
        locate(record, entry.file_path, entry.line_number)
        return (record,)

    yield from report.entries(root.get("examples"), "/examples", _RspecExample, example)
    report.require_whole()
    summary = root.get("summary")
    messages = [m.without_colour(text(each) or "") for each in report.values(root.get("messages"))]
    if count(at(summary, "errors_outside_of_examples_count")):
        errors = (each.strip() for each in messages if "rror" in each.lstrip().partition("\n")[0])
        yield source.run_record(
            m.SETUP_BROKE, next(errors, "an error occurred outside of examples")
        )
    elif summary is None:
        yield source.run_record(INCOMPLETE, "the run ended before its summary")
    elif not report.invalid_entries:
        yield from check_totals(source, {
            "failed": (count(at(summary, "failure_count")), words["failed"]),
            "pending": (count(at(summary, "pending_count")), words["pending"]),
            "tests": (count(at(summary, "example_count")), words.total()),
        })  # fmt: skip
    if any(re.match(_FOCUS, each) for each in messages) and not any(
        "All examples were filtered out" in each for each in messages
    ):
        yield source.run_record(INCOMPLETE, "a focused example kept the others from running")


FORMAT = Format("rspec", "RSpec JSON", "test", _read, STATUS_MAP.words)
