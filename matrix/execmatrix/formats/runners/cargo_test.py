"""The text that `cargo test` prints, with or without Cargo's own standard error."""

import re
from collections import Counter
from collections.abc import Iterator

from execmatrix.contract.classification import INCOMPLETE, PASSED, Classification
from execmatrix.contract.records import Record
from execmatrix.formats.base import markers as m
from execmatrix.formats.base.lines import line_blocks
from execmatrix.formats.base.pending import PendingEntries, PendingEntry
from execmatrix.formats.base.source import MAX_RAW_MESSAGE_LENGTH, Format, Source, locate
from execmatrix.formats.base.status_map import Markers, Status, StatusMap
from execmatrix.formats.base.stray_text import StrayLines
from execmatrix.formats.base.totals import NO_SUCCESS, TOTALS, check_success, check_totals
from execmatrix.support.errors import InputError
from execmatrix.support.text import with_slashes

_TARGET = re.compile(r" *+(?:Running .*[/\\]([\w.]+)-[0-9a-f]{16}(?:\.\w++)?\)?|Doc-tests \S++)$")
_START = re.compile(r"running (\d{1,9}) tests?$")
_VERDICT = re.compile(r"(ok|FAILED|ignored|bench)(?:$|[,:] ++(.*)| \((time limit.*)\)| <(.*)s>$)")
_RESULT = re.compile(
    r"test result: (ok|FAILED)\. (\d{1,9}) passed; (\d{1,9}) failed; (\d{1,9}) ignored; "
    r"(\d{1,9}) measured"
)
_MODES = (" - should panic", " - compile fail", " - compile")
_DOCTEST = re.compile(r"(.+?) - .*\(line (\d{1,9})\)$")
_MAX_MESSAGES = 2000
_EXITED = r"\s*+process didn't exit successfully: .*\("
_ENDINGS = Markers(
    ("a crash signal", rf"{_EXITED}signal: \d++, {m.CRASH_SIGNAL}", m.CRASHED),
    ("another signal", rf"{_EXITED}signal: \d", m.TERMINATED),
    ("an exit status other than 101", rf"{_EXITED}exit (?:status|code): (?!101\))", m.BROKE),
)
_NO_END = "a test or program with no result"

STATUS_MAP = StatusMap(
    Status("ok", "pass", PASSED),
    Status("FAILED", "fail", m.FAILED, {"time limit exceeded": m.TIMED_OUT}),
    Status("ignored", "skip", m.SKIPPED),
    Status("bench", "pass", m.INCONCLUSIVE),
    Status(_NO_END, "pass", INCOMPLETE),
    Status("process didn't exit successfully", "pass", None, _ENDINGS.beside),
    Status("error: could not compile", "pass", m.SETUP_BROKE),
    Status("error: test failed", "pass", None, {"no test shows why": m.BROKE}),
    NO_SUCCESS,
    TOTALS,
)


class _Program:
    """One test program, from `running N tests` to `test result`.

    Uncaptured output may part a test's name from its verdict. The closing list of failures and
    the totals then settle it, so the entries wait for those.
    """

    def __init__(self, source: Source, target: str, planned: int) -> None:
        self._source, self._target, self._planned = source, target, planned
        self._entries = PendingEntries()
        # Entries that start in the middle of a line, which a test's own words may imitate.
        self._doubtful = PendingEntries()
        self._failed: dict[str, None] = {}
        self._messages: dict[str, str] = {}
        self._quoted = self._previous = self.section = ""
        self._characters = 0
        self.ending: tuple[Classification, str] | None = None

    def add(self, line: str, number: int) -> None:
        if self.section or line in ("failures:", "successes:"):
            self._add_detail(line)
        elif line.startswith("test ") and " ..." in line:
            self._entries.add([_entry(line[5:], number)])
        elif " ... " in line and (start := line.rfind("test ", 0, line.rfind(" ... "))) > 0:
            self._doubtful.add([_entry(line[start + 5 :], number)])
        self._previous = line
        self._characters += len(line)

    def _add_detail(self, line: str) -> None:
        if line in ("failures:", "successes:", "failures (time limit exceeded):"):
            self.section, self._quoted = line, ""
            self._failed = {} if line == "failures:" else self._failed
        elif line.startswith("---- ") and line.endswith(" stdout ----"):
            self._quoted = line[5:-12]
        elif not self._quoted:
            if line.startswith("    ") and self.section != "successes:":
                self._failed[line[4:]] = None
        elif self.section != "successes:" and len(self._messages) < _MAX_MESSAGES:
            kept = "" if " panicked at " in line else self._messages.get(self._quoted, "")
            if len(kept) < MAX_RAW_MESSAGE_LENGTH and not line.startswith("note: run with `RUST"):
                self._messages[self._quoted] = f"{kept}\n{line}"[:MAX_RAW_MESSAGE_LENGTH].strip()

    def is_ended_by(self, result: re.Match[str]) -> bool:
        """A failed test's output may quote another program's last line."""
        return not self.section or (
            not self._quoted and sum(map(int, result.groups()[1:])) <= self._planned
        )

    def finished(self, result: re.Match[str]) -> Iterator[Record]:
        passed, failed, ignored, measured = counts = [*map(int, result.groups()[1:])]
        shown: Counter[str | None] = Counter()
        entries = [self._entries]
        if len(self._entries) + len(self._doubtful) == self._planned:
            entries.append(self._doubtful)
        unlisted = dict(self._failed)
        has_all_failures = failed == len(self._failed)
        for entry in (entry for part in entries for entry in part):
            unlisted.pop(entry.name, None)
            if entry.name in self._failed and entry.word != "FAILED":
                entry.word, entry.meaning = "FAILED", m.FAILED
            elif entry.word is None and has_all_failures:
                entry.word, entry.meaning = "ok", PASSED
            shown[entry.word] += 1
            yield self._record(entry)
        is_quiet = not shown and self._previous
        for name in unlisted:
            shown["FAILED"] += 1
            yield self._record(PendingEntry(name, m.FAILED, "FAILED"))
        for word, number in (("ok", passed), ("ignored", ignored)):
            if is_quiet and number:
                shown[word] = number
                message = f"{number} {word}; `--quiet` leaves out their names"
                name = self._subject("unnamed tests")
                # One for each, so that a baseline counts them. Each printed at least a character.
                for _ in range(min(number, self._characters)):
                    yield self._source.record(name, STATUS_MAP.meaning(word), word, message=message)
        totals = check_totals(self._source, {
            "failed": (failed, shown["FAILED"]),
            "tests": (max(self._planned, sum(counts)), shown.total()),
            "ignored": (ignored, shown["ignored"]),
            "measured": (measured, shown["bench"]),
            "passed": (passed, shown["ok"] + shown[None]),
        }, exact=True)  # fmt: skip
        yield from totals or check_success(self._source, result[1] == "ok", failed > 0)

    def unfinished(self) -> Iterator[Record]:
        """The ending belongs to the last test only if that is seen to be running."""
        meaning, message = self.ending or (INCOMPLETE, "the test program ended before its result")
        is_told = False
        for place, entry in enumerate(self._entries, 1):
            if entry.word is None and place == len(self._entries):
                entry.meaning, entry.message, is_told = meaning, message, True
            yield self._record(entry)
        if not is_told:
            yield self._source.record(self._target or "cargo-test run", meaning, message=message)

    def _subject(self, name: str) -> str:
        return f"{self._target}::{name}" if self._target else name

    def _record(self, entry: PendingEntry) -> Record:
        name = entry.name
        message = entry.message or self._messages.get(name)
        if place := name.endswith(")") and _DOCTEST.match(name[:2000]):
            name = with_slashes(place[1]) + name[place.end(1) :]
        record = self._source.record(
            self._subject(name),
            entry.meaning,
            entry.word,
            entry.locator,
            entry.duration_ms,
            message,
        )
        if place:
            locate(record, place[1], int(place[2]))
        return record


def _entry(text: str, number: int) -> PendingEntry:
    name, _, rest = text.partition(" ...")
    name = name.rpartition(" - ")[0] if name.endswith(_MODES) else name.rstrip()
    if rest == " ok":
        return PendingEntry(name, PASSED, "ok", f"line {number}")
    if not (verdict := _VERDICT.match(rest, 1)):
        return PendingEntry(name, INCOMPLETE, None, f"line {number}")
    word, remark, limit, seconds = verdict.groups()
    meaning, duration = STATUS_MAP.meaning(word, limit), m.milliseconds(seconds)
    return PendingEntry(name, meaning, word, f"line {number}", duration, remark or limit)


class _CargoReader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._stray = StrayLines(source, own=("cargo-test",))
        self._program: _Program | None = None
        self._target = ""
        self._has_report = False
        # Programs that Cargo calls failed, less those whose own output shows it.
        self._unexplained = 0

    def read(self) -> Iterator[Record]:
        number = 0
        try:
            for lines, ended in line_blocks(self._source):
                for line in map(str.rstrip, lines):
                    number += 1
                    if self._program and line.endswith(" ... ok") and line.startswith("test "):
                        self._program.add(line, number)
                    elif line:
                        yield from self._line(line, number, ended)
        except InputError:
            yield from self._abandon()
            raise
        yield from self._abandon()
        if self._unexplained > 0:
            yield self._source.run_record(m.BROKE, "a test program failed, but no test shows why")
        self._stray.check()
        if not self._has_report:
            raise self._source.damaged("holds no line `running N tests` of `cargo test`")

    def _line(self, line: str, number: int, ended: bool) -> Iterator[Record]:
        program, source = self._program, self._source
        if program and (result := _RESULT.match(line)) and program.is_ended_by(result):
            self._program = None
            self._unexplained -= result[1] == "FAILED"
            yield from program.finished(result)
        elif program and program.section:
            program.add(line, number)
        elif start := _START.match(line):
            yield from self._abandon()
            self._program, self._target = _Program(source, self._target, int(start[1])), ""
            self._has_report = True
        elif target := _TARGET.match(line):
            self._target = (target[1] or "")[: m.MAX_GROUP_NAME]
        elif line.startswith(
            ("error: test failed", "error: doctest failed", "error: bench failed")
        ):
            self._unexplained += 1
        elif ending := _ENDINGS.find(line):
            cause = (
                _ENDINGS.beside[ending],
                f"the test program ended with {line[line.rfind('(') :]}",
            )
            if program:
                program.ending = cause
            else:
                self._unexplained -= 1
                yield source.run_record(*cause)
        elif program:
            program.add(line, number)
            self._stray.add(line, number, among_tests=True)
        elif line.startswith(("error: could not compile ", "error: failed to run custom build")):
            self._has_report = True
            yield source.run_record(m.SETUP_BROKE, line)
        elif line.startswith("test result: ") or (line.startswith("test ") and " ... " in line):
            raise source.damaged("has results before any line `running N tests`", number)
        elif not ended and source.options.exit_code != 0:
            raise source.cut_off("is cut off inside its last line", number)
        else:
            self._stray.add(line, number)

    def _abandon(self) -> Iterator[Record]:
        if program := self._program:
            self._program = None
            self._unexplained -= 1
            yield from program.unfinished()


FORMAT = Format(
    "cargo-test", "cargo test", "test", lambda source: _CargoReader(source).read(), STATUS_MAP.words
)
