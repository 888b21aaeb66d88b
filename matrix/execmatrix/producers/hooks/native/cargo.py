"""`cargo test`: its text is the report, with Cargo's own lines put in their places."""

import os
import re
import subprocess
from collections import deque
from collections.abc import Callable
from typing import BinaryIO

from . import nextest
from .relay import STDERR, ShimCall

TARGET = re.compile(r" +(?:Running|Doc-tests) ")
TROUBLE = re.compile(r"error: |\s+process didn't exit successfully: ")
START = re.compile(r"running \d+ tests?$")
_NOT_BUILT = ("error: could not compile ", "error: failed to run custom build")
_KNOWN = ("", "test", "t", "nextest", "bench")
_FAILED = ("error: test failed", "error: doctest failed")


class CargoTranscript:
    """Cargo names a target on one stream, and the target's program answers on the other."""

    def __init__(self, file: BinaryIO, announce: Callable[[], None]) -> None:
        """`announce` is called once the file is a report."""
        self._file, self._announce = file, announce
        self._waiting: deque[str] = deque()
        self._is_named = self.is_report = self.has_failed = False
        self.error = ""

    def listen(self, line: str, stream: int) -> None:
        if stream != STDERR:
            while self._waiting and not self._is_named and START.match(line):
                self._write(self._waiting.popleft())
            self._write(line)
        elif TARGET.match(line) or TROUBLE.match(line):
            self._waiting.append(line)

    def flush(self) -> None:
        while self._waiting:
            self._write(self._waiting.popleft())

    def _write(self, line: str) -> None:
        is_start = START.match(line)
        self._is_named = bool(TARGET.match(line) or (self._is_named and not is_start))
        self.has_failed |= line.startswith(_FAILED)
        self.error = self.error or (line.strip() if line.startswith("error: ") else "")
        if not self.is_report and (is_start or line.startswith(_NOT_BUILT)):
            self.is_report = True
            self._announce()
        self._file.write(os.fsencode(line))


def hook(relay: ShimCall) -> None:
    words, place = relay.arguments, 0
    while place < len(words) and words[place].startswith(("-", "+")):
        place += 2 if words[place] in ("--color", "--config", "-C", "-Z") else 1
    command = "".join(words[place : place + 1])
    if command not in _KNOWN and (meant := _alias(relay, command))[:1] in (["test"], ["t"]):
        command, words = "test", [*meant, *words]
    if "--no-run" in words:  # It is only a build.
        return
    if command == "nextest":
        nextest.hook(relay, place + 1)
    elif command == "bench":  # It prints as tests do, so it goes through us to be passed over.
        relay.start("cargo-test")
        relay.withdraw()
        relay.run(words, lambda *_: None)
    elif command in ("test", "t"):
        relay.start("cargo-test")
        if {"--list", "--help", "-h"}.isdisjoint(words):
            _run(relay, words)
        else:
            relay.withdraw()


def _alias(relay: ShimCall, name: str) -> list[str]:
    """The words that the user's configuration gives this name."""
    listing = subprocess.run(
        [relay.real, "--list"], stdin=subprocess.DEVNULL, capture_output=True, check=False
    )
    found = re.search(rf"(?m)^ +{re.escape(name)} +alias: (.*)", os.fsdecode(listing.stdout))
    return found[1].split() if found else []


def _run(relay: ShimCall, words: list[str]) -> None:
    path = relay.file(".txt")
    with path.open("wb", buffering=0) as file:
        transcript = CargoTranscript(file, lambda: relay.report(path, "cargo-test"))
        code = relay.run(relay.arguments, transcript.listen, idle=transcript.flush)
        transcript.flush()
    if code and not transcript.is_report:
        relay.emit("error", word="exit", message=f"{code} {transcript.error}".strip())
    elif transcript.has_failed and "--no-fail-fast" not in words:
        relay.emit("error", word="fail-fast", message="the lack of --no-fail-fast")
