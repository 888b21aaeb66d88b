"""Running checks side by side, each as often as it may be tried."""

import subprocess
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import NamedTuple

from execmatrix.contract.meaning import exactly
from execmatrix.producers.check import Check, Machine
from execmatrix.producers.process import Listener
from execmatrix.producers.producing import Attempt
from execmatrix.producers.recording import Recording, fresh_id
from execmatrix.producers.results import Results
from execmatrix.producers.spool import Spool
from execmatrix.producers.stopping import Flag
from execmatrix.support.errors import ExecmatrixError

_RETRIED = ("fail", "timeout", "tool-error", "unresolved")
_SAVE_SECONDS = 0.1
_UNREACHED = "the run was told to stop before this check's turn"


class Job(NamedTuple):
    """A check, with the means to open its output and its input anew for each attempt."""

    check: Check
    echo: Callable[[], AbstractContextManager[Listener | None]] = nullcontext
    stdin: Callable[[], AbstractContextManager[int]] = lambda: nullcontext(subprocess.DEVNULL)


def run_jobs(jobs: Sequence[Job], machine: Machine, width: int, stop: Flag, into: Results) -> None:
    """Returns when every check has its records. This thread keeps the results file current."""
    waiting = iter(enumerate(jobs))
    failures: list[BaseException] = []

    def work() -> None:
        try:
            for index, job in waiting:
                _try_until_passed(job, machine, stop, into, index)
        except BaseException as error:
            failures.append(error)
            stop.set()

    workers = [threading.Thread(target=work) for _ in range(min(width, len(jobs)))]
    for worker in workers:
        worker.start()
    for worker in workers:
        while worker.is_alive():
            with suppress(ExecmatrixError):  # The last save will tell, if the trouble lasts.
                into.show_progress()
            worker.join(_SAVE_SECONDS)
    into.save()
    for failure in failures:
        raise failure


def _try_until_passed(job: Job, machine: Machine, stop: Flag, into: Results, index: int) -> None:
    check, series = job.check, fresh_id()
    for number in range(1, check.attempts + 1):
        configuration: dict[str, object] = {"attempt": number} if check.attempts > 1 else {}
        if configuration and check.report:
            configuration["series"] = series  # Each attempt's report has another digest.
        if stop.is_set and check.enabled:
            unreached = Recording(check, configuration).whole(exactly("not-reached"), _UNREACHED)
            into.add(index, Spool([unreached]), is_last=True)
            return
        attempt = Attempt(check, machine, stop, configuration)
        with job.echo() as echo, job.stdin() as stdin:
            records = attempt.produce(echo, stdin)
        again = number < check.attempts and any(
            record.outcome in _RETRIED and record.reason.code != "expected-failure"
            for record in records
        )
        into.has_overrun |= attempt.has_overrun
        into.add(index, records, is_last=not again)
        if not again:
            return
