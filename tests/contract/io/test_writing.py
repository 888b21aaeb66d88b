import os
import resource
import stat
import subprocess
import sys
import threading

import pytest

from execmatrix.contract.io.writer import stream_records, write_records
from execmatrix.contract.records import ENCODER
from execmatrix.contract.validate import parse_records, validate
from execmatrix.support.errors import ExecmatrixError
from helpers import make_record

RECORDS = [make_record(subject="x" * (number % 300 + 1)) for number in range(3000)]


def test_a_pipe_is_only_ever_left_inside_a_record(monkeypatch):
    reading, writing = os.pipe()
    received, pieces, write = [], [], os.write
    with open(reading, "rb") as source:  # noqa: PTH123
        reader = threading.Thread(target=lambda: received.append(source.read()))
        reader.start()
        monkeypatch.setattr(
            os, "write", lambda fd, data: pieces.append(bytes(data)) or write(fd, data)
        )
        with open(writing, "wb") as sink:  # noqa: PTH123
            stream_records(RECORDS, sink)
        reader.join()
    assert parse_records(received[0], "pipe") == RECORDS
    assert max(map(len, pieces)) <= 4096
    assert not any(piece.endswith(b"\n") for piece in pieces[:-1])
    assert not any(piece.startswith(b"\n") for piece in pieces)


def failing_after(count):
    yield from RECORDS[:count]
    raise KeyboardInterrupt


def test_an_interrupted_stream_reads_as_cut_off(tmp_path):
    with (tmp_path / "out").open("wb") as stream, pytest.raises(KeyboardInterrupt):
        stream_records(failing_after(1000), stream)
    assert [v.found for v in validate(tmp_path / "out")] == ["the record is cut off"]


@pytest.mark.parametrize("short", [0, 1])
def test_a_disk_that_fills_between_two_records_leaves_a_cut_off_file(tmp_path, short):
    write_records(RECORDS, tmp_path / "in")
    size = len(ENCODER.encode_lines(RECORDS[:7])) - short
    with (tmp_path / "out").open("wb") as out:
        done = subprocess.run(
            [sys.executable, "-B", "-m", "execmatrix", "adapt", tmp_path / "in"],
            stdout=out,
            stderr=subprocess.PIPE,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        )
    assert (done.returncode, b"Traceback" in done.stderr) == (2, False)
    assert [(v.line, v.found) for v in validate(tmp_path / "out")] == [(7, "the record is cut off")]


def test_an_interrupted_write_keeps_the_earlier_file(tmp_path):
    path = tmp_path / "new" / "out.jsonl"
    write_records(RECORDS[:1], path)
    with pytest.raises(KeyboardInterrupt):
        write_records(failing_after(1000), path)
    assert parse_records(path.read_bytes(), "out") == RECORDS[:1]
    assert list(path.parent.iterdir()) == [path]


def test_a_device_is_written_to_and_not_replaced():
    with pytest.raises(ExecmatrixError, match="/dev/full: cannot be written: No space"):
        write_records(RECORDS, "/dev/full")
    assert stat.S_ISCHR(os.stat("/dev/full").st_mode)  # noqa: PTH116
