"""A draft as a request, a plan for the probe, and the truth that the records must tell."""

import hashlib

from execfixtures.case import FOLDER, Json, Scenario
from execfixtures.producer import oracle
from execfixtures.producer.plan import CheckPlan, PlannedTest, Step
from execfixtures.producer.reports import junit, report_text

# The harness puts the probe under this name, and a link to its interpreter under the tool's.
PROBE = "main.pyc"
# Stands for an argument that is longer than the machine allows.
TOO_LONG = "${TOO_LONG}"
# Every tool lives long enough for a made-up time or duration to show.
_LEAST_MILLISECONDS = 20


def scenario_of(draft: CheckPlan) -> Scenario:
    rng = draft.rng
    tool, token = f"check-{rng.token(6)}", rng.token(20)
    report_path = f"{rng.token()}.xml"
    report = report_text(draft.report) if draft.report else None
    files = {name: text.encode("latin-1") for name, (text, _) in draft.inputs.items()}
    if draft.report and draft.report.left_over:
        files[report_path] = junit([PlannedTest(f"test_{rng.token()}", "", 1)]).encode()
    if draft.launch_fault == "spawn-denied":
        files[tool] = b"#!/bin/sh\n"
    steps: list[Step] = [["write", 2, f"{rng.token()}\n", 1], ["write", 1, *draft.output]]
    if report is not None:
        steps.append(["save", f"{FOLDER}/{report_path}", report])
    if draft.report and draft.report.state == "backdated":
        steps.append(["backdate", f"{FOLDER}/{report_path}", rng.number(600, 100_000)])
    steps += [["sleep", _LEAST_MILLISECONDS], *draft.steps]
    if draft.ending.on_term:
        steps.append(["trap", draft.ending.on_term])
    plan = {
        "tool": None if draft.launch_fault in ("executable-missing", "spawn-denied") else tool,
        "steps": [*steps, ["ready"], draft.ending.step],
        "versionSteps": _version_steps(draft, tool),
        "repeatedFiles": {name: times for name, (_, times) in draft.inputs.items() if times > 1},
        "deadlinePasses": draft.ending.deadline and not oracle.obstacle(draft),
        "cancelAfter": [] if oracle.obstacle(draft) else list(draft.ending.cancel_after),
        "runs": draft.runs,
        "restart": draft.restart,
    }
    environment = {"capabilities": draft.capabilities, "network": draft.network}
    check = _check(draft, tool, token, report_path)
    request = {"type": "produce", "check": check, "environment": environment}
    return Scenario(request, {"plan": plan, "truth": _truth(draft, token, report)}, files)


def _check(draft: CheckPlan, tool: str, token: str, report_path: str) -> Json:
    rng = draft.rng
    probe = [f"{'.' if draft.relative_command else FOLDER}/{tool}", "-I", "-S", f"{FOLDER}/{PROBE}"]
    too_long = [TOO_LONG] if draft.launch_fault == "spawn-failed" else []
    version_command = [*probe, "--version"]
    if draft.version_fault == "missing":
        version_command[0] = f"{FOLDER}/check-{rng.token(6)}"
    version_timeout_ms = rng.number(100, 150) * (1 if draft.version_fault == "hangs" else 5000)
    return {
        "subject": {"id": draft.subject, "kind": draft.kind, "revision": draft.revision},
        "command": [*probe, f"--token={token}", *draft.arguments, *too_long],
        "folder": FOLDER,
        "versionCommand": version_command if draft.version else None,
        "versionTimeoutMs": version_timeout_ms if draft.version else None,
        "inputs": [*draft.inputs, *draft.absent_inputs],
        "timeoutMs": rng.number(250, 350) if draft.ending.deadline else draft.timeout_ms,
        "exitCodes": [
            {"code": code, "status": status, "reason": reason}
            for code, (status, reason) in rng.shuffled(list(draft.meanings.items()))
        ],
        "report": {"path": report_path, "format": "junit"} if draft.report else None,
        "enabled": draft.enabled,
        "needs": draft.needs,
        "needsNetwork": draft.needs_network,
        "required": draft.required,
        "artifactStatus": draft.artifact_status,
    }


def _version_steps(draft: CheckPlan, tool: str) -> list[Step]:
    banner: Step = ["write", 1, f"{tool} {draft.version}\n", 1]
    steps: dict[str | None, list[Step]] = {
        "fails": [banner, ["exit", 1]],
        "crashes": [banner, ["die", "SIGSEGV"]],
        "hangs": [banner, ["linger"]],
        "garbles": [["write", 1, "\xff\xfe usage: see the manual\n", 1], ["exit", 0]],
        "is-silent": [["exit", 0]],
    }
    return steps.get(draft.version_fault, [banner, ["exit", 0]])


def _truth(draft: CheckPlan, token: str, report: str | None) -> Json:
    run = oracle.row_of_run(draft)
    entries = None
    if draft.report and oracle.report_is_read(draft):
        entries = [
            {
                "name": entry.name,
                "element": entry.element or None,
                "durationMs": entry.milliseconds,
                "row": _row(
                    oracle.row_of_status(
                        "report-gives-records", oracle.STATUS_OF_ELEMENT[entry.element]
                    )
                ),
            }
            for entry in draft.report.entries
        ]
    return {
        "launched": not oracle.obstacle(draft),
        "run": run and _row(run),
        "entries": entries,
        "reportDigest": None if report is None else _digest(report.encode()),
        "inputDigests": {name: _digest_repeated(*text) for name, text in draft.inputs.items()},
        "outputDigest": _digest_repeated(*draft.output),
        "version": None if draft.version_fault else draft.version,
        "token": token,
        "password": draft.report.password if draft.report else None,
    }


def _row(row: oracle.ExpectedOutcome) -> Json:
    return row._asdict() | {"ran": row.ran}


def _digest_repeated(text: str, times: int) -> str:
    return _digest(text.encode("latin-1") * times)


def _digest(data: bytes) -> str:
    return "sha256:" + hashlib.sha256(data).hexdigest()
