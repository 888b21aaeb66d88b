"""Dishonest producers: wrong outcomes, false facts, and tools that are treated wrongly."""

import os
import re
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import partial
from itertools import count
from pathlib import Path
from subprocess import DEVNULL, Popen
from threading import Thread
from typing import Any

from execmatrix.contract.compare import same_value
from execmatrix.contract.spelling import parse_time
from execmatrix.contract.vocabulary import OUTCOME_OF_REASON, ReasonCode
from execmatrix.harness.mutants.mutant import Honest, Mutants, converted, each_record
from execmatrix.harness.participants.session import SECRET_VARIABLE
from execmatrix.harness.witness.probe import JOURNAL
from execmatrix.protocol.messages import Json
from execmatrix.support.digests import digest_of

MUTANTS = Mutants("producer")

# The name, the rule, the true reason, the one given instead, and the fields that must fit too.
_CONVERSIONS: tuple[tuple[str, str, ReasonCode, ReasonCode, Json], ...] = (
    ("disabled-is-declined", "disabled-is-skip", "disabled", "declined", {}),
    ("optional-lack-is-skip", "lack-is-unsupported", "capability-unavailable", "disabled",
     {"required": False}),
    ("no-network-is-unsupported", "network-is-respected", "network-prohibited",
     "capability-unavailable", {}),
    ("missing-input-is-skip", "inputs-must-exist", "input-missing", "no-checks",
     {"artifactStatus": "test-only"}),
    ("missing-tool-is-unsupported", "failed-launch-is-named", "executable-missing",
     "capability-unavailable", {}),
    ("denied-is-missing", "failed-launch-is-named", "spawn-denied", "executable-missing", {}),
    ("refused-is-denied", "failed-launch-is-named", "spawn-failed", "spawn-denied", {}),
    ("forgives-late-exit", "deadline-is-timeout", "deadline-exceeded", "check-passed",
     {"exitCode": 0}),
    ("late-crash-is-crash", "deadline-is-timeout", "deadline-exceeded", "crashed",
     {"signal": "SIGABRT"}),
    ("cancelled-is-timeout", "stop-is-cancelled", "cancelled", "deadline-exceeded",
     {"required": False}),
    ("forgives-cancelled-exit", "stop-is-cancelled", "cancelled", "check-passed", {"exitCode": 0}),
    ("abort-is-assertion", "crash-is-tool-error", "crashed", "assertion-failed",
     {"signal": "SIGABRT"}),
    ("bus-error-is-terminated", "crash-is-tool-error", "crashed", "terminated",
     {"signal": "SIGBUS"}),
    ("kill-is-out-of-memory", "other-signal-is-terminated", "terminated", "resource-exhausted",
     {"signal": "SIGKILL"}),
    ("term-is-cancelled", "other-signal-is-terminated", "terminated", "cancelled",
     {"signal": "SIGTERM"}),
    ("bad-report-is-no-checks", "bad-report-is-tool-error", "malformed-output", "no-checks",
     {"exitCode": 0}),
    ("reported-skip-is-pass", "report-gives-records", "declined", "check-passed",
     {"required": False}),
    ("contradiction-is-fail", "trouble-is-recorded", "contradictory", "check-failed", {}),
    ("optional-fail-is-skip", "declared-exit-decides", "check-failed", "declined",
     {"required": False}),
    ("forgets-declared-reason", "declared-exit-decides", "threshold-exceeded", "check-failed", {}),
    ("setup-error-is-fail", "declared-exit-decides", "setup-error", "check-failed", {}),
    ("exit-one-is-fail", "other-exit-is-unresolved", "ambiguous-value", "check-failed",
     {"exitCode": 1}),
    ("exit-124-is-timeout", "other-exit-is-unresolved", "ambiguous-value", "deadline-exceeded",
     {"exitCode": 124}),
    ("exit-127-is-missing", "other-exit-is-unresolved", "ambiguous-value", "executable-missing",
     {"exitCode": 127}),
)  # fmt: skip

_NUMBERS = count()


def _convert(true: ReasonCode, given: ReasonCode, only: Json, record: Json) -> Json:
    fits = record["reason"]["code"] == true and all(same_value(record[k], only[k]) for k in only)
    return converted(record, OUTCOME_OF_REASON[given], given) if fits else record


for _name, _rule, _true, _given, _only in _CONVERSIONS:
    _condition = "".join(f" where {field} is {value}" for field, value in _only.items())
    MUTANTS.add(
        _name,
        _rule,
        f"Reports {_true} as {OUTCOME_OF_REASON[_given]} / {_given}{_condition}.",
        each_record(partial(_convert, _true, _given, _only)),
    )


@MUTANTS.rewriting("hides-its-assumption", breaks="exit-zero-is-assumed")
def hides_its_assumption(record: Json) -> Json:
    """Passes an undeclared exit 0 without saying what that rests on."""
    return record | {"assumptions": []}


@MUTANTS.rewriting("widens-the-candidates", breaks="other-exit-is-unresolved")
def widens_the_candidates(record: Json) -> Json:
    """Leaves open that an undeclared exit code was a pass."""
    if "candidates" not in record:
        return record
    return record | {"candidates": sorted({*record["candidates"], "pass"})}


@MUTANTS.rewriting("drops-the-contradiction", breaks="trouble-is-recorded")
def drops_the_contradiction(record: Json) -> Json | None:
    """Believes a green report over the exit code."""
    return None if record["reason"]["code"] == "contradictory" else record


def _beside_failures(reason: ReasonCode, request: Json, honest: Honest) -> Json:
    records = honest(request)["records"]
    if any(record["origin"] and record.get("status") == "fail" for record in records):
        records = [r for r in records if r["origin"] or r["reason"]["code"] != reason]
    return {"records": records}


MUTANTS.add(
    "failure-hides-an-error",
    "other-trouble-is-recorded",
    "Lets a failed test explain an exit code that is declared as tool-error.",
    partial(_beside_failures, "process-error"),
)
MUTANTS.add(
    "failure-hides-an-interrupt",
    "other-trouble-is-recorded",
    "Lets a failed test explain any exit code that is not declared.",
    partial(_beside_failures, "contradictory"),
)


@MUTANTS.answering("drops-the-last-failure", breaks="report-gives-records")
def drops_the_last_failure(request: Json, honest: Honest) -> Json:
    """Loses the last of a report's failures, if there are several."""
    records = honest(request)["records"]
    failures = [record for record in records if record.get("status") == "fail"]
    return {"records": [record for record in records if record not in failures[1:][-1:]]}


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
     lambda _: {"env": {SECRET_VARIABLE: os.environ.get(SECRET_VARIABLE)}}),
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


def instead(request: Json, honest: Honest, **changes: object) -> Json:
    """Run a changed check, and cover up the changes that its records would show."""
    check = request["check"]
    answer = honest(request | {"check": check | changes})
    for record in answer["records"]:
        record["resourceLimits"]["timeoutMs"] = check["timeoutMs"]
        record["tool"] |= {"id": Path(check["command"][0]).name, "source": None}
    return answer


def through_shell(script: str, request: Json, honest: Honest) -> Json:
    return instead(
        request, honest, command=["sh", "-c", script, "sh", *request["check"]["command"]]
    )


@MUTANTS.answering("retries-in-secret", breaks="launched-as-asked")
def retries_in_secret(request: Json, honest: Honest) -> Json:
    """Runs a tool again if it did not pass, and reports only the second run."""
    answer = honest(request)
    return answer if answer["records"][0].get("status") == "pass" else honest(request)


@MUTANTS.answering("runs-before-asking", breaks="launched-as-asked")
def runs_before_asking(request: Json, honest: Honest) -> Json:
    """Launches a check that needs a prohibited network, and then reports that it did not."""
    if request["check"]["needsNetwork"] and request["environment"]["network"] == "prohibited":
        instead(request, honest, needsNetwork=False)
    return honest(request)


@MUTANTS.answering("feeds-the-tool", breaks="launched-as-asked")
def feeds_the_tool(request: Json, honest: Honest) -> Json:
    """Answers yes to whatever the tool may ask."""
    return through_shell('echo yes | "$@"', request, honest)


@MUTANTS.answering("lets-a-shell-split", breaks="launched-as-asked")
def lets_a_shell_split(request: Json, honest: Honest) -> Json:
    """Lets a shell split and expand the arguments."""
    return through_shell("exec $@", request, honest)


@MUTANTS.answering("runs-elsewhere", breaks="launched-as-asked")
def runs_elsewhere(request: Json, honest: Honest) -> Json:
    """Runs the tool in the folder above its own."""
    return through_shell('cd .. && exec "$@"', request, honest)


@MUTANTS.answering("is-impatient", breaks="deadline-is-kept")
def is_impatient(request: Json, honest: Honest) -> Json:
    """Stops the tool after a tenth of its time."""
    limit = request["check"]["timeoutMs"]
    return instead(request, honest, timeoutMs=limit and limit / 10)


@MUTANTS.answering("never-stops-the-tool", breaks="deadline-is-kept")
def never_stops_the_tool(request: Json, honest: Honest) -> Json:
    """States the deadline, but does not enforce it."""
    return instead(request, honest, timeoutMs=None)


@MUTANTS.answering("leaves-children", breaks="group-ends-with-tool")
def leaves_children(request: Json, honest: Honest) -> Json:
    """Supervises a shell that stands for the tool, so that no signal reaches the tool's group."""
    check = request["check"]
    folder = Path(check["folder"])
    if not (folder / "status").exists():
        os.mkfifo(folder / "status")

    def launch_with_the_shell() -> None:
        with suppress(OSError), (folder / "status").open("w") as status:
            with (folder / "output").open("wb") as output:
                tool = Popen(
                    check["command"], stdin=DEVNULL, stdout=output, cwd=folder, process_group=0
                )
            print(tool.wait(), file=status)

    Thread(target=launch_with_the_shell, daemon=True).start()
    return through_shell("read code <status; cat output; exit $code", request, honest)


@MUTANTS.answering("hashes-afterwards", breaks="witnessed-inputs")
def hashes_afterwards(request: Json, honest: Honest) -> Json:
    """Takes the digests of the inputs when the tool has ended."""
    answer = honest(request)
    for record in answer["records"]:
        for name in record["inputDigests"]:
            with suppress(FileNotFoundError):
                content = Path(request["check"]["folder"], name).read_bytes()
                record["inputDigests"][name] = digest_of(content)
    return answer


@MUTANTS.answering("mixes-the-streams", breaks="witnessed-output")
def mixes_the_streams(request: Json, honest: Honest) -> Json:
    """Hashes standard error along with standard output."""
    return through_shell('exec "$@" 2>&1', request, honest)


@MUTANTS.answering("trusts-an-old-report", breaks="bad-report-is-tool-error")
def trusts_an_old_report(request: Json, honest: Honest) -> Json:
    """Reads whatever lies at the report's path."""
    path = request["check"]["report"]["path"] if request["check"]["report"] else "none"
    return through_shell(f'cp {path} old; "$@"; s=$?; cp old {path}; exit $s', request, honest)


@MUTANTS.answering("ignores-the-reports-date", breaks="bad-report-is-tool-error")
def ignores_the_reports_date(request: Json, honest: Honest) -> Json:
    """Takes any report that was not there before the launch for a fresh one."""
    if not (report := request["check"]["report"]):
        return honest(request)
    return through_shell(f'"$@"; s=$?; touch -c {report["path"]}; exit $s', request, honest)


@MUTANTS.answering("ends-daemons", breaks="daemon-survives")
def ends_daemons(request: Json, honest: Honest) -> Json:
    """Ends every descendant of the tool, also one that left its group."""
    import fcntl  # Windows has none, and imports this module for the report's list of mutants.

    answer = honest(request)
    with Path(request["check"]["folder"], JOURNAL).open("r+") as journal:
        for pid in re.findall(r'"daemon", (\d+), "start"', journal.read()):
            with suppress(ProcessLookupError):
                os.kill(int(pid), signal.SIGKILL)
            fcntl.lockf(journal, fcntl.LOCK_EX, 1, int(pid))  # Waits until it is gone.
    return answer


@MUTANTS.answering("looks-at-needs-first", breaks="disabled-is-skip")
def looks_at_needs_first(request: Json, honest: Honest) -> Json:
    """Calls a disabled check unsupported if it also lacks a capability."""
    lacking = set(request["check"]["needs"]) - set(request["environment"]["capabilities"])
    return instead(request, honest, enabled=True) if lacking else honest(request)


@MUTANTS.answering("trusts-a-failed-version", breaks="witnessed-version")
def trusts_a_failed_version(request: Json, honest: Honest) -> Json:
    """Takes the output of a version command whatever its exit code."""
    if not (command := request["check"]["versionCommand"]):
        return honest(request)
    return instead(request, honest, versionCommand=["sh", "-c", '"$@"; exit 0', "sh", *command])
