"""Running checks in their order or side by side, each as often as it may be tried."""

import subprocess
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from itertools import count
from typing import NamedTuple

from msgspec.structs import replace

from execmatrix.contract.classification import exactly
from execmatrix.producers.attempt import Attempt
from execmatrix.producers.checks.check import Check, Machine
from execmatrix.producers.process.signals import StopEvent
from execmatrix.producers.process.supervise import Listener
from execmatrix.producers.provenance import Checkout
from execmatrix.producers.record_builder import RecordBuilder, fresh_id
from execmatrix.producers.results_file import ResultsFile
from execmatrix.producers.spool import Spool
from execmatrix.support.errors import ExecmatrixError

_RETRIED = ("fail", "timeout", "tool-error", "unresolved")
_SAVE_SECONDS = 0.1
_UNREACHED = "the run was told to stop before this check's turn"


class ScheduledCheck(NamedTuple):
    """A check, with the means to open its output and its input anew for each attempt."""

    check: Check
    echo: Callable[[], AbstractContextManager[Listener | None]] = nullcontext
    stdin: Callable[[], AbstractContextManager[int]] = lambda: nullcontext(subprocess.DEVNULL)


class Schedule:
    """Starts each check once those that it comes after have ended, and otherwise in their order."""

    def __init__(
        self,
        jobs: Sequence[ScheduledCheck],
        machine: Machine,
        look: Callable[[str], Checkout],
        stop: StopEvent,
        into: ResultsFile,
    ) -> None:
        self._waiting = dict(enumerate(jobs))
        self._machine, self._look, self._stop, self._into = machine, look, stop, into
        self._checkouts = {folder: look(folder) for folder in {job.check.folder for job in jobs}}
        self._has_launched = False
        # Of the checks that have ended, whether each passed.
        self._passed: dict[str, bool] = {}
        self._turn = threading.Condition()
        self._failures: list[BaseException] = []

    def run(self, width: int) -> None:
        """Returns when every check has its records. This thread keeps the results file current."""
        width = min(width, len(self._waiting))
        workers = [threading.Thread(target=self._work) for _ in range(width)]
        for worker in workers:
            worker.start()
        for worker in workers:
            while worker.is_alive():
                with suppress(ExecmatrixError):  # The last save will tell, if the trouble lasts.
                    self._into.show_progress()
                worker.join(_SAVE_SECONDS)
        self._into.save()
        for failure in self._failures:
            raise failure

    def _work(self) -> None:
        while taken := self._take():
            index, job = taken
            passed = False
            try:
                passed = self._try_until_passed(index, job)
            except BaseException as error:
                self._failures.append(error)
                self._stop.set()
            with self._turn:
                self._passed[job.check.subject.id] = passed
                self._turn.notify_all()

    def _take(self) -> tuple[int, ScheduledCheck] | None:
        with self._turn:
            while self._waiting:
                for index, job in self._waiting.items():
                    if all(name in self._passed for name in job.check.after):
                        return index, self._waiting.pop(index)
                self._turn.wait()
        return None

    def _try_until_passed(self, index: int, job: ScheduledCheck) -> bool:
        series, has_failed_whole = fresh_id(), False
        for number in count(1):
            check = self._placed(job.check)
            configuration: dict[str, object] = {"attempt": number} if check.attempts > 1 else {}
            if configuration and check.report:
                configuration["series"] = series  # Each attempt's report has another digest.
            if check.enabled and (why := self._hindrance(check)):
                unreached = RecordBuilder(check, configuration).whole(exactly("not-reached"), why)
                self._into.add(index, Spool([unreached]), is_last=True)
                return False
            self._has_launched = True
            attempt = Attempt(check, self._machine, self._stop, configuration)
            with job.echo() as echo, job.stdin() as stdin:
                records = attempt.produce(echo, stdin)
            if has_failed_whole:
                attempt.add_whole_pass(records)
            again = False
            for record in records if number < check.attempts else ():
                if record.outcome in _RETRIED and record.reason.code != "expected-failure":
                    again = True
                    has_failed_whole |= record.subject.id == check.subject.id
            self._into.has_overrun |= attempt.has_overrun
            self._into.add(index, records, is_last=not again)
            if not again:
                break
        return attempt.has_passed

    def _placed(self, check: Check) -> Check:
        """The check with its revision. What ran before it may have edited the checkout."""
        checkout = self._checkouts[check.folder]
        if self._has_launched and check.enabled and not self._hindrance(check):
            now = self._look(check.folder)
            checkout = checkout if self._stop.is_set else now
        subject = replace(check.subject, revision=checkout.revision)
        return check._replace(subject=subject, limitations=checkout.limitations)

    def _hindrance(self, check: Check) -> str | None:
        if self._stop.is_set:
            return _UNREACHED
        unmet = [name for name in check.after if not self._passed[name]]
        return f"it comes after {', '.join(unmet)}, which did not pass" if unmet else None
