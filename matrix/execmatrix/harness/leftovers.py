"""Ending what a participant started, also where that left its process group."""

import os
import signal
from contextlib import suppress
from pathlib import Path

MARK = "EXECMATRIX_SECRET"


def end_marked_processes(secret: str) -> None:
    """Kill the processes that inherited this session's secret. Without /proc there are none."""
    mark = f"{MARK}={secret}".encode()
    killed: set[str] = set()
    # A process may fork between our look and our signal, so look until nothing new turns up.
    while found := {pid for pid in _processes() if pid not in killed and _carries(pid, mark)}:
        killed |= found
        for pid in found:
            with suppress(OSError):
                os.kill(int(pid), signal.SIGKILL)


def _processes() -> list[str]:
    return [path.name for path in Path("/proc").glob("[0-9]*")]


def _carries(pid: str, mark: bytes) -> bool:
    try:
        return mark in Path("/proc", pid, "environ").read_bytes()
    except OSError:
        return False
