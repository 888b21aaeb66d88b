"""The tests of whether a report is this launch's: by its file's time, and by its own."""

import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

SECOND = 10**9
# File times lag by a tick of the kernel's clock; those without a fraction by up to two seconds.
_TICK = SECOND // 50
COARSEST = 2 * SECOND
# The tests may have run in a container or on a device with a clock of its own.
_SKEW_SECONDS = 60
_HEAD_BYTES = 1 << 14
_SUITE_TIME = rb"""<testsuites?\s[^<>]{0,2000}?\btimestamp=["']([^"'<>]{19,40})["']"""

# At the start of Mocha's JSON, and of Jest's or Vitest's.
_RUN_TIME = (
    rb'\s*\{\s*(?:"stats":\s*\{[^{}]*"start":\s*"(?P<text>[^"]{19,40})"'
    rb'|"num\w+":(?:(?!"testResults")(?s:.)){0,4000}?"startTime":\s*(?P<ms>\d{13})\b)'
)


class Launch:
    """The moment before a tool is started."""

    def __init__(self) -> None:
        self._time, self._monotonic = time.time_ns(), time.monotonic_ns()
        self._by_device: dict[int, int] = {}

    def wrote(self, path: Path) -> bool:
        """Whether the file's modification time is not before the launch."""
        try:
            found = path.stat()
        except OSError:
            return False
        modified = found.st_mtime_ns + _TICK + (0 if found.st_mtime_ns % SECOND else COARSEST)
        if modified >= self._time:
            return True
        if found.st_dev not in self._by_device:
            import tempfile  # Slow to import.

            # A file server has a clock of its own, and ours may have been set back since.
            try:
                with tempfile.TemporaryFile(dir=path.resolve().parent) as probe:
                    now = os.fstat(probe.fileno()).st_mtime_ns
            except OSError:
                now = time.time_ns()
            self._by_device[found.st_dev] = now - (time.monotonic_ns() - self._monotonic)
        return modified >= self._by_device[found.st_dev]

    def is_backdated(self, path: Path, *, in_utc: bool = False) -> bool:
        """Whether the run, or all its JUnit suites, began before the launch. Records do not say."""
        with suppress(OSError), path.open("rb") as stream:
            head = stream.read(_HEAD_BYTES)
            if found := re.match(_RUN_TIME, head):
                began = found["ms"] and datetime.fromtimestamp(int(found["ms"]) / 1000, UTC)
                return self.follows([str(began or found["text"].decode(errors="replace"))])
            if self.follows(_suite_times(head), in_utc=in_utc):
                rest = iter(lambda: b"".join(stream.readlines(_HEAD_BYTES << 6)), b"")
                later = [stated for block in rest for stated in _suite_times(block)]
                return not later or self.follows(later, in_utc=in_utc)
        return False

    def follows(self, times: Iterable[str], *, in_utc: bool = False) -> bool:
        """Whether there are times, and each is plainly earlier. A doubtful one accuses nobody."""
        limit = min(self._time / SECOND, time.time()) - (1 if in_utc else _SKEW_SECONDS)
        is_earlier = False
        for text in times:
            try:
                stated = _parsed(text)
            except ValueError:
                return False
            stated = stated.replace(tzinfo=UTC) if in_utc and not stated.tzinfo else stated
            is_coarse = not (stated.minute or stated.second or stated.microsecond or in_utc)
            if not stated.tzinfo or stated.year <= 1970 or is_coarse or stated.timestamp() >= limit:
                return False
            is_earlier = True
        return is_earlier


def _suite_times(text: bytes) -> list[str]:
    return [stated.decode(errors="replace") for stated in re.findall(_SUITE_TIME, text)]


def _parsed(text: str) -> datetime:
    if not text.endswith(" GMT"):
        return datetime.fromisoformat(text)
    from email.utils import parsedate_to_datetime  # Slow to import. Mocha's XML has this form.

    return parsedate_to_datetime(text)
