"""Wherever a write falls short, what it leaves never reads as a whole, shorter run."""

import errno
import os

import pytest

from execmatrix.contract.io.writer import stream_records
from execmatrix.contract.records import ENCODER
from execmatrix.contract.validate import validate
from helpers import make_record

RECORDS = [make_record() for _ in range(5)]


@pytest.mark.parametrize("beyond", range(-3, 3))
def test_a_disk_that_fills_near_the_end_of_a_record(tmp_path, monkeypatch, beyond):
    room, write = len(ENCODER.encode_lines(RECORDS[:2])) + beyond, os.write

    def write_what_fits(descriptor, data):
        if not (left := room - os.fstat(descriptor).st_size):
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(descriptor, data[:left])

    path = tmp_path / "out"
    with path.open("wb") as stream, monkeypatch.context() as patched:
        patched.setattr(os, "write", write_what_fits)
        with pytest.raises(OSError, match="No space"):
            stream_records(RECORDS, stream)
    assert [violation.found for violation in validate(path)] == ["the record is cut off"]
    assert path.stat().st_size == (room - 2 if beyond in (-1, 0) else room)
