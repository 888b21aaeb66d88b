"""Readiness, threads and settlements in words."""

from collections.abc import Iterator, Sequence

from execmatrix.consumers.gate.text import describe
from execmatrix.consumers.listing import bullets, collapse_whitespace, titled
from execmatrix.consumers.pr.settle import Settlement
from execmatrix.consumers.pr.status import Readiness
from execmatrix.consumers.pr.threads import Thread
from execmatrix.support.text import plural, printable, printable_inline, shorten

_MAX_LISTED = 20


def describe_readiness(readiness: Readiness, output: str | None, policy: str | None) -> str:
    snapshot = readiness.snapshot
    judged = f"head {snapshot.head}"
    if snapshot.merge_commit:
        judged += f" and test merge {snapshot.merge_commit}"
    word = "ready" if readiness.ready else "not ready"
    links = [
        f"{record.subject.id}: {record.configuration['url']}"
        for record in snapshot.records
        if record.required and record.outcome != "pass" and "url" in record.configuration
    ]
    sections = [
        printable(f"{snapshot.pull_request} is {word}; judged {judged}"),
        describe(readiness.verdict, [output] if output else [], policy),
        "" if readiness.verdict else "\n".join(titled("Logs", links, _MAX_LISTED)),
        "\n".join(titled("Merging", snapshot.obstacles, _MAX_LISTED)),
        "\n".join(_unfinished(snapshot.waiting_for)),
        "\n".join(_open_threads(snapshot.threads, snapshot.pull_request)),
        *map(printable, snapshot.limitations),
    ]
    return "\n\n".join(filter(None, sections))


def describe_threads(threads: Sequence[Thread]) -> str:
    lines = [plural(len(threads), "unresolved thread")]
    for thread in threads:
        lines += ["", printable(_place(thread))]
        for comment in thread.comments:
            lines.append(f"  {printable(comment.author or '(deleted account)')}:")
            # The bar keeps a comment from passing for a line of ours.
            body = comment.body.expandtabs(4).splitlines()
            lines += (f"  | {printable_inline(line)}".rstrip() for line in body)
    return "\n".join(lines)


def describe_settlement(settlement: Settlement) -> str:
    pull = settlement.pull_request
    at = printable(f"{pull} at {settlement.head}")
    if settlement.ending == "settled":
        lines = [
            f"{at} has settled: all checks have finished, and no thread is open.",
            f"Failed checks settle too; for the verdict: execmatrix pr status {pull}",
            "A reviewer who posts no check cannot be seen at work, and may still comment.",
        ]
    elif settlement.ending == "threads-open":
        lines = [f"{at} needs an answer.", *_open_threads(settlement.threads, pull)]
    else:
        lines = [
            f"{at} did not settle in time.",
            *_unfinished(settlement.waiting_for),
            "To wait longer, run this again or raise --timeout.",
        ]
    if settlement.resolved_count is not None:
        pushed = "changes were pushed" if settlement.pushed_changes else "nothing was pushed"
        resolved = plural(settlement.resolved_count, "thread")
        lines.append(f"Since the earlier answer: {pushed}, {resolved} resolved.")
    return "\n".join(lines)


def _unfinished(names: Sequence[str]) -> Iterator[str]:
    if names:
        yield from titled("Not finished", names, _MAX_LISTED)
        yield "For a check that never starts, look at its workflow's path and branch filters,"
        yield "pending approvals and free runners."


def _open_threads(threads: Sequence[Thread], pull: str) -> Iterator[str]:
    yield plural(len(threads), "unresolved thread")
    if threads:
        yield from bullets(map(_headline, threads), len(threads), _MAX_LISTED)
        yield f"Read them: execmatrix pr threads {pull}"
        yield f"Answer one: execmatrix pr resolve {pull} THREAD --reply TEXT"


def _headline(thread: Thread) -> str:
    opening = collapse_whitespace(thread.comments[0].body) if thread.comments else ""
    return f"{_place(thread)}  {shorten(opening, 60)}"


def _place(thread: Thread) -> str:
    line = "" if thread.line is None else f":{thread.line}"
    return f"{thread.id}  {thread.path}{line}" + (" (outdated)" if thread.outdated else "")
