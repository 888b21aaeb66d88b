"""Ending what a participant started, also where that left its process group."""

import os
import signal
from contextlib import suppress
from pathlib import Path

MARK = "EXECMATRIX_SECRET"


def end_marked_processes(secret: str) -> None:
    """Kill the processes that inherited this session's secret. Without /proc there are none."""
    mark = f"{MARK}={secret}".encode()
    killed: set[int] = set()
    # A process may fork between our look and our signal, so look until nothing new turns up.
    while found := {pid for pid in _processes() - killed if _carries(pid, mark)}:
        killed |= found
        for pid in found:
            with suppress(OSError):
                os.kill(pid, signal.SIGKILL)


def _processes() -> set[int]:
    try:
        return {int(entry.name) for entry in os.scandir("/proc") if entry.name.isdecimal()}
    except OSError:
        return set()


def _carries(pid: int, mark: bytes) -> bool:
    try:
        return mark in Path(f"/proc/{pid}/environ").read_bytes()
    except OSError:
        return False
