"""The producer role, through `execmatrix run --checks`."""

import signal
import tempfile
from pathlib import Path

from execmatrix.contract.vocabulary import OUTCOME_OF_REASON
from execmatrix.formats.registry import FORMATS as READABLE
from execmatrix.protocol.commands import as_toml, call, parse_lines
from execmatrix.protocol.messages import ExitMeaning, Json, Produce
from execmatrix.protocol.server import STOPPING
from execmatrix.support.errors import ExecmatrixError

FORMATS = tuple(READABLE)
CAPABILITIES = ()

_EXIT_KEYS = {
    "pass": "pass-exit", "fail": "fail-exit", "tool-error": "error-exit", "skip": "skip-exit",
}  # fmt: skip


def answer(request: Produce) -> Json:
    revision = request.check.subject.revision
    # `run` handles the signal while its tool runs. A second one must not cost the answer.
    earlier = signal.signal(signal.SIGTERM, lambda *_: None)
    with tempfile.TemporaryDirectory() as folder:
        checks, results = Path(folder, "checks.toml"), Path(folder, "results.jsonl")
        checks.write_bytes(_checks_file(request, Path(folder, "profile.toml")))
        options = [f"--revision={revision}"] if revision else []
        done = call("run", f"--checks={checks}", f"--output={results}", *options, as_process=False)
        done.require_exit(0, 1)
        records = parse_lines(results.read_text("utf-8"))
    for record in records if revision is None else ():
        # `run` cannot be told to state no revision, and asks git if the folder is in a checkout.
        record["subject"]["revision"] = None
    if all(record["reason"]["code"] != "cancelled" for record in records):
        signal.signal(signal.SIGTERM, earlier)
    else:
        STOPPING.set()
    required = [(r.get("status"), r["artifactStatus"]) for r in records if r["required"]]
    done.require_exit(0 if set(required) == {("pass", "real")} else 1)
    return {"records": records}


def _checks_file(request: Produce, profile: Path) -> bytes:
    asked = request.check
    check: Json = {
        "id": asked.subject.id,
        "kind": asked.subject.kind,
        "command": asked.command,
        "folder": asked.folder,
        "timeout": _seconds(asked.timeout_ms),
        "version-command": asked.version_command,
        "version-timeout": _seconds(asked.version_timeout_ms),
        "inputs": asked.inputs,
        "report": asked.report and asked.report.path,
        "format": asked.report and asked.report.format,
        "enabled": asked.enabled,
        "needs": asked.needs,
        "needs-network": asked.needs_network,
        "required": asked.required,
        "artifact-status": asked.artifact_status,
        "profile": str(profile),
    }
    # Only a profile can give a reason, or say unsupported.
    exits = {}
    for meaning in asked.exit_codes:
        if meaning.reason is None and meaning.status in _EXIT_KEYS:
            check.setdefault(_EXIT_KEYS[meaning.status], []).append(meaning.code)
        else:
            exits[str(meaning.code)] = _declared(meaning)
    profile.write_bytes(as_toml({"exit": exits}))
    machine = request.environment
    return as_toml(
        {"capabilities": machine.capabilities, "network": machine.network, "check": [check]}
    )


def _seconds(milliseconds: float | None) -> float | None:
    return None if milliseconds is None else milliseconds / 1000


def _declared(meaning: ExitMeaning) -> str:
    if meaning.reason and OUTCOME_OF_REASON[meaning.reason] != meaning.status:
        raise ExecmatrixError(f"{meaning.reason} is no reason for {meaning.status}")
    return meaning.reason or meaning.status
