"""Connecting a tool to our own standard streams."""

import os
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import msgspec

from execmatrix.producers.process import STDERR, STDOUT, Listener
from execmatrix.producers.relay import Relay, write_fully
from execmatrix.support.limits import MIB
from execmatrix.support.text import printable

_STDIN = 0
_BLOCK = MIB // 16


@contextmanager
def echoed(
    relay: Relay, stdout_to: int, label: str | None, shown_key: str | None
) -> Iterator[Listener]:
    """Pass output on: as it is, or by whole lines that get a label or are taken out of JSON."""
    targets = {STDOUT: stdout_to, STDERR: STDERR}
    if label is None and shown_key is None:
        yield lambda stream, data: relay.send(targets[stream], data)
        return
    prefix = b"" if label is None else f"[{printable(label)}] ".encode()
    unfinished = dict.fromkeys(targets, b"")

    def send(stream: int, lines: list[bytes]) -> None:
        if shown_key and stream == STDOUT:
            lines = [shown for line in lines for shown in _shown(line, shown_key)]
        if lines:
            relay.send(targets[stream], b"".join(b"%s%s\n" % (prefix, line) for line in lines))

    def listen(stream: int, data: bytes) -> None:
        lines = (unfinished[stream] + data).split(b"\n")
        unfinished[stream] = lines.pop() if len(lines[-1]) < _BLOCK else b""
        send(stream, lines)

    yield listen
    for stream, line in unfinished.items():
        send(stream, [line] if line else [])


def _shown(line: bytes, key: str) -> list[bytes]:
    """The lines of text that a JSON object holds under this key. Other lines stay as they are."""
    try:
        text: bytes = msgspec.json.decode(line).get(key, "").encode()
    except (ValueError, AttributeError, RecursionError, msgspec.DecodeError):
        return [line]
    return text.splitlines()


class PipedInput:
    """Our standard input, unless it is a terminal. Every attempt gets all of it."""

    def __init__(self, attempts: int) -> None:
        self._is_repeated = attempts > 1
        self._blocks: list[bytes] = []
        self._reading = threading.Lock()

    @contextmanager
    def opened(self) -> Iterator[int]:
        if os.isatty(_STDIN):
            yield subprocess.DEVNULL
        elif not self._is_repeated:
            yield _STDIN
        else:
            theirs, ours = os.pipe()
            threading.Thread(target=self._feed, args=(ours,), daemon=True).start()
            try:
                yield theirs
            finally:
                os.close(theirs)

    def _feed(self, pipe: int) -> None:
        position = 0
        with suppress(OSError):
            while block := self._block_at(position):
                write_fully(pipe, block)
                position += 1
        os.close(pipe)

    def _block_at(self, position: int) -> bytes:
        # An earlier attempt's feeder may hold the lock while it waits for the next block.
        if position == len(self._blocks):
            with self._reading:
                if position == len(self._blocks):
                    self._blocks.append(os.read(_STDIN, _BLOCK))
        return self._blocks[position]
