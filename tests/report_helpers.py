"""Reading reports in process, for the tests of formats."""

import io
import json

from execmatrix.contract.records import ENCODER
from execmatrix.contract.validate import parse_records
from execmatrix.formats.adapt import problem_record, read_report
from execmatrix.formats.base.source import AdaptOptions
from execmatrix.support.errors import InputError
from helpers import ROOT

RECORDED = {
    path.parent.name: json.loads(path.read_bytes()) | {"folder": path.parent}
    for path in sorted((ROOT / "fixtures/recorded").glob("*/case.json"))
}


def recorded(name):
    """A recorded report's bytes, and the options that it needs."""
    case = RECORDED[name]
    format = case["tool"] if case["format"] == "tool-output" else None
    options = {"format": format, "expect_answer": case.get("expectAnswer")}
    return (case["folder"] / case["file"]).read_bytes(), options


def read(report, **options):
    """The report's records, ending in an unresolved one where it is damaged."""
    stream = io.BytesIO(report.encode() if isinstance(report, str) else report)
    records = []
    try:
        records.extend(read_report(stream, "report", AdaptOptions(**options)))
    except InputError as problem:
        records.append(problem_record(problem, stream, None, AdaptOptions(**options)))
    return records


def valid(records):
    assert parse_records(ENCODER.encode_lines(records), "records") == records
    return records


def reasons(report, **options):
    return [record.reason.code for record in valid(read(report, **options))]


def named(report, **options):
    return [(record.subject.id, record.reason.code) for record in valid(read(report, **options))]


def attempts(report):
    return [(record.outcome, record.configuration.get("attempt")) for record in read(report)]
