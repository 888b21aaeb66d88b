"""Running checks side by side, each as often as it may be tried."""

import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import NamedTuple

from execmatrix.contract.meaning import exactly
from execmatrix.producers.check import Check, Machine
from execmatrix.producers.process import Listener
from execmatrix.producers.producing import Attempt
from execmatrix.producers.recording import Recording, fresh_id
from execmatrix.producers.results import Results
from execmatrix.producers.spool import Spool
from execmatrix.producers.stopping import Flag, wait_for_any
from execmatrix.support.errors import ExecmatrixError

_RETRIED = ("fail", "timeout", "tool-error", "unresolved")
_SAVE_SECONDS = 0.1


class Job(NamedTuple):
    """A check, with the means to open its output and its input anew for each attempt."""

    check: Check
    echo: Callable[[], AbstractContextManager[Listener | None]] = nullcontext
    stdin: Callable[[], AbstractContextManager[int]] = lambda: nullcontext(subprocess.DEVNULL)


def run_jobs(jobs: Sequence[Job], machine: Machine, width: int, stop: Flag, into: Results) -> None:
    """Returns when every check has its records. This thread keeps the results file current."""
    waiting = deque(enumerate(jobs))
    failures: list[BaseException] = []
    changed, done = threading.Event(), Flag()
    left = [threading.Thread(target=lambda: work()) for _ in range(min(width, len(jobs)))]

    def work() -> None:
        try:
            while waiting:
                try:
                    index, job = waiting.popleft()
                except IndexError:
                    break
                for records, is_last in _attempts(job, machine, stop):
                    into.add(index, records, is_last=is_last)
                    changed.set()
        except BaseException as error:
            failures.append(error)
            stop.set()
        finally:
            left.remove(threading.current_thread())
            if not left:
                done.set()

    for worker in list(left):
        worker.start()
    while not done.is_set:
        wait_for_any(done, until=time.monotonic() + _SAVE_SECONDS)
        if changed.is_set() and not done.is_set:
            changed.clear()
            with suppress(ExecmatrixError):  # The last save will tell, if the trouble lasts.
                into.show_progress()
    into.save()
    for failure in failures:
        raise failure


def _attempts(job: Job, machine: Machine, stop: Flag) -> Iterator[tuple[Spool, bool]]:
    check, series = job.check, fresh_id()
    for number in range(1, check.attempts + 1):
        configuration: dict[str, object] = {"attempt": number} if check.attempts > 1 else {}
        if configuration and check.report:
            configuration["series"] = series  # Each attempt's report has another digest.
        if stop.is_set:
            message = "the run was told to stop before this check's turn"
            yield (
                Spool([Recording(check, configuration).whole(exactly("not-reached"), message)]),
                True,
            )
            return
        with job.echo() as echo, job.stdin() as stdin:
            records = Attempt(check, machine, stop, configuration).produce(echo, stdin)
        again = number < check.attempts and any(
            record.outcome in _RETRIED and record.reason.code != "expected-failure"
            for record in records
        )
        yield records, not again
        if not again:
            return
