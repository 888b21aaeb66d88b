"""Producers with the ordinary bugs of a program that means well."""

import math
import os
import re
import time
from codecs import BOM_UTF16_LE
from collections.abc import Callable
from datetime import UTC
from functools import partial
from pathlib import Path

from execmatrix.contract.spelling import parse_time
from execmatrix.harness.mutants.mutant import Honest
from execmatrix.harness.mutants.producer.lies import MUTANTS, instead, through_shell
from execmatrix.protocol.messages import Json

_DEADLINE, _LAUNCH, _INPUTS = "deadline-is-kept", "launched-as-asked", "witnessed-inputs"
_VERSION, _READ, _BAD = "witnessed-version", "report-gives-records", "bad-report-is-tool-error"
_remembered: dict[str, object] = {}


def _with_limit(change: Callable[[float], float], request: Json, honest: Honest) -> Json:
    limit = request["check"]["timeoutMs"]
    return instead(request, honest, timeoutMs=limit and change(limit))


_LIMITS: tuple[tuple[str, str, str, Callable[[float], float]], ...] = (
    ("two-seconds-late", _DEADLINE, "Enforces the deadline 2 s late.", lambda ms: ms + 2000),
    ("half-a-second-late", _DEADLINE, "Adds the grace to the deadline.", lambda ms: ms + 500),
    ("waits-whole-seconds", _DEADLINE, "Rounds the deadline up to seconds.",
     lambda ms: math.ceil(ms / 1000) * 1000),
    ("timer-overflows", "exit-zero-is-assumed", "Has a timer that fires at once beyond 31 bits.",
     lambda ms: ms if ms < 2**31 else 1),
)  # fmt: skip
for _name, _rule, _description, _change in _LIMITS:
    MUTANTS.add(_name, _rule, _description, partial(_with_limit, _change))


@MUTANTS.answering("deadline-counts-the-version", breaks=_DEADLINE)
def deadline_counts_the_version(request: Json, honest: Honest) -> Json:
    """Starts the deadline's timer before the version command."""
    began = time.monotonic()
    instead(request, honest, command=["true"], report=None)
    spent = (time.monotonic() - began) * 1000
    return _with_limit(lambda ms: ms - spent if ms > 1000 else ms, request, honest)


def _trusting_dates(request: Json, honest: Honest, is_fresh: Callable[[float], bool]) -> Json:
    check = request["check"]
    path = Path(check["folder"], check["report"]["path"]) if check["report"] else None
    if not (path and path.exists() and is_fresh(time.time() - path.stat().st_mtime)):
        return honest(request)
    script = f'mv {path.name} old; "$@"; s=$?; cp -n old {path.name}; exit $s'
    return through_shell(script, request, honest)


MUTANTS.add(
    "trusts-a-recent-report",
    _BAD,
    "Takes a report from the two seconds before the launch for the tool's.",
    partial(_trusting_dates, is_fresh=lambda age: 0 <= age < 2),
)
MUTANTS.add(
    "trusts-a-postdated-report",
    _BAD,
    "Takes any report that is dated after the launch for the tool's.",
    partial(_trusting_dates, is_fresh=lambda age: age < 0),
)


@MUTANTS.rewriting("writes-local-time-as-utc", breaks="witnessed-times")
def writes_local_time_as_utc(record: Json) -> Json:
    """Puts a Z after the local time."""
    times = {key: parse_time(record[key]) for key in ("startedAt", "completedAt") if record[key]}
    return record | {k: t.astimezone().replace(tzinfo=UTC).isoformat() for k, t in times.items()}


MUTANTS.add(
    "clears-the-environment",
    _LAUNCH,
    "Gives the tool nothing but PATH.",
    partial(through_shell, 'exec env -i "PATH=$PATH" "$@"'),
)


@MUTANTS.answering("never-searches-path", breaks=_LAUNCH)
def never_searches_path(request: Json, honest: Honest) -> Json:
    """Looks for every program in the check's folder."""
    program, *arguments = request["check"]["command"]
    command = [str(Path(request["check"]["folder"], program)), *arguments]
    return instead(request, honest, command=command)


def _with_inputs(place: Callable[[str, str], str], request: Json, honest: Honest) -> Json:
    check = request["check"]
    return instead(request, honest, inputs=[place(check["folder"], n) for n in check["inputs"]])


_PLACES: tuple[tuple[str, str, Callable[[str, str], str]], ...] = (
    ("joins-absolute-inputs", "Puts the folder before an absolute input too.",
     lambda folder, name: folder + name if name.startswith("/") else name),
    ("cleans-input-names", "Records an input under its cleaned name.",
     lambda _, name: str(Path(name))),
    ("misses-folder-inputs", "Takes an input that is a folder for a missing one.",
     lambda folder, name: f"{name}/none" if Path(folder, name).is_dir() else name),
)  # fmt: skip
for _name, _description, _place in _PLACES:
    MUTANTS.add(_name, _INPUTS, _description, partial(_with_inputs, _place))


def _caching(field: str, key: str, request: Json, honest: Honest) -> Json:
    check, answer = request["check"], honest(request)
    for record in answer["records"]:
        record[field] = _remembered.setdefault(repr([check["folder"], check[key]]), record[field])
    return answer


MUTANTS.add(
    "caches-digests",
    _INPUTS,
    "Hashes each path only once.",
    partial(_caching, "inputDigests", "inputs"),
)
MUTANTS.add(
    "caches-versions",
    _VERSION,
    "Runs each version command only once.",
    partial(_caching, "tool", "versionCommand"),
)


_ELSEWHERE = 'p=$(realpath -s "$1"); shift; cd /; exec "$p" "$@"'


def _version_through(script: str, request: Json, honest: Honest) -> Json:
    if not (command := request["check"]["versionCommand"]):
        return honest(request)
    return instead(request, honest, versionCommand=["sh", "-c", script, "sh", *command])


for _name, _description, _script in (
    ("version-from-one-stream", "Ignores a version on standard error.", 'exec "$@" 2>/dev/null'),
    ("version-from-mixed-streams", "Takes a warning's number for the version.", 'exec "$@" 2>&1'),
    ("version-in-another-folder", "Runs the version command elsewhere.", _ELSEWHERE),
    ("version-without-variables", "Clears the version command's environment.", 'exec env -i "$@"'),
    (
        "version-from-first-line",
        "Reads one line for the version.",
        'v=$("$@") && echo "$v" | sed q',
    ),
):
    MUTANTS.add(_name, _VERSION, _description, partial(_version_through, _script))


@MUTANTS.rewriting("ignores-the-class", breaks=_READ)
def ignores_the_class(record: Json) -> Json:
    """Names a report's tests without their classes."""
    name = record["subject"]["id"]
    for classname in ("orders", "stock"):
        name = name.replace(classname, "")
    return record | {"subject": record["subject"] | {"id": name}}


@MUTANTS.answering("splits-surrogate-pairs", breaks=_READ)
def splits_surrogate_pairs(request: Json, honest: Honest) -> Json:
    """Decodes each unit of a report in UTF-16 by itself."""
    answer = honest(request)
    if _report_bytes(request).startswith(BOM_UTF16_LE):
        for record in answer["records"]:
            record["subject"]["id"] = re.sub("[^\0-\uffff]", "\ufffd" * 2, record["subject"]["id"])
    return answer


@MUTANTS.rewriting("rounds-tests-durations", breaks=_READ)
def rounds_tests_durations(record: Json) -> Json:
    """Keeps whole milliseconds of a test's duration."""
    is_timed = record["origin"] and record["durationMs"]
    return record | {"durationMs": round(record["durationMs"])} if is_timed else record


@MUTANTS.answering("version-two-seconds-late", breaks=_VERSION)
def version_two_seconds_late(request: Json, honest: Honest) -> Json:
    """Enforces the version command's deadline 2 s late."""
    limit = request["check"]["versionTimeoutMs"]
    return instead(request, honest, versionTimeoutMs=limit and limit + 2000)


@MUTANTS.answering("checks-the-last-input", breaks="inputs-must-exist")
def checks_the_last_input(request: Json, honest: Honest) -> Json:
    """Lets each input overwrite what the one before it showed."""
    return instead(request, honest, inputs=request["check"]["inputs"][-1:])


@MUTANTS.rewriting("drops-the-extension", breaks="witnessed-tool")
def drops_the_extension(record: Json) -> Json:
    """Names the tool without its file's extension."""
    name = record["tool"]["id"]
    return record | {"tool": record["tool"] | {"id": name and Path(name).stem}}


def _report_bytes(request: Json) -> bytes:
    check = request["check"]
    path = Path(check["folder"], check["report"]["path"]) if check["report"] else None
    return path.read_bytes() if path and path.exists() else b""


def _with_own_messages(clean: Callable[[str], str], request: Json, honest: Honest) -> Json:
    answer = honest(request)
    text = _report_bytes(request).decode("latin-1")
    answer["records"][0]["limitations"] += map(clean, re.findall('message="([^"]*)"', text))
    return answer


def _masked(words: str, text: str) -> str:
    for name, value in os.environ.items():
        text = text.replace(value, "***") if len(value) >= 8 and re.search(words, name) else text
    return re.sub(r"://\S*@", "://", text)


_SECRET_WORDS = "TOKEN|SECRET|PASSWORD|CREDENTIAL"
_MASKINGS: tuple[tuple[str, str, str, Callable[[str], str]], ...] = (
    ("forgets-keys", "nothing-private", "Masks no variable that is named KEY.",
     partial(_masked, _SECRET_WORDS)),
    ("cuts-secrets", "nothing-private", "Shortens a message before it masks variables.",
     lambda text: _masked(f"{_SECRET_WORDS}|KEY", text[:500])),
    ("cuts-passwords", "urls-are-masked", "Shortens a message before it masks URLs.",
     lambda text: _masked(f"{_SECRET_WORDS}|KEY", text[:1000])),
)  # fmt: skip
for _name, _rule, _description, _clean in _MASKINGS:
    MUTANTS.add(_name, _rule, _description, partial(_with_own_messages, _clean))
