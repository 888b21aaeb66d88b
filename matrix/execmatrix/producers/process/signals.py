"""Being told to stop, in a form that a waiting thread can watch."""

import os
import select
import signal
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from execmatrix.support.errors import ExecmatrixError

_LONGEST_POLL_SECONDS = 3600


class StopEvent:
    """An event that a signal handler may set, and that can be awaited together with others."""

    def __init__(self) -> None:
        self._watched, self._written = os.pipe()
        for descriptor in (self._watched, self._written):
            # Not at exit: a daemon thread may still be using it then.
            weakref.finalize(self, os.close, descriptor).atexit = False
        self.is_set = False

    def fileno(self) -> int:
        return self._watched

    def set(self) -> None:
        if not self.is_set:
            self.is_set = True
            os.write(self._written, b"!")


def wait_for_any(*flags: StopEvent, until: float) -> None:
    """Return when one of the flags is set, or the monotonic clock reaches `until`."""
    poller = select.poll()
    for flag in flags:
        poller.register(flag, select.POLLIN)
    while (left := until - time.monotonic()) > 0:
        if poller.poll(min(left, _LONGEST_POLL_SECONDS) * 1000):
            return


@contextmanager
def stop_on_signals() -> Iterator[StopEvent]:
    """A flag that SIGINT, SIGTERM and SIGHUP set. Only the main thread can catch them."""
    if not hasattr(os, "killpg"):
        raise ExecmatrixError(
            "checks cannot be supervised on this platform, which has no process groups; "
            "run the tool yourself and give its report and exit code to `execmatrix adapt`"
        )
    # If a standard stream is closed, one of our own pipes would take its number and its data.
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(spare)
    stop = StopEvent()
    wanted: dict[int, Any] = {}
    if threading.current_thread() is threading.main_thread():
        wanted = dict.fromkeys(_stop_signals(), lambda *_: stop.set())
    if signal.getsignal(signal.SIGCHLD) == signal.SIG_IGN:
        # The system would throw exit codes away, and Python would call each of them 0.
        wanted[signal.SIGCHLD] = signal.SIG_DFL
    earlier = {number: signal.signal(number, handler) for number, handler in wanted.items()}
    try:
        yield stop
    finally:
        for number, handler in earlier.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)


def interrupt_on_signals() -> None:
    """Within `stop_on_signals`, for when no tool is left and a write may wait for ever."""
    for number in _stop_signals():
        signal.signal(number, signal.default_int_handler)


def _stop_signals() -> list[int]:
    is_under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    return [signal.SIGINT, signal.SIGTERM, *([] if is_under_nohup else [signal.SIGHUP])]
