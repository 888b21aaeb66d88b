"""The scheduler: it runs checks in their order or side by side, and retries them."""

import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from itertools import count
from typing import NamedTuple

from msgspec.structs import replace

from execmatrix.contract.classification import exactly
from execmatrix.contract.records import Subject
from execmatrix.contract.rules.consumers import DIRTY_TREE, EDITED_TREE
from execmatrix.producers.attempt import Attempt
from execmatrix.producers.checks.check import Check, Machine
from execmatrix.producers.process.signals import StopEvent
from execmatrix.producers.process.supervise import Listener
from execmatrix.producers.provenance import Checkout
from execmatrix.producers.record_builder import RecordBuilder, fresh_id
from execmatrix.producers.results_file import ResultsFile
from execmatrix.producers.spool import RecordSpool
from execmatrix.support.errors import ExecmatrixError
from execmatrix.support.process import DEVNULL

_RETRIED = ("fail", "timeout", "tool-error", "unresolved")
_SAVE_SECONDS = 0.1
_UNREACHED = "the run was told to stop before this check's turn"


def _reports(check: Check) -> Sequence[str]:
    return check.report.paths if check.report else ()


class ScheduledCheck(NamedTuple):
    """A check, with the means to open its output and its input anew for each attempt."""

    check: Check
    echo: Callable[[], AbstractContextManager[Listener | None]] = nullcontext
    stdin: Callable[[], AbstractContextManager[int]] = lambda: nullcontext(DEVNULL)


class Schedule:
    """A queue of checks. Each starts in its turn, once those that it comes after have ended."""

    def __init__(
        self,
        jobs: Sequence[ScheduledCheck],
        machine: Machine,
        read_checkout: Callable[[str, Sequence[str]], Checkout],
        stop: StopEvent,
        results: ResultsFile,
    ) -> None:
        self._waiting = dict(enumerate(jobs))
        self._machine, self._read_checkout, self._stop, self._results = (
            machine,
            read_checkout,
            stop,
            results,
        )
        self._checkouts = {
            folder: read_checkout(folder, ()) for folder in {job.check.folder for job in jobs}
        }
        self._has_launched = False
        # Of the checks that have ended, whether each passed.
        self._passed: dict[str, bool] = {}
        self._changed = threading.Condition()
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
                    self._results.show_progress()
                worker.join(_SAVE_SECONDS)
        self._results.save()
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
            with self._changed:
                self._passed[job.check.subject.id] = passed
                self._changed.notify_all()

    def _take(self) -> tuple[int, ScheduledCheck] | None:
        with self._changed:
            while self._waiting:
                for index, job in self._waiting.items():
                    if all(name in self._passed for name in job.check.after):
                        return index, self._waiting.pop(index)
                self._changed.wait()
        return None

    def _try_until_passed(self, index: int, job: ScheduledCheck) -> bool:
        series, troubled = fresh_id(), set[Subject]()
        for number in count(1):
            check = self._with_revision(job.check)
            configuration: dict[str, object] = {"attempt": number} if check.attempts > 1 else {}
            if configuration and (check.report or check.hooks != "off"):
                configuration["series"] = series  # Each attempt's report has another digest.
            if check.job:
                configuration["job"] = check.job
            if check.enabled and (why := self._blocker(check)):
                unreached = RecordBuilder(check, configuration).check_record(
                    exactly("not-reached"), why
                )
                self._results.add(index, RecordSpool([unreached]), is_last=True)
                return False
            self._has_launched = True
            attempt = Attempt(check, self._machine, self._stop, configuration)
            with job.echo() as echo, job.stdin() as stdin:
                records = attempt.produce(echo, stdin, partial(self._edits, check))
            if check.attempts > 1:
                attempt.answer_earlier_trouble(records, troubled)
            again = number < check.attempts and any(
                record.outcome in _RETRIED and record.reason.code != "expected-failure"
                for record in records
            )
            self._results.has_overrun |= attempt.has_overrun
            self._results.add(index, records, is_last=not again)
            if not again:
                break
        return attempt.has_passed

    def _with_revision(self, check: Check) -> Check:
        """The check with its revision. What ran before it may have edited the checkout."""
        checkout = self._checkouts[check.folder]
        if self._has_launched and check.enabled and not self._blocker(check):
            now = self._read_checkout(check.folder, _reports(check))
            checkout = checkout if self._stop.is_set else now
        subject = replace(check.subject, revision=checkout.revision)
        return check._replace(subject=subject, limitations=checkout.limitations)

    def _edits(self, check: Check) -> tuple[str, ...]:
        """What must be said once the check has ended: it may have edited what it then tested."""
        if check.limitations or not check.subject.revision or self._stop.is_set:
            return ()
        now = self._read_checkout(check.folder, _reports(check))
        is_edited = DIRTY_TREE in now.limitations or now.revision not in (
            None,
            check.subject.revision,
        )
        return (EDITED_TREE,) if is_edited else ()

    def _blocker(self, check: Check) -> str | None:
        if self._stop.is_set:
            return _UNREACHED
        unmet = [name for name in check.after if not self._passed[name]]
        return f"it comes after {', '.join(unmet)}, which did not pass" if unmet else None
