"""The stop event, and the signal handlers that set it."""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any

from execmatrix.support.files import STOP_SIGNALS

# A signal's handler runs only once the main thread wakes, which not every system makes it do.
_WAKE_SECONDS = 0.2


class StopEvent:
    """An event that can be awaited together with others. A signal handler may set it."""

    def __init__(self) -> None:
        self.is_set = False
        self.waiters: set[SimpleQueue[None]] = set()

    def set(self) -> None:
        self.is_set = True
        for waiter in self.waiters.copy():
            waiter.put(None)


def wait_for_any(*events: StopEvent, until: float) -> None:
    """Return when one of the events is set, or the monotonic clock reaches `until`."""
    waiter = SimpleQueue[None]()
    for event in events:
        event.waiters.add(waiter)
    try:
        while not any(event.is_set for event in events) and (left := until - time.monotonic()) > 0:
            with suppress(Empty):
                waiter.get(timeout=min(left, _WAKE_SECONDS))
    finally:
        for event in events:
            event.waiters.discard(waiter)


@contextmanager
def stop_on_signals() -> Iterator[StopEvent]:
    """An event that SIGINT, SIGTERM and SIGHUP set. Only the main thread can catch them."""
    # If a standard stream is closed, one of our own pipes would take its number and its data.
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(spare)
    stop = StopEvent()
    wanted: dict[int, Any] = {}
    if threading.current_thread() is threading.main_thread():
        wanted = dict.fromkeys(_stop_signals(), lambda *_: stop.set())
    if sys.platform != "win32" and signal.getsignal(signal.SIGCHLD) == signal.SIG_IGN:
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
    # Under nohup, a hang-up is to be ignored.
    heeded = (number for number in STOP_SIGNALS if signal.getsignal(number) != signal.SIG_IGN)
    return list({signal.SIGINT, signal.SIGTERM, *heeded})
