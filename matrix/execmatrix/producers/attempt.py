"""One attempt at one check: the contract's table for producers, from top to bottom."""

import errno
from collections.abc import Callable
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from execmatrix.contract.classification import (
    EXIT_ZERO_MEANS_PASS,
    INCOMPLETE,
    NO_CHECKS,
    PASSED,
    Classification,
    exactly,
    one_of,
)
from execmatrix.contract.records import Record, Subject, Tool
from execmatrix.contract.rules.consumers import EXPLAINED, RAN_TESTS
from execmatrix.contract.rules.producers import CONTROL_C_STATUS, CRASH_SIGNALS, is_crash_status
from execmatrix.contract.spelling import none_if_placeholder
from execmatrix.formats.base.markers import FAILED, UNTROUBLED
from execmatrix.producers.checks.check import FRESH_REPORT, Check, Machine
from execmatrix.producers.hooks.folder import EventFolder
from execmatrix.producers.hooks.traces import runner_in
from execmatrix.producers.process.signals import StopEvent
from execmatrix.producers.process.supervise import (
    STDOUT,
    LaunchError,
    Listener,
    ProcessResult,
    supervise,
)
from execmatrix.producers.provenance import (
    digest_of_input,
    probe_output,
    program_name,
    sanitize_text,
    version_in,
)
from execmatrix.producers.record_builder import RecordBuilder
from execmatrix.producers.spool import RecordSpool
from execmatrix.producers.staleness import Launch
from execmatrix.support.errors import InputError
from execmatrix.support.process import DEVNULL
from execmatrix.support.process.programs import has_folder, locate

if TYPE_CHECKING:
    from execmatrix.producers.hooks.reading import SeenRunners
    from execmatrix.producers.report_file import ReportFile

_EXIT_ZERO = exactly("check-passed", assumptions=(EXIT_ZERO_MEANS_PASS,))
_UNDECLARED = one_of("fail", "tool-error", stage="launched", ran=True)
_CONTRADICTORY = one_of(reason="contradictory", stage="launched", ran=True)
_OLD_TOX_FAILED = 255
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
        self._tails: dict[int, bytes] = {}
        self._seen: SeenRunners | None = None
        # Whether something passed, and neither an entry nor the ending shows trouble.
        self.has_passed = False

    def produce(
        self,
        echo: Listener | None = None,
        stdin: int = DEVNULL,
        edits: Callable[[], tuple[str, ...]] = tuple,
    ) -> RecordSpool:
        """`edits` tells, once the tool has ended, what must be said of the checkout."""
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
            command, spare = check.command, None
            events = EventFolder(check.hooks != "off", cleanup, is_wrapper=check.hooks == "wrapped")
            launch = Launch()
            files = self._report_files(cleanup)
            if check.report and check.report.path is None:
                command = [word.replace(FRESH_REPORT, str(files[0].place)) for word in command]
                is_asked_for = any(FRESH_REPORT in word for word in check.command)
                spare = files[0].place if check.hooks == "named" and is_asked_for else None

            def listen(stream: int, data: bytes) -> None:
                self._listen_for_markers(stream, data)
                if events.traces:
                    events.traces.listen(stream, data)
                if files:
                    files[0].listen(stream, data)
                if echo:
                    echo(stream, data)

            try:
                result = self._builder.result = supervise(
                    events.command(command, check.folder),
                    folder=check.folder,
                    timeout=check.timeout,
                    stop=self._stop,
                    listener=listen,
                    stdin=stdin,
                    environment=events.environment(spare),
                )
            except LaunchError as error:
                return self._single_record(*self._failed_launch(error.__cause__))
            self._builder.limitations += edits()
            # The spare report is written only by a runner that no listener got into.
            if not (spare and spare.exists()):
                self._seen = self._seen_runners(events, launch)
            seen, tool = self._seen, self._builder.tool
            if seen and (check.listener_tells_version or (check.is_runner and not tool.version)):
                self._builder.tool = replace(tool, version=seen.last.tool.version)
            elif check.listener_tells_version:
                self._probe_version()
            return self._judged(result, files, seen)

    def _report_files(self, cleanup: ExitStack) -> "list[ReportFile]":
        if not (report := self._check.report):
            return []
        from execmatrix.producers.report_file import ReportFile  # Slow to import.

        places = [report._replace(path=path) for path in report.paths] or [report]
        return [ReportFile(place, self._check.folder, cleanup) for place in places]

    def _seen_runners(self, events: EventFolder, launch: Launch) -> "SeenRunners | None":
        files, report = events.files(), self._check.report
        if report and self._check.hooks == "named" and report.channel == "stdout":
            # If the hook did not get into this runner, any other was started by its tests.
            files = [file for file in files if runner_in(file) == report.format]
        builds = events.traces.runs(files, self._check.folder, launch) if events.traces else []
        if not (files or builds):
            return None
        from execmatrix.producers.hooks.reading import SeenRunners  # Slow to import.

        return SeenRunners(files, self._builder, builds)

    def _judged(
        self, result: ProcessResult, files: "list[ReportFile]", seen: "SeenRunners | None"
    ) -> RecordSpool:
        hooks, code = self._check.hooks, result.exit_code
        if stopped := self._stopped(result):
            spool = self._single_record(*stopped)
            if seen is not None and hooks != "beside-report":
                spool.extend(chain(seen.results(), seen.job_results(), seen.cut_off(*stopped)))
            return spool
        assert code is not None
        if seen is not None and hooks == "named":
            return self._named_runner(seen, code)
        if seen is not None and hooks == "wrapped":
            return self._wrapper(seen, code)
        if not files:
            return self._single_record(*self._exited(code))
        spool = self._reported(files, code)
        if seen is not None:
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
        """The tests' records and the check's own, which a failed test spares only in a runner.

        Any other command may have had more to do after that failure.
        """
        builder, failures = self._builder, self._builder.failures
        spool = RecordSpool(chain(seen.results(), seen.job_results(), seen.closing_records()))
        classification, message = self._exited(code)
        is_runner = self._check.is_runner
        runner = seen.last.start.runner if seen and is_runner else None
        is_explained = bool(code) and not failures.unexplained(code, runner)
        is_explained |= seen.has_jobs and code == _OLD_TOX_FAILED and bool(failures.count)
        is_empty = seen and code in seen.last.table.empty_exits and not seen.has_results
        # Passes that a summary only counts leave the check to its exit code.
        is_seen = (seen and not seen.has_unnamed_passes) or (is_runner and seen.has_listing)
        if classification.outcome == "pass" and is_seen:
            classification = PASSED if seen.has_pass else NO_CHECKS
            message = None if seen.has_pass else "a test runner was started, but no pass was seen"
        elif classification is _UNDECLARED and is_explained:
            classification, message = _after_trouble(spool, code)
        elif classification is _UNDECLARED and is_empty:
            classification, message = NO_CHECKS, f"no test ran (exit code {code})"
        own = builder.check_record(classification, message)
        is_failure = classification is _UNDECLARED or classification.outcome == "fail"
        if runner and is_explained and is_failure and own.required:
            own = replace(own, required=False, configuration=own.configuration | {EXPLAINED: True})
        if seen.has_pass:
            own = replace(own, configuration=own.configuration | {RAN_TESTS: True})
        spool.extend([own])
        self.has_passed = classification.outcome == "pass" and not failures.count
        return spool

    def _add_closing_records(self, spool: RecordSpool, seen: "SeenRunners", code: int) -> None:
        """Such as that the run ended early, failed outside its tests or skipped a job."""
        skipped = (record for record in seen.job_results() if record.reason.code == "declined")
        has_trouble = any(one.required and one.outcome not in UNTROUBLED for one in spool)
        unreported = seen.unreported(report_has_trouble=has_trouble)
        if closing := [*skipped, *unreported, *seen.closing_records(code)]:
            said = {(one.subject.id, one.reason.code) for one in spool if one.outcome != "pass"}
            spool.extend(one for one in closing if (one.subject.id, one.reason.code) not in said)
            self.has_passed &= all(one.outcome in UNTROUBLED for one in closing)

    def answer_earlier_trouble(self, spool: RecordSpool, troubled: set[Subject]) -> None:
        """A runner whose run broke in an earlier attempt gets a pass once it has ended cleanly.

        Nothing else would tell a policy that forgives flaky checks. `troubled` is kept current.
        """
        runners = {judge.subject.id for judge in self._seen.judges()} if self._seen else set()
        now = {record.subject for record in spool if record.subject.id in runners}
        for subject in troubled - now if self.has_passed else ():
            if subject.id in runners:
                spool.extend([replace(self._builder.check_record(PASSED), subject=subject)])
        troubled |= now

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
                where = "" if check.folder == "." else " in the check's folder"
                problem = f"input {name}{where}: {_strerror(error)}"
                return check_record(exactly("input-missing"), problem)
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
        is_absent = not has_folder(check.command[0]) and not self._builder.tool.source
        if number in (errno.ENOENT, errno.ENOTDIR) or (number == errno.EACCES and is_absent):
            return exactly("executable-missing"), f"{name} was not found"
        reason = exactly("spawn-denied" if isinstance(error, PermissionError) else "spawn-failed")
        return reason, f"{name} could not be started: {_strerror(error)}"

    def _listen_for_markers(self, stream: int, data: bytes) -> None:
        check = self._check
        if markers := [*check.output_markers, *(() if stream == STDOUT else check.markers)]:
            text = self._tails.get(stream, b"\n") + data
            self._seen_markers.update(marker for marker in markers if marker.encode() in text)
            self._tails[stream] = text[-1024:]

    def _marker(self, *, in_trouble: bool) -> tuple[Classification, str] | None:
        """A tool that broke may also say that it checked nothing; that explains nothing."""
        markers = {**self._check.markers, **(self._check.output_markers if in_trouble else {})}
        for text, classification in markers.items():
            if text in self._seen_markers and not (
                in_trouble and classification.outcome in UNTROUBLED
            ):
                return classification, f"the tool said: {text.strip()}"
        return None

    def _stopped(self, result: ProcessResult) -> tuple[Classification, str] | None:
        if result.stopped_by == "deadline":
            return exactly("deadline-exceeded"), f"still running after {self._check.timeout:g} s"
        if result.stopped_by == "stop":
            return exactly("cancelled"), "told to stop while the tool was running"
        code = result.exit_code or 0
        if result.signal in CRASH_SIGNALS or is_crash_status(code):
            crashed = exactly("crashed"), f"the tool crashed with {result.signal or f'0x{code:X}'}"
            return self._marker(in_trouble=True) or crashed
        if cause := "Ctrl-C" if code == CONTROL_C_STATUS else result.signal:
            return exactly("terminated"), f"ended by {cause}, which we did not send"
        return None

    def _exited(self, code: int) -> tuple[Classification, str | None]:
        classification = self._check.exits.get(code, _UNDECLARED if code else _EXIT_ZERO)
        if classification is _UNDECLARED:
            return classification, (
                f"exit code {code} may be a failed check or a broken tool; "
                f"declare it with --fail-exit {code} or --error-exit {code}"
            )
        if classification.outcome == "pass":
            return self._marker(in_trouble=False) or self._no_files() or (classification, None)
        marker = self._marker(in_trouble=True) if classification.outcome == "fail" else None
        return marker or (classification, f"exit code {code}")

    def _no_files(self) -> tuple[Classification, str] | None:
        """For a tool that ends silently whether it has checked many files or none."""
        check = self._check
        if not (probe := check.files_probe):
            return None
        command = [*check.command, *probe.arguments]
        lines = probe_output(command, check.folder, check.version_timeout, self._stop)
        if lines and not any(probe.shows in line for line in lines):
            return NO_CHECKS, f"no file was checked: {' '.join(probe.arguments)} lists none"
        return None

    def _reported(self, files: "list[ReportFile]", code: int) -> RecordSpool:
        from execmatrix.producers.tool_report import malformed, read_tool_reports  # Slow to import.

        builder, classification = self._builder, self._check.exits.get(code)
        assert self._check.report
        hint = f"; {self._check.report.hint}" if self._check.report.hint else ""
        in_trouble = classification.outcome not in UNTROUBLED if classification else code != 0
        marker = self._marker(in_trouble=in_trouble)
        try:
            spool = read_tool_reports(files, builder, code)
        except InputError as error:
            if classification and classification.outcome in ("skip", "unsupported", "tool-error"):
                return self._single_record(*marker or (classification, f"exit code {code}{hint}"))
            return self._single_record(*malformed(error, code, hint))
        is_addition = marker is not None and marker[0] in self._check.output_markers.values()
        if marker and not (builder.failures.count or is_addition):
            return self._single_record(*marker)
        # A failure in the report may be tolerated, so it must not stand for any other trouble.
        trouble = self._unexplained(code, classification)
        if is_addition or (marker and marker[0].outcome not in (*UNTROUBLED, "fail")):
            trouble = marker
        elif not trouble and builder.failures.count and self._check.stops_early:
            trouble = INCOMPLETE, f"{self._check.stops_early} may have kept tests from running"
        elif not trouble and code and not classification and self._is_around_a_runner():
            trouble = _after_trouble(spool, code)
        if trouble:
            own, facts = builder.check_record(*trouble), {RAN_TESTS: True} if builder.passes else {}
            spool.extend([replace(own, configuration=own.configuration | facts)])
        self.has_passed = bool(builder.passes) and not (trouble or builder.failures.count)
        return spool

    def _is_around_a_runner(self) -> bool:
        return bool(self._seen) and not self._check.is_runner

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


def _after_trouble(spool: RecordSpool, code: int) -> tuple[Classification, str]:
    """How a command ended whose exit code the trouble in these records accounts for."""
    if any(record.outcome == "fail" for record in spool):
        return FAILED, f"exit code {code} after a failed test"
    return _UNDECLARED, f"exit code {code} after the trouble that other records show"


def _strerror(error: BaseException | None) -> str:
    """The system's words without the file name, which may be an argument."""
    return getattr(error, "strerror", None) or "it holds a character that the system refuses"
