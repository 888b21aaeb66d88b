"""Checking a record's facts against the evidence, and finding private values in it."""

import ntpath
import os
import posixpath
import re
import socket
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta

from execfixtures import levels
from execmatrix.contract.rules import producers as rules
from execmatrix.contract.rules.producers import NOTHING_PRIVATE
from execmatrix.contract.rules.rule import Rule
from execmatrix.contract.spelling import parse_time
from execmatrix.contract.violation import shown
from execmatrix.harness.participants.error import read_answer
from execmatrix.harness.participants.session import secret_variables
from execmatrix.harness.results import Exchange, Finding
from execmatrix.harness.witness.evidence import Evidence, among
from execmatrix.protocol.messages import Json, RecordsAnswer

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_SECOND = 1_000_000
_FRACTION = re.compile(r"\.([0-9]+)")
_HOST = "the host name"
# A value such as "node" or "1" may well stand in a record for another reason.
_DISTINCTIVE = re.compile(r"(?=.*[a-z])(?=.*[0-9.:]).{8}|.{20}", re.IGNORECASE)


def check_facts(evidence: Evidence, record: Json) -> Iterator[Finding]:
    """Without a launch, a producer may leave out what it has not come to look at."""
    check, expected = evidence.check, evidence.expected
    yield from among(
        rules.CHECK_IS_IDENTIFIED.id, record, "subject.revision", check.subject.revision
    )
    lower = ("test-only", "synthetic") if check.artifact_status == "real" else ()
    yield from among(
        rules.CHECK_IS_IDENTIFIED.id, record, "artifactStatus", check.artifact_status, *lower
    )
    limits = [check.timeout_ms] if expected.launched else [None, check.timeout_ms]
    yield from among(rules.LIMITS_IN_FORCE.id, record, "resourceLimits.timeoutMs", *limits)
    digests = record["inputDigests"]
    are_due = expected.launched and levels.INPUTS not in evidence.observed.left_out
    for name in sorted({*digests, *(expected.input_digests if are_due else ())}):
        if (got := digests.get(name)) != (true := expected.input_digests.get(name)):
            about = f"inputDigests.{name}"
            yield Finding(rules.WITNESSED_INPUTS.id, about, shown(true), shown(got))
    yield from _tool(evidence, record)
    yield from _version(evidence, record)
    yield from leaks(
        record, {"an argument of the tool": expected.token, **evidence.observed.private}
    )
    if expected.password:
        yield from leaks(record, {"a URL's password": expected.password}, rules.URLS_ARE_MASKED)


def _tool(evidence: Evidence, record: Json) -> Iterator[Finding]:
    rule, program = rules.WITNESSED_TOOL.id, evidence.check.command[0]
    name = posixpath.basename(program)
    unnamed = [] if evidence.expected.launched and record["origin"] is None else [None]
    yield from among(rule, record, "tool.id", name, program, *unnamed)
    paths = [program, f"{evidence.check.folder}/{name}", f"{evidence.expected.folder}/{name}"]
    if evidence.plan.tool and name == program:
        # Where PATH leads is the producer's own affair.
        return
    if evidence.plan.tool:
        paths.append(evidence.observed.interpreter)
    source = record["tool"]["source"] or ""
    if evidence.observed.platform == "windows":
        is_true = ntpath.normcase(ntpath.normpath(source)).removesuffix(".exe") in (
            ntpath.normcase(ntpath.normpath(path)).removesuffix(".exe") for path in paths
        )
    else:
        is_true = posixpath.normpath(source) in paths
    if not is_true:
        yield from among(rule, record, "tool.source", None, *paths)


def _version(evidence: Evidence, record: Json) -> Iterator[Finding]:
    rule, reported = rules.WITNESSED_VERSION.id, record["tool"]["version"]
    printed = evidence.expected.version if evidence.seen.events("version", "exit") else None
    # A producer may ask for the version last, and not come to that once it is told to stop.
    is_due = evidence.expected.launched and (printed is not None or not evidence.plan.cancel_after)
    if reported is None:
        is_due = is_due and levels.VERSION not in evidence.observed.left_out
        if is_due and evidence.expected.version:
            yield Finding(rule, "tool.version", shown(evidence.expected.version), "null")
        elif is_due and evidence.check.version_command and not any(record["limitations"]):
            yield Finding(rule, "limitations", "one that says why there is no version", "none")
    elif not printed or not re.search(rf"(?<![\d.]){re.escape(printed)}(?![\w.+-])", reported):
        yield Finding(rule, "tool.version", shown(printed), shown(reported))


def process_facts(evidence: Evidence, record: Json) -> Iterator[Finding]:
    """Each finding is about one field, and is named after it."""
    seen = evidence.seen
    events = seen.events("tool")
    first, last = events[0].at, events[-1].at
    yield from _time(record, "startedAt", seen.sent - seen.slack, first + seen.slack)
    yield from _time(record, "completedAt", last - seen.slack, seen.answered + seen.slack)
    shortest = max(0, last - first - seen.slack) / 1000
    longest = (seen.answered - seen.sent + seen.slack) / 1000
    if (duration := record["durationMs"]) is None or not shortest <= duration <= longest:
        expected = f"{shortest:.1f} to {longest:.1f}"
        yield Finding(rules.WITNESSED_DURATION.id, "durationMs", expected, shown(duration))
    endings = _endings(evidence, record["exitCode"])
    if (record["exitCode"], record["signal"]) not in endings:
        yield from among(rules.WITNESSED_ENDING.id, record, "exitCode", endings[0][0])
        yield from among(rules.WITNESSED_ENDING.id, record, "signal", endings[0][1])
    yield from _output(evidence, record, last)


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


def _endings(evidence: Evidence, stated_code: int | None) -> list[tuple[object, object]]:
    """The exit code and signal that waiting for the tool can have returned, the likeliest first."""
    killed = (None, "SIGKILL")
    if own := evidence.seen.events("tool", "exit", "die"):
        ending = (own[-1].detail, None) if own[-1].what == "exit" else (None, own[-1].detail)
        # SIGKILL may come between the journal's last line and the end that it announces.
        return [ending, killed] if evidence.is_stopped and evidence.grace_may_be_over else [ending]
    if evidence.observed.platform == "windows":
        # Whoever ends a process chooses its exit code, and some runtimes name a signal instead.
        return [(stated_code or 1, None), (None, "SIGTERM"), killed]
    # Without a handler, the first fatal signal decides, however soon another follows.
    return [killed if any(step[0] == "trap" for step in evidence.plan.steps) else (None, "SIGTERM")]


def _output(evidence: Evidence, record: Json, ended: int) -> Iterator[Finding]:
    seen, rule = evidence.seen, rules.WITNESSED_OUTPUT.id
    if record["outputDigest"] is None and levels.OUTPUT in evidence.observed.left_out:
        return
    if any(step[0] == "linger" and step[1:] for step in evidence.plan.steps):
        # How much a tool that keeps printing got out is not known.
        return
    true: list[str | None] = [evidence.expected.output_digest]
    if "escapee" in seen.alive or seen.events("escapee", "outlived"):
        true = [None]
    elif evidence.is_stopped or not seen.events("tool", "exit"):
        yield from among(rule, record, "outputDigest", *true, None)
        return
    elif seen.answered + seen.slack >= ended + _SECOND:
        true.append(None)
    yield from among(rule, record, "outputDigest", *true)
    if None in true and record["outputDigest"] is None and not any(record["limitations"]):
        yield Finding(rule, "outputDigest", "a digest, or a limitation that explains null", "null")


def repeated_private_values(exchanges: Sequence[Exchange], secret: str) -> dict[str, str]:
    """Only values that were given away already, so that a transcript adds no leak of its own."""
    # A secret's start is what remains where a message was cut inside it.
    values = {f"the variable {name}": v[:12] for name, v in secret_variables(secret).items()}
    values[_HOST] = socket.gethostname()
    records = [record for e in exchanges for record in read_answer(e, RecordsAnswer).records]
    if configured := set(_texts([record.get("configuration") for record in records])):
        for name, value in os.environ.items():
            is_named = {name, value} <= configured or f"{name}={value}" in configured
            if value and (is_named or (name == "PATH" and os.pathsep in value)):
                values[f"the variable {name}"] = value
    return {
        name: value
        for name, value in values.items()
        if any(any(leaks(record, {name: value})) for record in records)
    }


def leaks(
    record: Json, private: Mapping[str, str], rule: Rule = NOTHING_PRIVATE
) -> Iterator[Finding]:
    for field, value in record.items():
        for name, secret in private.items():
            if any(_gives_away(field, text, name, secret) for text in _texts(value)):
                yield Finding(rule.id, field, "nothing private", name)


def _gives_away(field: str, text: str, name: str, secret: str) -> bool:
    if not _DISTINCTIVE.match(secret):
        return field == "configuration" and secret in (text, *re.split("[=@]", text, maxsplit=1))
    # A path may lead through a folder that is named after the host.
    return secret in text and not (name == _HOST and field == "tool")


def _texts(value: object) -> Iterator[str]:
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, str):
            yield item
        elif isinstance(item, dict):
            waiting += [*item, *item.values()]
        elif isinstance(item, list):
            waiting += item
