"""`cargo test`: its text is the report, with Cargo's own lines put in their places."""

import os
import re
from collections import deque
from typing import BinaryIO

from . import nextest
from .relay import STDERR, ShimCall

_TARGET = re.compile(r" +(?:Running|Doc-tests) ")
_TROUBLE = re.compile(r"error: |\s+process didn't exit successfully: ")
_START = re.compile(r"running \d+ tests?$")
_NOT_BUILT = ("error: could not compile ", "error: failed to run custom build")
_FAILED = ("error: test failed", "error: doctest failed")


class _Transcript:
    """Cargo names a target on one stream, and the target's program answers on the other."""

    def __init__(self, relay: ShimCall, file: BinaryIO) -> None:
        self._relay, self._file = relay, file
        self._waiting: deque[str] = deque()
        self._is_named = self.is_report = self.has_failed = False
        self.error = ""

    def listen(self, line: str, stream: int) -> None:
        if stream != STDERR:
            while self._waiting and not self._is_named and _START.match(line):
                self._write(self._waiting.popleft())
            self._write(line)
        elif _TARGET.match(line) or _TROUBLE.match(line):
            self._waiting.append(line)

    def flush(self) -> None:
        while self._waiting:
            self._write(self._waiting.popleft())

    def _write(self, line: str) -> None:
        is_start = _START.match(line)
        self._is_named = bool(_TARGET.match(line) or (self._is_named and not is_start))
        self.has_failed |= line.startswith(_FAILED)
        self.error = self.error or (line.strip() if line.startswith("error: ") else "")
        if not self.is_report and (is_start or line.startswith(_NOT_BUILT)):
            self.is_report = True
            self._relay.report(self._relay.file(".txt"), "cargo-test")
        self._file.write(os.fsencode(line))


def hook(relay: ShimCall) -> None:
    words, place = relay.arguments, 0
    while place < len(words) and words[place].startswith(("-", "+")):
        place += 2 if words[place] in ("--color", "--config", "-C", "-Z") else 1
    command = "".join(words[place : place + 1])
    if "--no-run" in words:  # It is only a build.
        return
    if command == "nextest":
        nextest.hook(relay, place + 1)
    elif command in ("test", "t"):
        relay.start("cargo-test")
        if {"--list", "--help", "-h"}.isdisjoint(words):
            _run(relay)
        else:
            relay.withdraw()


def _run(relay: ShimCall) -> None:
    with relay.file(".txt").open("wb", buffering=0) as file:
        transcript = _Transcript(relay, file)
        code = relay.run(relay.arguments, transcript.listen, idle=transcript.flush)
        transcript.flush()
    if code and not transcript.is_report:
        relay.emit("error", word="exit", message=f"{code} {transcript.error}".strip())
    elif transcript.has_failed and "--no-fail-fast" not in relay.arguments:
        relay.emit("error", word="fail-fast", message="the lack of --no-fail-fast")
