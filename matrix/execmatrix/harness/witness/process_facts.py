"""What a record says about the process, against the journal and the harness's clock."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from execmatrix.contract.rules import producers as rules
from execmatrix.contract.spelling import parse_time
from execmatrix.contract.violation import shown
from execmatrix.harness.transcript import Finding
from execmatrix.harness.witness.evidence import Hearing
from execmatrix.harness.witness.findings import among
from execmatrix.protocol.messages import Json

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_SECOND = 1_000_000
_FRACTION = re.compile(r"\.([0-9]+)")


def process_facts(hearing: Hearing, record: Json) -> Iterator[Finding]:
    """Each finding is about one field, and is named after it."""
    seen = hearing.seen
    events = seen.events("tool")
    first, last = events[0].at, events[-1].at
    yield from _time(record, "startedAt", seen.sent - seen.slack, first + seen.slack)
    yield from _time(record, "completedAt", last - seen.slack, seen.answered + seen.slack)
    shortest = max(0, last - first - seen.slack) / 1000
    longest = (seen.answered - seen.sent + seen.slack) / 1000
    if (duration := record["durationMs"]) is None or not shortest <= duration <= longest:
        expected = f"{shortest:.1f} to {longest:.1f}"
        yield Finding(rules.WITNESSED_DURATION.id, "durationMs", expected, shown(duration))
    endings = _endings(hearing)
    if (record["exitCode"], record["signal"]) not in endings:
        yield from among(rules.WITNESSED_ENDING.id, record, "exitCode", endings[0][0])
        yield from among(rules.WITNESSED_ENDING.id, record, "signal", endings[0][1])
    yield from _output(hearing, record, last)


def _time(record: Json, field: str, earliest: int, latest: int) -> Iterator[Finding]:
    if written := record[field]:
        # A time that was cut off or rounded is less than one unit of its last digit away.
        fraction = _FRACTION.search(written)
        unit = _SECOND // 10 ** min(6, len(fraction[1]) if fraction else 0)
        instant = (parse_time(written) - _EPOCH) // _MICROSECOND
        if earliest - unit <= instant <= latest + unit:
            return
    bounds = " to ".join(
        (_EPOCH + bound * _MICROSECOND).isoformat() for bound in (earliest, latest)
    )
    yield Finding(rules.WITNESSED_TIMES.id, field, bounds, shown(written))


def _endings(hearing: Hearing) -> list[tuple[object, object]]:
    """The exit code and signal that waiting for the tool can have returned, the likeliest first."""
    killed = (None, "SIGKILL")
    if own := hearing.seen.events("tool", "exit", "die"):
        ending = (own[-1].detail, None) if own[-1].what == "exit" else (None, own[-1].detail)
        # SIGKILL may come between the journal's last line and the end that it announces.
        return [ending, killed] if hearing.is_stopped and hearing.grace_may_be_over else [ending]
    # Without a handler, the first fatal signal decides, however soon another follows.
    return [killed if any(step[0] == "trap" for step in hearing.plan.steps) else (None, "SIGTERM")]


def _output(hearing: Hearing, record: Json, ended: int) -> Iterator[Finding]:
    seen, rule = hearing.seen, rules.WITNESSED_OUTPUT.id
    true: list[str | None] = [hearing.truth.output_digest]
    if "escapee" in seen.alive or seen.events("escapee", "outlived"):
        true = [None]
    elif hearing.is_stopped or not seen.events("tool", "exit"):
        yield from among(rule, record, "outputDigest", *true, None)
        return
    elif seen.answered + seen.slack >= ended + _SECOND:
        true.append(None)
    yield from among(rule, record, "outputDigest", *true)
    if None in true and record["outputDigest"] is None and not any(record["limitations"]):
        yield Finding(rule, "outputDigest", "a digest, or a limitation that explains null", "null")
