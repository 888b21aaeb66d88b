"""Ending what a participant started, also where that left its process group."""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path

MARK = "EXECMATRIX_SECRET"
_EXEC_SECONDS = 0.25
_ENVIRONMENT_BYTES = 2 << 20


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
    process = Path(f"/proc/{pid}")
    until = time.monotonic() + _EXEC_SECONDS
    try:
        # The environment reads as empty while a process replaces its program.
        while not (environment := _environment(process)) and time.monotonic() < until:
            if not _is_busy(process):
                return mark in _environment(process)
            time.sleep(0.001)
    except OSError:
        return False
    return mark in environment


def _environment(process: Path) -> bytes:
    # In one call, because an exec between two would cut it short.
    with (process / "environ").open("rb", buffering=0) as file:
        return file.read(_ENVIRONMENT_BYTES)


def _is_busy(process: Path) -> bool:
    """Kernel threads and zombies have no program."""
    state = (process / "stat").read_bytes().rpartition(b")")[2].split()[0]
    return state in (b"R", b"D") and (process / "exe").exists()
