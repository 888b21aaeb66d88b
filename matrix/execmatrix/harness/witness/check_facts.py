"""What every record says about its check, its inputs and its tool."""

import posixpath
import re
from collections.abc import Iterator

from execmatrix.contract.rules import producers as rules
from execmatrix.contract.violation import shown
from execmatrix.harness.transcript import Finding
from execmatrix.harness.witness.evidence import Hearing
from execmatrix.harness.witness.findings import among
from execmatrix.harness.witness.privacy import leaks
from execmatrix.protocol.messages import Json


def check_facts(hearing: Hearing, record: Json) -> Iterator[Finding]:
    """Without a launch, a producer may leave out what it has not come to look at."""
    check, truth = hearing.check, hearing.truth
    yield from among(
        rules.CHECK_IS_IDENTIFIED.id, record, "subject.revision", check.subject.revision
    )
    lower = ("test-only", "synthetic") if check.artifact_status == "real" else ()
    yield from among(
        rules.CHECK_IS_IDENTIFIED.id, record, "artifactStatus", check.artifact_status, *lower
    )
    limits = [check.timeout_ms] if truth.launched else [None, check.timeout_ms]
    yield from among(rules.LIMITS_IN_FORCE.id, record, "resourceLimits.timeoutMs", *limits)
    digests = record["inputDigests"]
    for name in sorted({*digests, *(truth.input_digests if truth.launched else ())}):
        if (got := digests.get(name)) != (true := truth.input_digests.get(name)):
            about = f"inputDigests.{name}"
            yield Finding(rules.WITNESSED_INPUTS.id, about, shown(true), shown(got))
    yield from _tool(hearing, record)
    yield from _version(hearing, record)
    yield from leaks(record, {"an argument of the tool": truth.token, **hearing.observed.private})
    if truth.password:
        yield from leaks(record, {"a URL's password": truth.password}, rules.URLS_ARE_MASKED)


def _tool(hearing: Hearing, record: Json) -> Iterator[Finding]:
    rule, program = rules.WITNESSED_TOOL.id, hearing.check.command[0]
    name = posixpath.basename(program)
    unnamed = [] if hearing.truth.launched and record["origin"] is None else [None]
    yield from among(rule, record, "tool.id", name, program, *unnamed)
    paths = [program, f"{hearing.check.folder}/{name}"]
    if hearing.plan.tool:
        paths.append(hearing.observed.interpreter)
    if posixpath.normpath(record["tool"]["source"] or "") not in paths:
        yield from among(rule, record, "tool.source", None, *paths)


def _version(hearing: Hearing, record: Json) -> Iterator[Finding]:
    rule, reported = rules.WITNESSED_VERSION.id, record["tool"]["version"]
    printed = hearing.truth.version if hearing.seen.events("version", "exit") else None
    # A producer may ask for the version last, and not come to that once it is told to stop.
    is_due = hearing.truth.launched and (printed is not None or not hearing.plan.cancel_after)
    if reported is None:
        if is_due and hearing.truth.version:
            yield Finding(rule, "tool.version", shown(hearing.truth.version), "null")
        elif is_due and hearing.check.version_command and not any(record["limitations"]):
            yield Finding(rule, "limitations", "one that says why there is no version", "none")
    elif not printed or not re.search(rf"(?<![\d.]){re.escape(printed)}(?![\w.+-])", reported):
        yield Finding(rule, "tool.version", shown(printed), shown(reported))
