"""Putting a check to a producer, while the probe's journal and the harness's clock record it."""

import marshal
import mmap
import os
import shutil
import sys
import time
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from importlib.util import MAGIC_NUMBER
from pathlib import Path
from string import Template

import msgspec

from execfixtures.case import Scenario
from execfixtures.producer.cases import PROBE, TOO_LONG
from execmatrix.harness.judges.base import located
from execmatrix.harness.levels import left_out_by
from execmatrix.harness.participants.error import ParticipantError, read_answer
from execmatrix.harness.participants.session import Session, secret_variables
from execmatrix.harness.platforms import THIS_PLATFORM
from execmatrix.harness.results import Exchange, Transcript
from execmatrix.harness.witness import probe
from execmatrix.harness.witness.behaviour import timing_faults
from execmatrix.harness.witness.evidence import (
    MAX_GRACE_MS,
    Execution,
    JournalEvent,
    Observed,
    ProbePlan,
)
from execmatrix.harness.witness.facts import repeated_private_values
from execmatrix.harness.witness.probe import JOURNAL
from execmatrix.protocol.messages import Json, RecordsAnswer
from execmatrix.support.digests import digest_of
from execmatrix.support.limits import MIB

_SURVIVOR_POLL_SECONDS = 0.005

# Outside its environment, a copied interpreter would not find its library.
_INTERPRETER = str(Path(getattr(sys, "_base_executable", sys.executable)).resolve())
# Linux limits each argument. The others limit them all together, and Windows to far less.
_LONGEST_ARGUMENT = 32 * mmap.PAGESIZE if sys.platform in ("linux", "win32") else 4 * MIB
# The clocks of Windows may lag by a tick, each at both ends.
_COARSE_MICROSECONDS = 32_000 if sys.platform == "win32" else 0
# A process takes longer to start on Windows.
_STRETCHES_ON = {"posix": (1, 3, 9, 27), "windows": (3, 9, 27, 81)}
_STRETCHES = _STRETCHES_ON[THIS_PLATFORM]
# How often in a row a fault of timing must show before it counts.
_RECURRENCES = 5
_POLL_SECONDS = 0.005
_DYING_SECONDS = 0.1
_EARLIER_VERSION = [["write", 1, "tool 0.0.1\n", 1], ["exit", 0]]


class ProbeJournal:
    """A new, empty journal. Leaving the `with` block ends every probe that still lingers."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / JOURNAL
        self._file = self._path.open("w+b", buffering=0)
        self._read = 0
        self._events: list[JournalEvent] = []
        self._beats: dict[int, JournalEvent] = {}

    def __enter__(self) -> "ProbeJournal":
        return self

    def __exit__(self, *_: object) -> None:
        try:
            with suppress(OSError):  # On Windows, a probe that is being killed may hold it.
                self._path.with_name(probe.PLAN).unlink()
            self.survivors(1)
        finally:
            self._file.close()
            with suppress(OSError):
                self._path.unlink()

    def events(self) -> list[JournalEvent]:
        """All so far, in order, but only the last heartbeat of each process."""
        self._file.seek(self._read)
        data = self._file.readall()
        for line in data[: data.rfind(b"\n") + 1].splitlines(keepends=True):
            self._read += len(line)
            event = _event(line)
            if event.what == "alive":
                self._beats[event.pid] = event
            else:
                self._events.append(event)
        return sorted([*self._events, *self._beats.values()], key=lambda event: event.at)

    def survivors(self, seconds: float, spared: Collection[str] = ()) -> list[str]:
        """Who still lives after this time. It is not spent on waiting for those who are spared."""
        until = time.monotonic() + seconds
        while True:
            alive = [e.who for e in self.events() if e.what == "start" and self._lives(e.pid)]
            if set(alive) <= set(spared) or time.monotonic() > until:
                return alive
            time.sleep(_SURVIVOR_POLL_SECONDS)

    def _lives(self, pid: int) -> bool:
        try:
            probe.lock(self._file.fileno(), pid, only_look=True)
        except OSError:
            return True
        return False


def _event(line: bytes) -> JournalEvent:
    try:
        return msgspec.json.decode(line, type=JournalEvent)
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise ParticipantError("setup-error", f"something else has written to {JOURNAL}") from None


def _install_interpreter(path: Path) -> None:
    if sys.platform != "win32":
        path.symlink_to(_INTERPRETER)
        return
    # A link takes a privilege there, so it is the launcher that a virtual environment has.
    scripts = Path(os.__file__).parent / "venv" / "scripts" / "nt"
    launcher = next(scripts.glob("venvlauncher*.exe"), scripts / "python.exe")
    shutil.copyfile(launcher, f"{path}.exe")
    path.with_name("pyvenv.cfg").write_text(f"home = {Path(_INTERPRETER).parent}\n", "utf-8")


@cache
def _compiled_probe() -> bytes:
    """A .pyc file, whose header says nothing but the version. Compiling is a fifth of a start."""
    code = compile(Path(probe.__file__).read_bytes(), PROBE, "exec")
    return MAGIC_NUMBER + bytes(12) + marshal.dumps(code)


def _request_of(scenario: Scenario, folder: str, stretch: int, longest_argument: int) -> Json:
    """The request on this machine. Only a deadline that is meant to pass is stretched."""
    request = located(scenario.request, folder)
    check = request["check"]
    check["command"] = [
        "x" * (longest_argument + 1) if word == TOO_LONG else word for word in check["command"]
    ]
    if scenario.expected["plan"]["deadlinePasses"]:
        check["timeoutMs"] *= stretch
    return request


def matches_scenario(scenario: Scenario, transcript: Transcript) -> bool:
    """Whether a stored transcript has this scenario's requests, and a journal for each."""
    try:
        observed = msgspec.convert(transcript.observed, Observed)
    except msgspec.ValidationError:
        return False
    if observed.stretch not in _STRETCHES_ON[observed.platform]:
        return False
    request = _request_of(scenario, transcript.folder, observed.stretch, observed.longest_argument)
    runs: int = scenario.expected["plan"]["runs"]
    asked = [exchange.request for exchange in transcript.exchanges]
    return asked == [request] * runs and len(observed.executions) == runs


class ProducerTrial:
    """One case, repeated with a longer deadline for as long as it proves nothing."""

    def __init__(self, scenario: Scenario, session: Session, folder: Path) -> None:
        self.scenario = scenario
        self.session = session
        self.folder = folder
        self.plan = msgspec.convert(
            located(scenario.expected["plan"], folder.as_posix()), ProbePlan
        )
        self.report_digest: str | None = None
        for step in self.plan.steps:
            if step[0] == "save" and "${" in step[2]:
                step[2] = Template(step[2]).safe_substitute(secret_variables(session.secret))
                self.report_digest = digest_of(step[2].encode())

    def run(self) -> Transcript:
        (self.folder / PROBE).write_bytes(_compiled_probe())
        if self.plan.tool:
            _install_interpreter(self.folder / self.plan.tool)
        for name, target in self.plan.links.items():
            (self.folder / name).parent.mkdir(exist_ok=True)
            (self.folder / name).symlink_to(target)
        hello = self.session.start()
        for stretch in _STRETCHES:
            request = _request_of(self.scenario, self.folder.as_posix(), stretch, _LONGEST_ARGUMENT)
            runs = [self._run(request, stretch == _STRETCHES[-1]) for _ in range(self.plan.runs)]
            if all(runs):
                break
        exchanges = [run[0] for run in runs if run]
        observed = Observed(
            stretch,
            _LONGEST_ARGUMENT,
            _INTERPRETER,
            repeated_private_values(exchanges, self.session.secret),
            [run[1] for run in runs if run],
            self.report_digest,
            left_out_by(hello),
            THIS_PLATFORM,
        )
        plain = msgspec.json.decode(msgspec.json.encode(observed))
        return Transcript(self.folder.as_posix(), exchanges, plain)

    def _run(self, request: Json, is_last: bool) -> tuple[Exchange, Execution] | None:
        """None if the case has to be repeated with a longer deadline."""
        timeout_ms = request["check"]["timeoutMs"] if self.plan.deadline_passes else 0
        if self.plan.rehearsal:
            self._watch(request, timeout_ms, is_rehearsal=True)
        for _ in range(_RECURRENCES):
            run = self._run_once(request, timeout_ms, is_last)
            # A tool that was left to give up proves the fault by itself, and takes long.
            if not run or run[1].events("tool", "outlived"):
                break
            if not any(timing_faults(self.plan, run[1], timeout_ms)):
                break
        return run

    def _run_once(
        self, request: Json, timeout_ms: int, is_last: bool
    ) -> tuple[Exchange, Execution] | None:
        try:
            exchange, seen = self._watch(request, timeout_ms)
        except ParticipantError as error:
            # A signal that follows the tool's SIGTERM may find the producer past its handler.
            if is_last or "term" not in self.plan.cancel_after or error.reason != "process-error":
                raise
            return None
        finally:
            if self.plan.cancel_after:
                self.session.stop(grace=0)
        is_early = seen.answered < seen.sent + timeout_ms * 1000 - seen.slack
        if not timeout_ms or is_early or seen.was_ready_within(timeout_ms):
            return exchange, seen
        if not is_last:
            return None
        if seen.events("tool"):
            problem = f"the tool was not ready {timeout_ms} ms after the request"
            raise ParticipantError("setup-error", f"{problem}, so the case proves nothing")
        return exchange, seen

    def _watch(
        self, request: Json, timeout_ms: int, is_rehearsal: bool = False
    ) -> tuple[Exchange, Execution]:
        session = self.session
        # A probe that nobody ends gives up after this time, which the patience must outlast.
        lifetime = (timeout_ms + MAX_GRACE_MS) / 1000 + session.patience / 4
        is_stopped = timeout_ms or self.plan.cancel_after
        extra = max(0, lifetime - session.patience * 3 / 4) if is_stopped else 0
        if self.plan.restart:
            session.stop()
        session.start()
        self._lay_out(lifetime, timeout_ms, is_rehearsal)
        with ProbeJournal(self.folder) as journal:
            offset, sent = _clock_offset(), _now()
            session.send(request)
            cancelled = self._cancel(journal, session.patience + extra)
            exchange = session.receive(extra)
            answered, drift = _now(), abs(_clock_offset() - offset) + _COARSE_MICROSECONDS
            # A process that was sent SIGKILL takes a moment to go.
            if ["fork", "daemon"] in self.plan.steps:
                time.sleep(_DYING_SECONDS)
            spared = ("daemon",) if _has_output_digest(exchange) else ("daemon", "escapee")
            alive = journal.survivors(session.patience / 10, spared)
            return exchange, Execution(sent, cancelled, answered, drift, journal.events(), alive)

    def _lay_out(self, lifetime: float, timeout_ms: int, is_rehearsal: bool) -> None:
        """Put back what an earlier run has changed. A rehearsal has other inputs and version."""
        for step in self.plan.steps:
            if step[0] == "save":
                Path(step[1]).unlink(missing_ok=True)
                Path(step[1]).parent.mkdir(exist_ok=True)
        for name, content in self.scenario.files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            data = content * self.plan.repeated_files.get(name, 1)
            path.write_bytes(data[::-1] if is_rehearsal else data)
            # A file of no age keeps the file system's own date, which no later write precedes.
            if age := self.plan.file_ages.get(name, 3600):
                os.utime(path, (time.time() - age,) * 2)
        version_timeout_ms = self.scenario.request["check"]["versionTimeoutMs"]
        plan = {
            "lifetime": lifetime,
            "timeouts": {"tool": timeout_ms / 1000, "version": (version_timeout_ms or 0) / 1000},
            "grace": MAX_GRACE_MS / 1000,
            "tool": self.plan.steps,
            "version": _EARLIER_VERSION if is_rehearsal else self.plan.version_steps,
        }
        (self.folder / probe.PLAN).write_bytes(marshal.dumps(plan))

    def _cancel(self, journal: ProbeJournal, seconds: float) -> int | None:
        """Send SIGTERM after each of the planned events, and say when the first was sent."""
        cancelled = None
        until = time.monotonic() + seconds
        for what in self.plan.cancel_after:
            while not any(e.who == "tool" and e.what == what for e in journal.events()):
                if self.session.poll(_POLL_SECONDS) or time.monotonic() > until:
                    return cancelled
            cancelled = cancelled or _now()
            self.session.terminate_group()
        return cancelled


def _has_output_digest(exchange: Exchange) -> bool:
    records = read_answer(exchange, RecordsAnswer).records
    return any(record.get("outputDigest") for record in records)


def _now() -> int:
    return time.time_ns() // 1000


def _clock_offset() -> int:
    return _now() - time.monotonic_ns() // 1000
