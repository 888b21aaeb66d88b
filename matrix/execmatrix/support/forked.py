"""Letting a second core work ahead. multiprocessing takes longer to import than this saves."""

import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, repeat
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

_LENGTH_BYTES = 8


def can_fork() -> bool:
    """A fork copies the locks of other threads, but not the threads that would release them."""
    threads = list(Path("/proc/self/task").glob("*"))
    return sys.platform == "linux" and len(threads) == 1 and len(os.sched_getaffinity(0)) > 1


@contextmanager
def computed_aside(compute: Callable[[], Iterable[Any]]) -> Iterator[Iterator[Any]]:
    """The plain values that `compute` yields in a child process, and then None for ever.

    If the child fails the Nones just come early, so the caller must be able to do without it.
    """
    reading, writing = os.pipe()
    child = None
    with suppress(OSError):
        child = os.fork()
    if child == 0:
        try:
            os.close(reading)
            with os.fdopen(writing, "wb") as pipe:
                for message in map(msgspec.msgpack.encode, compute()):
                    pipe.write(len(message).to_bytes(_LENGTH_BYTES) + message)
                    pipe.flush()
        finally:
            os._exit(0)
    os.close(writing)
    try:
        with os.fdopen(reading, "rb") as pipe:
            yield chain(_received(pipe), repeat(None))
    finally:
        if child:
            with suppress(OSError):
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)


def _received(pipe: BinaryIO) -> Iterator[Any]:
    with suppress(msgspec.DecodeError):
        while length := int.from_bytes(pipe.read(_LENGTH_BYTES)):
            yield msgspec.msgpack.decode(pipe.read(length))
