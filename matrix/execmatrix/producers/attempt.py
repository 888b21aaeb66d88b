"""One attempt at one check: the contract's table for producers, from top to bottom."""

import errno
import subprocess
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from execmatrix.contract.classification import (
    EXIT_ZERO_MEANS_PASS,
    NO_CHECKS,
    PASSED,
    Classification,
    exactly,
    one_of,
)
from execmatrix.contract.records import Record, Tool
from execmatrix.contract.rules.producers import CRASH_SIGNALS
from execmatrix.contract.spelling import none_if_placeholder
from execmatrix.formats.base.markers import FAILED, UNTROUBLED
from execmatrix.producers.checks.check import FRESH_REPORT, Check, Machine
from execmatrix.producers.hooks.folder import EventFolder
from execmatrix.producers.process.signals import StopEvent
from execmatrix.producers.process.supervise import (
    STDERR,
    LaunchError,
    Listener,
    ProcessResult,
    supervise,
)
from execmatrix.producers.provenance import (
    digest_of_input,
    locate,
    probe_output,
    program_name,
    sanitize_text,
    version_in,
)
from execmatrix.producers.record_builder import RecordBuilder
from execmatrix.producers.spool import Spool
from execmatrix.support.errors import InputError

if TYPE_CHECKING:
    from execmatrix.producers.hooks.reading import SeenRunners
    from execmatrix.producers.tool_report import ReportFile

_EXIT_ZERO = exactly("check-passed", assumptions=(EXIT_ZERO_MEANS_PASS,))
_UNDECLARED = one_of("fail", "tool-error", stage="launched", ran=True)
_CONTRADICTORY = one_of(reason="contradictory", stage="launched", ran=True)
_NO_VERSION = "the version probe failed or printed no version"


class Attempt:
    """Call `produce` once."""

    def __init__(
        self, check: Check, machine: Machine, stop: StopEvent, configuration: dict[str, Any]
    ) -> None:
        self._check = check
        self._machine = machine
        self._stop = stop
        self._recording = RecordBuilder(check, configuration)
        self._heard: set[str] = set()
        self._last_words = b""
        # Whether something passed, and neither an entry nor the ending shows trouble.
        self.has_passed = False

    def produce(self, echo: Listener | None = None, stdin: int = subprocess.DEVNULL) -> Spool:
        check = self._check
        if obstacle := self._obstacle():
            return Spool([obstacle])
        self._identify_tool()
        if not check.listener_tells_version:
            self._probe_version()
        if self._stop.is_set:
            return self._only(exactly("cancelled", "planned"), "told to stop before the launch")
        with ExitStack() as cleanup:
            command, file, spare = check.command, None, None
            events = EventFolder(check.hooks != "off", cleanup)
            if check.report:
                from execmatrix.producers.tool_report import ReportFile  # Slow to import.

                file = ReportFile(check.report, check.folder, cleanup)
                if check.report.path is None:
                    command = [word.replace(FRESH_REPORT, str(file.place)) for word in command]
                    spare = file.place if check.hooks == "named" else None

            def listen(stream: int, data: bytes) -> None:
                if stream == STDERR and check.markers:
                    self._listen_for_markers(data)
                if file:
                    file.listen(stream, data)
                if echo:
                    echo(stream, data)

            try:
                ending = self._recording.ending = supervise(
                    command,
                    folder=check.folder,
                    timeout=check.timeout,
                    stop=self._stop,
                    listener=listen,
                    stdin=stdin,
                    environment=events.environment(spare),
                )
            except LaunchError as error:
                return self._only(*self._failed_launch(error.__cause__))
            # The spare report is written only by a runner that no listener got into.
            seen = None if spare and spare.exists() else self._seen_runners(events.files())
            if check.listener_tells_version and seen:
                self._recording.tool = replace(self._recording.tool, version=seen.last.tool.version)
            elif check.listener_tells_version:
                self._probe_version()
            return self._judged(ending, file, seen)

    def _seen_runners(self, files: list[Path]) -> "SeenRunners | None":
        if not files:
            return None
        from execmatrix.producers.hooks.reading import SeenRunners  # Slow to import.

        return SeenRunners(files, self._recording)

    def _judged(
        self, ending: ProcessResult, file: "ReportFile | None", seen: "SeenRunners | None"
    ) -> Spool:
        hooks, code = self._check.hooks, ending.exit_code
        if stopped := self._stopped(ending):
            spool = self._only(*stopped)
            if seen and hooks != "beside-report":
                spool.extend(chain(seen.results(), seen.cut_off(*stopped)))
            return spool
        assert code is not None
        if seen is not None and hooks == "named":
            return self._named_runner(seen, code)
        if seen and hooks == "wrapped":
            return self._wrapper(seen, code)
        if not file:
            return self._only(*self._exited(code))
        spool = self._reported(file, code)
        if seen:
            self._add_what_no_report_says(spool, seen, code)
        return spool

    def _named_runner(self, seen: "SeenRunners", code: int) -> Spool:
        recording, meaning = self._recording, self._check.exits.get(code)
        spool = Spool(seen.results())
        closing = list(seen.closing_records(code if meaning else None))
        spool.extend(closing)
        is_weighed = any(record.subject.id == self._check.subject.id for record in closing) or (
            not meaning and seen and seen.last.end and seen.last.end.exit == code
        )
        if trouble := None if is_weighed else self._unexplained(code, meaning):
            spool.extend([recording.whole(*trouble)])
        elif not any(spool):
            is_declared = meaning and meaning.outcome != "pass"
            return self._only(meaning if meaning and is_declared else NO_CHECKS, "no test ran")
        self.has_passed = bool(recording.passes) and not (trouble or recording.failures.count)
        return spool

    def _wrapper(self, seen: "SeenRunners", code: int) -> Spool:
        """No test's failure explains its ending away: it may have had more to do after that."""
        recording, failures = self._recording, self._recording.failures
        spool = Spool(chain(seen.results(), seen.closing_records()))
        meaning, message = self._exited(code)
        if meaning.outcome == "pass":
            meaning = PASSED if recording.passes else NO_CHECKS
            message = None if recording.passes else "a test runner was started, but no test passed"
        elif meaning is _UNDECLARED and not failures.unexplained(code):
            if any(record.outcome == "fail" for record in spool):
                meaning, message = FAILED, f"exit code {code} after a failed test"
        elif meaning is _UNDECLARED and code in seen.last.table.empty_exits and not any(spool):
            meaning, message = NO_CHECKS, f"no test ran (exit code {code})"
        spool.extend([recording.whole(meaning, message)])
        self.has_passed = meaning is PASSED and not failures.count
        return spool

    def _add_what_no_report_says(self, spool: Spool, seen: "SeenRunners", code: int) -> None:
        """Such as that the run ended early, or failed outside its tests."""
        if closing := list(seen.closing_records(code)):
            said = {(one.subject.id, one.reason.code) for one in spool if one.outcome != "pass"}
            spool.extend(one for one in closing if (one.subject.id, one.reason.code) not in said)
            self.has_passed = False

    @property
    def has_overrun(self) -> bool:
        ending = self._recording.ending
        return ending is not None and ending.cut_by == "deadline"

    def add_whole_pass(self, records: Spool) -> None:
        """Answer an earlier attempt that failed as a whole, as no entry of a report does."""
        recording, name = self._recording, self._check.subject.id
        is_due = self.has_passed and "real" in recording.passes
        if is_due and all(record.subject.id != name for record in records):
            records.extend([recording.whole(PASSED, "this attempt ran to its end with no failure")])

    def _only(self, meaning: Classification, message: str | None) -> Spool:
        self.has_passed = meaning.outcome == "pass"
        return Spool([self._recording.whole(meaning, message and sanitize_text(message))])

    def _obstacle(self) -> Record | None:
        check, whole = self._check, self._recording.whole
        if not check.enabled:
            return whole(exactly("disabled"), "the check is not enabled")
        if lacking := [need for need in check.needs if need not in self._machine.capabilities]:
            unsupported = exactly("capability-unavailable", "planned")
            return whole(unsupported, f"this machine lacks {', '.join(lacking)}")
        if check.needs_network and not self._machine.network_allowed:
            return whole(exactly("network-prohibited"), "it needs the network, which is prohibited")
        for path in check.inputs:
            name = sanitize_text(path)
            try:
                self._recording.input_digests[name] = digest_of_input(Path(check.folder, path))
            except (OSError, ValueError) as error:
                return whole(exactly("input-missing"), f"input {name}: {_words_of(error)}")
        return None

    def _probe_version(self) -> None:
        check, recording = self._check, self._recording
        if check.version_command and not self._stop.is_set:
            lines = probe_output(
                check.version_command, check.folder, check.version_timeout, self._stop
            )
            if (version := none_if_placeholder(version_in(lines))) is None:
                recording.limitations += (_NO_VERSION,)
            recording.tool = replace(recording.tool, version=version)

    def _identify_tool(self) -> None:
        check = self._check
        name = check.tool or program_name(check.command[0], check.folder)
        path = locate(check.command[0], check.folder)
        self._recording.tool = Tool(
            none_if_placeholder(name), None, sanitize_text(str(path)) if path else None
        )

    def _failed_launch(self, error: BaseException | None) -> tuple[Classification, str]:
        check, number = self._check, getattr(error, "errno", None)
        name = program_name(check.command[0], check.folder)
        if number and getattr(error, "filename", None) == check.folder != check.command[0]:
            return exactly("spawn-failed"), f"its folder cannot be entered: {_words_of(error)}"
        if number == errno.ENOENT and self._recording.tool.source:
            return exactly("spawn-failed"), f"the interpreter that {name} names was not found"
        # A search also fails for lack of permission when some folder on PATH is closed to us.
        is_absent = "/" not in check.command[0] and not self._recording.tool.source
        if number in (errno.ENOENT, errno.ENOTDIR) or (number == errno.EACCES and is_absent):
            return exactly("executable-missing"), f"{name} was not found"
        reason = exactly("spawn-denied" if isinstance(error, PermissionError) else "spawn-failed")
        return reason, f"{name} could not be started: {_words_of(error)}"

    def _listen_for_markers(self, data: bytes) -> None:
        text = self._last_words + data
        self._heard.update(marker for marker in self._check.markers if marker.encode() in text)
        self._last_words = text[-1024:]

    def _marker(self, *, in_trouble: bool) -> tuple[Classification, str] | None:
        """A tool that broke may also say that it checked nothing; that explains nothing."""
        for text, meaning in self._check.markers.items():
            if text in self._heard and not (in_trouble and meaning.outcome in UNTROUBLED):
                return meaning, f"the tool said: {text}"
        return None

    def _stopped(self, ending: ProcessResult) -> tuple[Classification, str] | None:
        if ending.cut_by == "deadline":
            return exactly("deadline-exceeded"), f"still running after {self._check.timeout:g} s"
        if ending.cut_by == "stop":
            return exactly("cancelled"), "told to stop while the tool was running"
        if ending.signal in CRASH_SIGNALS:
            crashed = exactly("crashed"), f"the tool crashed with {ending.signal}"
            return self._marker(in_trouble=True) or crashed
        if ending.signal:
            return exactly("terminated"), f"ended by {ending.signal}, which we did not send"
        return None

    def _exited(self, code: int) -> tuple[Classification, str | None]:
        meaning = self._check.exits.get(code, _UNDECLARED if code else _EXIT_ZERO)
        if meaning is _UNDECLARED:
            return meaning, (
                f"exit code {code} may be a failed check or a broken tool; "
                f"declare it with --fail-exit {code} or --error-exit {code}"
            )
        if meaning.outcome == "pass":
            return self._marker(in_trouble=False) or (meaning, None)
        marker = self._marker(in_trouble=True) if meaning.outcome == "fail" else None
        return marker or (meaning, f"exit code {code}")

    def _reported(self, file: "ReportFile", code: int) -> Spool:
        from execmatrix.producers.tool_report import read_promised  # Slow to import.

        recording, meaning = self._recording, self._check.exits.get(code)
        assert self._check.report
        hint = f"; {self._check.report.hint}" if self._check.report.hint else ""
        in_trouble = meaning.outcome not in UNTROUBLED if meaning else code != 0
        marker = self._marker(in_trouble=in_trouble)
        try:
            spool = read_promised(file, recording, code)
        except InputError as error:
            if meaning and meaning.outcome in ("skip", "unsupported", "tool-error"):
                return self._only(*marker or (meaning, f"exit code {code}{hint}"))
            place = "" if error.line is None else f", at line {error.line},"
            message = f"{error.name}{place} {error.problem} (exit code {code}){hint}"
            return self._only(exactly("malformed-output"), message)
        if marker and not recording.failures.count:
            return self._only(*marker)
        # A failure in the report may be tolerated, so it must not stand for any other trouble.
        trouble = self._unexplained(code, meaning)
        if marker and marker[0].outcome not in (*UNTROUBLED, "fail"):
            trouble = marker
        if trouble:
            spool.extend([recording.whole(*trouble)])
        self.has_passed = bool(recording.passes) and not (trouble or recording.failures.count)
        return spool

    def _unexplained(
        self, code: int, meaning: Classification | None
    ) -> tuple[Classification, str] | None:
        """What the exit code says that the report does not."""
        check, failures = self._check, self._recording.failures
        if meaning is None:
            is_go = check.tool and check.report and check.report.format == "go-test"
            message = failures.unexplained(code, "go-test" if is_go else self._recording.tool.id)
            return (_CONTRADICTORY, message) if message else None
        if meaning.outcome in UNTROUBLED or (meaning.outcome == "fail" and failures.count):
            return None
        shown = "" if failures.count else ", although the report shows no failure"
        return meaning, f"exit code {code}{shown}"


def _words_of(error: BaseException | None) -> str:
    """The system's words without the file name, which may be an argument."""
    return getattr(error, "strerror", None) or "it holds a character that the system refuses"
