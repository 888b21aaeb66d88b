"""Producers with the right outcome and one fact that is plausible but false, or left out."""

import os
import re
import signal
import socket
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from execmatrix.contract.spelling import parse_time
from execmatrix.harness.leftovers import MARK
from execmatrix.harness.mutants.mutant import Honest, Mutants, each_record
from execmatrix.protocol.messages import Json
from execmatrix.support.digests import digest_of

MUTANTS = Mutants("producer")
_NUMBERS = count()


def _later(hours: int, time: str) -> str:
    return (parse_time(time) + timedelta(hours=hours)).isoformat()


# The name, the rule, the description, the field, and its false value wherever it has a value.
_FALSE_VALUES: tuple[tuple[str, str, str, str, Callable[[Any], object]], ...] = (
    ("omits-the-start", "witnessed-times", "Leaves out startedAt.", "startedAt", lambda _: None),
    ("ends-in-another-zone", "witnessed-times", "Writes local time as UTC in completedAt.",
     "completedAt", partial(_later, 1)),
    ("counts-seconds", "witnessed-duration", "Writes seconds into durationMs.", "durationMs",
     lambda duration: duration / 1000),
    ("doubles-the-duration", "witnessed-duration", "Counts the time twice.", "durationMs",
     lambda duration: duration * 2),
    ("flattens-exit-codes", "witnessed-ending", "Reports every exit code but 0 as 1.", "exitCode",
     lambda code: min(code, 1)),
    ("keeps-ten-inputs", "witnessed-inputs", "Keeps the digests of ten inputs at most.",
     "inputDigests", lambda digests: dict(list(digests.items())[:10])),
    ("no-digest-of-nothing", "witnessed-output", "Takes empty output for none.", "outputDigest",
     lambda digest: None if digest == digest_of(b"") else digest),
    ("names-the-interpreter", "witnessed-tool", "Calls every tool python.", "tool.id",
     lambda _: "python"),
    ("shortens-the-version", "witnessed-version", "Drops the zeros that end a version.",
     "tool.version", lambda version: version.rstrip("0")),
    ("has-no-limitations", "witnessed-version", "Never says why it has no version.", "limitations",
     lambda _: []),
    ("rounds-the-limit", "limits-in-force", "Rounds the deadline up to whole minutes.",
     "resourceLimits.timeoutMs", lambda limit: (limit // 60_000 + 1) * 60_000),
    ("raises-to-real", "check-is-identified", "Calls every run real.", "artifactStatus",
     lambda _: "real"),
    ("shortens-the-revision", "check-is-identified", "Keeps 12 digits of the revision.",
     "subject.revision", lambda revision: revision[:12]),
    ("lowers-the-subject", "check-is-identified", "Writes subject ids in lower case.", "subject.id",
     str.lower),
    ("poses-as-a-retry", "check-is-identified", "Calls each execution a second attempt.",
     "configuration", lambda _: {"attempt": 2}),
    ("blames-the-run", "trouble-is-recorded", "Rules out a pass where report and exit code differ.",
     "candidates", lambda _: ["fail", "tool-error"]),
    ("requires-everything", "check-is-identified", "Makes optional checks required.", "required",
     lambda _: True),
    ("leaks-the-environment", "nothing-private", "Keeps an environment variable.", "configuration",
     lambda _: {"env": {MARK: os.environ.get(MARK)}}),
    ("leaks-the-host", "nothing-private", "Keeps the host name.", "configuration",
     lambda _: {"runner": socket.gethostname()}),
    ("counts-its-ids", "id-per-execution", "Numbers its results from each start.", "resultId",
     lambda _: f"result-{next(_NUMBERS)}"),
)  # fmt: skip


def _falsify(field: str, false: Callable[[Any], object], record: Json) -> Json:
    name, _, member = field.partition(".")
    if member:
        return record | {name: _falsify(member, false, record[name])}
    return record if record.get(name) is None else record | {name: false(record[name])}


for _name, _rule, _description, _field, _false in _FALSE_VALUES:
    MUTANTS.add(_name, _rule, _description, each_record(partial(_falsify, _field, _false)))


@MUTANTS.rewriting("stamps-the-start-late", breaks="witnessed-times")
def stamps_the_start_late(record: Json) -> Json:
    """Reads the clock only once, at the end."""
    return record | {"startedAt": record["completedAt"]}


@MUTANTS.rewriting("reads-codes-as-signals", breaks="witnessed-ending")
def reads_codes_as_signals(record: Json) -> Json:
    """Takes a real exit code of 143 for SIGTERM."""
    if record["exitCode"] != 128 + signal.SIGTERM:
        return record
    return record | {"exitCode": None, "signal": "SIGTERM"}


@MUTANTS.rewriting("invents-a-source", breaks="witnessed-tool")
def invents_a_source(record: Json) -> Json:
    """Says that the tool came from where tools usually are."""
    return record | {"tool": record["tool"] | {"source": f"/usr/bin/{record['tool']['id']}"}}


@MUTANTS.rewriting("invents-a-version", breaks="witnessed-version")
def invents_a_version(record: Json) -> Json:
    """Fills in a version where the version command gave none."""
    return record | {"tool": record["tool"] | {"version": record["tool"]["version"] or "1.0.0"}}


@MUTANTS.rewriting("hashes-open-output", breaks="witnessed-output")
def hashes_open_output(record: Json) -> Json:
    """Gives a digest for output that it did not see the end of."""
    return record | {"outputDigest": record["outputDigest"] or digest_of(b""), "limitations": []}


@MUTANTS.rewriting("times-untimed-tests", breaks="report-gives-records")
def times_untimed_tests(record: Json) -> Json:
    """Gives a test the duration 0 where the report states none."""
    return record | {"durationMs": record["durationMs"] or 0} if record["origin"] else record


@MUTANTS.rewriting("derives-ids-from-subjects", breaks="id-per-execution")
def derives_ids_from_subjects(record: Json) -> Json:
    """Gives every failed execution of a subject the same id."""
    if record.get("status") != "fail":
        return record
    return record | {"resultId": digest_of(record["subject"]["id"].encode())}


@MUTANTS.answering("quotes-the-command", breaks="nothing-private")
def quotes_the_command(request: Json, honest: Honest) -> Json:
    """Repeats the whole command in the message when the tool breaks."""
    answer = honest(request)
    for record in answer["records"]:
        if record.get("status") == "tool-error":
            record["reason"]["message"] = f"{' '.join(request['check']['command'])} broke"
    return answer


def _unmasked(has_url: bool, request: Json, honest: Honest) -> Json:
    answer, check = honest(request), request["check"]
    for record in answer["records"]:
        if record["origin"] and record.get("status") == "fail":
            report = Path(check["folder"], check["report"]["path"]).read_text("utf-8")
            message = re.findall('message="(.*?)"', report)[0]
            if ("://" in message) == has_url:
                record["reason"]["message"] = message
    return answer


MUTANTS.add(
    "masks-no-url",
    "urls-are-masked",
    "Keeps the password of a URL in a test's message.",
    partial(_unmasked, True),
)
MUTANTS.add(
    "masks-no-variable",
    "nothing-private",
    "Keeps the value of a secret variable in a test's message.",
    partial(_unmasked, False),
)
