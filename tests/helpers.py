"""What tests of every area share."""

import itertools
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from execmatrix.contract.classification import exactly, one_of
from execmatrix.contract.io.writer import write_records
from execmatrix.contract.records import Subject, as_json
from execmatrix.contract.vocabulary import OUTCOME_OF_REASON

ROOT = Path(__file__).parent.parent
EXECMATRIX = [sys.executable, "-m", "execmatrix"]
# As in an activated environment, so that `pytest` and `execmatrix` are this one's.
PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

_ids = itertools.count(1)


def run_execmatrix(*arguments, input="", env=None, **options):
    return subprocess.run(
        [*EXECMATRIX, *map(str, arguments)],
        input=input,
        capture_output=True,
        encoding=None if isinstance(input, bytes) else "utf-8",
        env=os.environ | {"PATH": PATH, "EXECMATRIX_TRACEBACK": "1"} | (env or {}),
        **options,
    )


def make_record(reason="check-passed", subject="unit", *, kind="test", revision=None, **facts):
    """A valid, real record with the outcome that the reason code belongs to."""
    unresolved = OUTCOME_OF_REASON[reason] == "unresolved"
    meaning = one_of(reason=reason) if unresolved else exactly(reason)
    result_id = facts.pop("result_id", f"result-{next(_ids)}")
    return meaning.record(result_id, Subject(subject, kind, revision), **facts)


def make_json(*arguments, **facts):
    return as_json(make_record(*arguments, **facts))


def save_records(path, *records):
    write_records(records, path)
    return path


def json_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]


def outcome_of(record):
    without_status = {"invocation-error/v1": "invocation-error"}
    return record.get("status") or without_status.get(record["schemaVersion"], "unresolved")


def need_tool(name):
    """The tool's path. Without it the test is skipped, which the gate in CI does not accept."""
    return shutil.which(name, path=PATH) or pytest.skip(f"{name} is not installed")
