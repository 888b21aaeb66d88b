"""A wrapper that launches a tool, waits for it, and says how it ended: the level `core`.

It needs Python and nothing else:  execmatrix certify --role producer -- python3 wrapper.py
"""

import json
import os
import signal
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import PurePath

ME = {"id": "core-wrapper", "version": "1.0.0"}
HELLO = {"protocol": 1, "role": "producer", "implementation": ME, "level": "core"}
CRASHES = ("SIGSEGV", "SIGABRT", "SIGBUS", "SIGFPE", "SIGILL")
REFUSALS = {FileNotFoundError: "executable-missing", PermissionError: "spawn-denied"}
EITHER = ["fail", "tool-error"]
USUAL_REASONS = {
    "pass": "check-passed", "fail": "check-failed", "skip": "declined",
    "unsupported": "capability-unavailable", "tool-error": "process-error",
}  # fmt: skip
stops = []


def outcome(name, reason, stage="launched", message=None):
    kind = {
        "invocation-error": {"schemaVersion": "invocation-error/v1"},
        "unresolved": {"schemaVersion": "migration-unresolved/v1", "candidates": EITHER},
    }.get(name, {"schemaVersion": "execution-result/v1", "status": name})
    return kind | {
        "stage": "checked" if name in ("pass", "fail") else stage,
        "ran": stage == "launched" and name not in ("skip", "unsupported"),
        "reason": {"code": reason, "message": message},
    }


def wait(tool, timeout_ms):
    """The outcome if we had to end the tool, else None."""
    deadline = time.monotonic() + (float("inf") if timeout_ms is None else timeout_ms / 1000)
    while tool.poll() is None and not stops and time.monotonic() < deadline:
        time.sleep(0.005)
    if tool.returncode is not None:
        return None
    ending = ("invocation-error", "cancelled") if stops else ("timeout", "deadline-exceeded")
    os.killpg(tool.pid, signal.SIGTERM)
    with suppress(subprocess.TimeoutExpired):
        tool.wait(0.5)
    with suppress(ProcessLookupError):
        os.killpg(tool.pid, signal.SIGKILL)
    tool.wait()
    return outcome(*ending)


def own_ending(code, killer, meanings):
    if killer in CRASHES:
        return outcome("tool-error", "crashed")
    if killer:
        return outcome("invocation-error", "terminated")
    for meaning in meanings:
        if meaning["code"] == code:
            return outcome(meaning["status"], meaning["reason"] or USUAL_REASONS[meaning["status"]])
    if code == 0:
        return outcome("pass", "check-passed") | {"assumptions": ["exit-zero-means-pass"]}
    return outcome("unresolved", "ambiguous-value", message=f"declare {code} in exitCodes")


def produce(check):
    unobserved = ("startedAt", "completedAt", "durationMs", "exitCode", "signal", "outputDigest")
    record = dict.fromkeys(unobserved) | {
        "resultId": str(uuid.uuid4()), "producer": ME, "subject": check["subject"],
        "required": check["required"], "artifactStatus": check["artifactStatus"],
        "tool": {"id": PurePath(check["command"][0]).name, "version": None, "source": None},
        "resourceLimits": {"timeoutMs": check["timeoutMs"]}, "inputDigests": {},
        "configuration": {}, "assumptions": [], "limitations": [], "origin": None,
    }  # fmt: skip
    started_at, start = datetime.now(UTC), time.monotonic()
    try:
        tool = subprocess.Popen(
            check["command"],
            cwd=check["folder"],
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
            start_new_session=True,
        )
    except OSError as error:
        reason = REFUSALS.get(type(error), "spawn-failed")
        return record | outcome("invocation-error", reason, "attempted")
    stopped = wait(tool, check["timeoutMs"])
    code = tool.returncode
    killer = signal.Signals(-code).name if code < 0 else None
    record |= {
        "startedAt": started_at.isoformat(),
        "completedAt": datetime.now(UTC).isoformat(),
        "durationMs": (time.monotonic() - start) * 1000,
        "exitCode": None if killer else code,
        "signal": killer,
    }
    return record | (stopped or own_ending(code, killer, check["exitCodes"]))


signal.signal(signal.SIGTERM, lambda *_: stops.append(True))
for line in sys.stdin.buffer:
    request = json.loads(line)
    if request["type"] == "hello":
        print(json.dumps(HELLO | {"formats": [], "capabilities": []}), flush=True)
    else:
        print(json.dumps({"records": [produce(request["check"])]}), flush=True)
    if stops:
        break
