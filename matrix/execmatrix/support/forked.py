"""A forked worker for the second core. multiprocessing takes longer to import than this saves."""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, repeat
from typing import Any, BinaryIO

_LENGTH_BYTES = 8
_is_allowed = threading.Event()


def allow_forking() -> None:
    """For commands. A library call never forks its caller."""
    _is_allowed.set()


def can_fork() -> bool:
    """A fork copies the locks of other threads, but not the threads that would release them."""
    is_safe = _is_allowed.is_set() and threading.active_count() == 1
    return is_safe and sys.platform == "linux" and len(os.sched_getaffinity(0)) > 1


@contextmanager
def computed_aside(compute: Callable[[], Iterable[Any]]) -> Iterator[Iterator[Any]]:
    """The plain values that `compute` yields in a child process, and then None for ever.

    If the child fails the Nones just come early, so the caller must be able to do without it.
    """
    import msgspec  # Slow to import, and `--version` loads this module.

    reading, writing = os.pipe()
    child = None
    with suppress(OSError):
        if sys.platform != "win32":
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
            yield chain(map(msgspec.msgpack.decode, _received(pipe)), repeat(None))
    finally:
        if child:
            with suppress(OSError):  # With the pipe closed, it ends at its next write.
                os.waitpid(child, 0)


def _received(pipe: BinaryIO) -> Iterator[bytes]:
    while length := int.from_bytes(pipe.read(_LENGTH_BYTES)):
        if len(message := pipe.read(length)) == length:
            yield message
