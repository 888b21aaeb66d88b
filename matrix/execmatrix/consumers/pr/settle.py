"""Waiting until a pull request needs an answer or has nothing more to say."""

import json
import time
from collections.abc import Callable
from typing import Literal, TypeAlias

import msgspec

from execmatrix.consumers.pr.github.address import connect
from execmatrix.consumers.pr.records import OWN_JOB
from execmatrix.consumers.pr.status import Snapshot, read_snapshot
from execmatrix.consumers.pr.threads import Thread
from execmatrix.support.errors import ExecmatrixError, InputError
from execmatrix.support.files import StrPath, input_name, open_input

SettleOutcome: TypeAlias = Literal["settled", "threads-open", "timed-out"]

# The last poll starts at the bound, and may still need a retry.
_GRACE_SECONDS = 5


class Settlement(msgspec.Struct, frozen=True):
    """The result of one turn of the respond loop. What was not observed is None.

    `settled` is not green: failed checks settle too.
    """

    pull_request: str
    head: str
    ending: SettleOutcome
    pushed_changes: bool | None
    resolved_count: int | None
    final_unresolved: int
    checks_terminal: bool | None
    waiting_for: list[str]
    threads: list[Thread]


def pr_settle(
    pull_request: str | None = None,
    *,
    since: Settlement | None = None,
    timeout: float = 1800,
    interval: float | None = None,
    on_wait: Callable[[list[str]], None] | None = None,
) -> Settlement:
    """Poll until a thread is open, all checks have finished, or `timeout` seconds have passed.

    Without an `interval`, pauses grow from 5 to 30 seconds, which spares the rate limit.
    """
    start = time.monotonic()
    with connect(pull_request, timeout + _GRACE_SECONDS) as (client, pull):
        if since and since.pull_request.lower() != str(pull).lower():
            raise ExecmatrixError(f"the earlier answer is for {since.pull_request}, not for {pull}")
        previous = None
        while True:
            snapshot = read_snapshot(client, pull)
            terminal = _checks_terminal(snapshot, previous)
            elapsed = time.monotonic() - start
            if snapshot.threads or terminal or elapsed >= timeout:
                return _settlement(snapshot, terminal, since)
            if on_wait and (previous is None or previous.waiting_for != snapshot.waiting_for):
                on_wait(snapshot.waiting_for)
            pause = min(5 + elapsed / 10, 30) if interval is None else interval
            time.sleep(min(pause, timeout - elapsed))
            previous = snapshot


def _checks_terminal(snapshot: Snapshot, previous: Snapshot | None) -> bool | None:
    if snapshot.waiting_for or _has_checks(snapshot):
        return not snapshot.waiting_for
    # Just after a push, checks may be yet to appear: only a second look shows that there are none.
    seen_empty = previous and previous.head == snapshot.head and not _has_checks(previous)
    return True if seen_empty else None


def _has_checks(snapshot: Snapshot) -> bool:
    return not all(record.subject.id.endswith(OWN_JOB) for record in snapshot.records)


def _settlement(snapshot: Snapshot, terminal: bool | None, since: Settlement | None) -> Settlement:
    resolved = set(snapshot.resolved_threads)
    return Settlement(
        pull_request=snapshot.pull_request,
        head=snapshot.head,
        ending="threads-open" if snapshot.threads else "settled" if terminal else "timed-out",
        pushed_changes=since.head != snapshot.head if since else None,
        resolved_count=sum(thread.id in resolved for thread in since.threads) if since else None,
        final_unresolved=len(snapshot.threads),
        checks_terminal=terminal,
        waiting_for=snapshot.waiting_for,
        threads=snapshot.threads,
    )


def load_settlement(path: StrPath) -> Settlement:
    """An answer that `pr settle --json` printed earlier."""
    with open_input(path) as stream:
        content = stream.read()
    if not content.strip():
        problem = "is empty; if the shell emptied it, send the new answer to another file"
        raise InputError(input_name(path), problem)
    try:
        # Unlike msgspec, this parser reads the UTF-16 that PowerShell's `>` writes.
        return msgspec.convert(json.loads(content), Settlement)
    except (ValueError, RecursionError) as error:
        problem = f"is not an answer of `pr settle --json`: {error}"
        raise InputError(input_name(path), problem) from None
