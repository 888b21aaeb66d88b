"""These tests run on Windows alone. `nox -s windows` runs them under Wine."""

import sys
from pathlib import Path

import pytest

from helpers import json_lines

collect_ignore_glob = [] if sys.platform == "win32" else ["test_*.py"]


@pytest.fixture
def write(tmp_path):
    def save(name, text, encoding="utf-8"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding)
        return tmp_path / name

    return save


@pytest.fixture
def run(cli, tmp_path):
    """`execmatrix run`, and the records that it wrote."""

    def records_of(*arguments, **options):
        done = cli("run", "-o", "results.jsonl", *arguments, input=b"", **options)
        assert done.returncode in (0, 1), done.stderr
        return done, json_lines(Path(tmp_path, "results.jsonl").read_text("utf-8"))

    return records_of
