"""One attempt at one check: the contract's table for producers, from top to bottom."""

import errno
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
from execmatrix.producers.spool import RecordSpool
from execmatrix.support.errors import InputError
from execmatrix.support.process import DEVNULL

if TYPE_CHECKING:
    from execmatrix.producers.hooks.reading import SeenRunners
    from execmatrix.producers.tool_report import ReportFile

_EXIT_ZERO = exactly("check-passed", assumptions=(EXIT_ZERO_MEANS_PASS,))
_UNDECLARED = one_of("fail", "tool-error", stage="launched", ran=True)
_CONTRADICTORY = one_of(reason="contradictory", stage="launched", ran=True)
_NO_VERSION = "the version probe failed or printed no version"


class Attempt:
    """One launch of a check, and the records that come of it. Call `produce` once."""

    def __init__(
        self, check: Check, machine: Machine, stop: StopEvent, configuration: dict[str, Any]
    ) -> None:
        self._check = check
        self._machine = machine
        self._stop = stop
        self._builder = RecordBuilder(check, configuration)
        self._seen_markers: set[str] = set()
        self._stderr_tail = b""
        # Whether something passed, and neither an entry nor the ending shows trouble.
        self.has_passed = False

    def produce(self, echo: Listener | None = None, stdin: int = DEVNULL) -> RecordSpool:
        check = self._check
        if obstacle := self._unmet_precondition():
            return RecordSpool([obstacle])
        self._identify_tool()
        if not check.listener_tells_version:
            self._probe_version()
        if self._stop.is_set:
            return self._single_record(
                exactly("cancelled", "planned"), "told to stop before the launch"
            )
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
                result = self._builder.result = supervise(
                    events.command(command),
                    folder=check.folder,
                    timeout=check.timeout,
                    stop=self._stop,
                    listener=listen,
                    stdin=stdin,
                    environment=events.environment(spare),
                )
            except LaunchError as error:
                return self._single_record(*self._failed_launch(error.__cause__))
            # The spare report is written only by a runner that no listener got into.
            seen = None if spare and spare.exists() else self._seen_runners(events.files())
            if check.listener_tells_version and seen:
                self._builder.tool = replace(self._builder.tool, version=seen.last.tool.version)
            elif check.listener_tells_version:
                self._probe_version()
            return self._judged(result, file, seen)

    def _seen_runners(self, files: list[Path]) -> "SeenRunners | None":
        if not files:
            return None
        from execmatrix.producers.hooks.reading import SeenRunners  # Slow to import.

        return SeenRunners(files, self._builder)

    def _judged(
        self, result: ProcessResult, file: "ReportFile | None", seen: "SeenRunners | None"
    ) -> RecordSpool:
        hooks, code = self._check.hooks, result.exit_code
        if stopped := self._stopped(result):
            spool = self._single_record(*stopped)
            if seen and hooks != "beside-report":
                spool.extend(chain(seen.results(), seen.cut_off(*stopped)))
            return spool
        assert code is not None
        if seen is not None and hooks == "named":
            return self._named_runner(seen, code)
        if seen and hooks == "wrapped":
            return self._wrapper(seen, code)
        if not file:
            return self._single_record(*self._exited(code))
        spool = self._reported(file, code)
        if seen:
            self._add_closing_records(spool, seen, code)
        return spool

    def _named_runner(self, seen: "SeenRunners", code: int) -> RecordSpool:
        builder, classification = self._builder, self._check.exits.get(code)
        spool = RecordSpool(seen.results())
        closing = list(seen.closing_records(code if classification else None))
        spool.extend(closing)
        is_explained = any(record.subject.id == self._check.subject.id for record in closing) or (
            not classification and seen and seen.last.end and seen.last.end.exit == code
        )
        if trouble := None if is_explained else self._unexplained(code, classification):
            spool.extend([builder.check_record(*trouble)])
        elif not any(spool):
            is_declared = classification and classification.outcome != "pass"
            return self._single_record(
                classification if classification and is_declared else NO_CHECKS, "no test ran"
            )
        self.has_passed = bool(builder.passes) and not (trouble or builder.failures.count)
        return spool

    def _wrapper(self, seen: "SeenRunners", code: int) -> RecordSpool:
        """No test's failure explains its ending away: it may have had more to do after that."""
        builder, failures = self._builder, self._builder.failures
        spool = RecordSpool(chain(seen.results(), seen.closing_records()))
        classification, message = self._exited(code)
        if classification.outcome == "pass":
            classification = PASSED if builder.passes else NO_CHECKS
            message = None if builder.passes else "a test runner was started, but no test passed"
        elif classification is _UNDECLARED and not failures.unexplained(code):
            if any(record.outcome == "fail" for record in spool):
                classification, message = FAILED, f"exit code {code} after a failed test"
        elif (
            classification is _UNDECLARED and code in seen.last.table.empty_exits and not any(spool)
        ):
            classification, message = NO_CHECKS, f"no test ran (exit code {code})"
        spool.extend([builder.check_record(classification, message)])
        self.has_passed = classification is PASSED and not failures.count
        return spool

    def _add_closing_records(self, spool: RecordSpool, seen: "SeenRunners", code: int) -> None:
        """Such as that the run ended early, or failed outside its tests."""
        if closing := list(seen.closing_records(code)):
            said = {(one.subject.id, one.reason.code) for one in spool if one.outcome != "pass"}
            spool.extend(one for one in closing if (one.subject.id, one.reason.code) not in said)
            self.has_passed = False

    @property
    def has_overrun(self) -> bool:
        result = self._builder.result
        return result is not None and result.stopped_by == "deadline"

    def _single_record(self, classification: Classification, message: str | None) -> RecordSpool:
        self.has_passed = classification.outcome == "pass"
        return RecordSpool(
            [self._builder.check_record(classification, message and sanitize_text(message))]
        )

    def _unmet_precondition(self) -> Record | None:
        check, check_record = self._check, self._builder.check_record
        if not check.enabled:
            return check_record(exactly("disabled"), "the check is not enabled")
        if lacking := [need for need in check.needs if need not in self._machine.capabilities]:
            unsupported = exactly("capability-unavailable", "planned")
            return check_record(unsupported, f"this machine lacks {', '.join(lacking)}")
        if check.needs_network and not self._machine.network_allowed:
            return check_record(
                exactly("network-prohibited"), "it needs the network, which is prohibited"
            )
        for path in check.inputs:
            name = sanitize_text(path)
            try:
                self._builder.input_digests[name] = digest_of_input(Path(check.folder, path))
            except (OSError, ValueError) as error:
                return check_record(exactly("input-missing"), f"input {name}: {_strerror(error)}")
        return None

    def _probe_version(self) -> None:
        check, builder = self._check, self._builder
        if check.version_command and not self._stop.is_set:
            lines = probe_output(
                check.version_command, check.folder, check.version_timeout, self._stop
            )
            if (version := none_if_placeholder(version_in(lines))) is None:
                builder.limitations += (_NO_VERSION,)
            builder.tool = replace(builder.tool, version=version)

    def _identify_tool(self) -> None:
        check = self._check
        name = check.tool or program_name(check.command[0], check.folder)
        path = locate(check.command[0], check.folder)
        self._builder.tool = Tool(
            none_if_placeholder(name), None, sanitize_text(str(path)) if path else None
        )

    def _failed_launch(self, error: BaseException | None) -> tuple[Classification, str]:
        check, number = self._check, getattr(error, "errno", None)
        name = program_name(check.command[0], check.folder)
        if number and getattr(error, "filename", None) == check.folder != check.command[0]:
            return exactly("spawn-failed"), f"its folder cannot be entered: {_strerror(error)}"
        if number == errno.ENOENT and self._builder.tool.source:
            return exactly("spawn-failed"), f"the interpreter that {name} names was not found"
        # A search also fails for lack of permission when some folder on PATH is closed to us.
        is_absent = "/" not in check.command[0] and not self._builder.tool.source
        if number in (errno.ENOENT, errno.ENOTDIR) or (number == errno.EACCES and is_absent):
            return exactly("executable-missing"), f"{name} was not found"
        reason = exactly("spawn-denied" if isinstance(error, PermissionError) else "spawn-failed")
        return reason, f"{name} could not be started: {_strerror(error)}"

    def _listen_for_markers(self, data: bytes) -> None:
        text = self._stderr_tail + data
        self._seen_markers.update(
            marker for marker in self._check.markers if marker.encode() in text
        )
        self._stderr_tail = text[-1024:]

    def _marker(self, *, in_trouble: bool) -> tuple[Classification, str] | None:
        """A tool that broke may also say that it checked nothing; that explains nothing."""
        for text, classification in self._check.markers.items():
            if text in self._seen_markers and not (
                in_trouble and classification.outcome in UNTROUBLED
            ):
                return classification, f"the tool said: {text}"
        return None

    def _stopped(self, result: ProcessResult) -> tuple[Classification, str] | None:
        if result.stopped_by == "deadline":
            return exactly("deadline-exceeded"), f"still running after {self._check.timeout:g} s"
        if result.stopped_by == "stop":
            return exactly("cancelled"), "told to stop while the tool was running"
        if result.signal in CRASH_SIGNALS:
            crashed = exactly("crashed"), f"the tool crashed with {result.signal}"
            return self._marker(in_trouble=True) or crashed
        if result.signal:
            return exactly("terminated"), f"ended by {result.signal}, which we did not send"
        return None

    def _exited(self, code: int) -> tuple[Classification, str | None]:
        classification = self._check.exits.get(code, _UNDECLARED if code else _EXIT_ZERO)
        if classification is _UNDECLARED:
            return classification, (
                f"exit code {code} may be a failed check or a broken tool; "
                f"declare it with --fail-exit {code} or --error-exit {code}"
            )
        if classification.outcome == "pass":
            return self._marker(in_trouble=False) or (classification, None)
        marker = self._marker(in_trouble=True) if classification.outcome == "fail" else None
        return marker or (classification, f"exit code {code}")

    def _reported(self, file: "ReportFile", code: int) -> RecordSpool:
        from execmatrix.producers.tool_report import read_tool_report  # Slow to import.

        builder, classification = self._builder, self._check.exits.get(code)
        assert self._check.report
        hint = f"; {self._check.report.hint}" if self._check.report.hint else ""
        in_trouble = classification.outcome not in UNTROUBLED if classification else code != 0
        marker = self._marker(in_trouble=in_trouble)
        try:
            spool = read_tool_report(file, builder, code)
        except InputError as error:
            if classification and classification.outcome in ("skip", "unsupported", "tool-error"):
                return self._single_record(*marker or (classification, f"exit code {code}{hint}"))
            place = "" if error.line is None else f", at line {error.line},"
            message = f"{error.name}{place} {error.problem} (exit code {code}){hint}"
            return self._single_record(exactly("malformed-output"), message)
        if marker and not builder.failures.count:
            return self._single_record(*marker)
        # A failure in the report may be tolerated, so it must not stand for any other trouble.
        trouble = self._unexplained(code, classification)
        if marker and marker[0].outcome not in (*UNTROUBLED, "fail"):
            trouble = marker
        if trouble:
            spool.extend([builder.check_record(*trouble)])
        self.has_passed = bool(builder.passes) and not (trouble or builder.failures.count)
        return spool

    def _unexplained(
        self, code: int, classification: Classification | None
    ) -> tuple[Classification, str] | None:
        """What the exit code says that the report does not."""
        check, failures = self._check, self._builder.failures
        if classification is None:
            is_go = check.tool and check.report and check.report.format == "go-test"
            message = failures.unexplained(code, "go-test" if is_go else self._builder.tool.id)
            return (_CONTRADICTORY, message) if message else None
        if classification.outcome in UNTROUBLED or (
            classification.outcome == "fail" and failures.count
        ):
            return None
        shown = "" if failures.count else ", although the report shows no failure"
        return classification, f"exit code {code}{shown}"


def _strerror(error: BaseException | None) -> str:
    """The system's words without the file name, which may be an argument."""
    return getattr(error, "strerror", None) or "it holds a character that the system refuses"
