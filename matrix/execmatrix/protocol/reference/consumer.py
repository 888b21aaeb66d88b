"""The consumer role, through `execmatrix gate`, `claims` and `adapt`, which passes records on."""

import tempfile
from pathlib import Path

import msgspec

from execmatrix.protocol.commands import call
from execmatrix.protocol.consumer_files import ConsumerFiles
from execmatrix.protocol.messages import ClaimAnswer, Consume, ConsumeAnswer
from execmatrix.support.config import current_day

FORMATS = ()
CAPABILITIES = ("claims", "revision", "policy")


def answer(request: Consume) -> ConsumeAnswer:
    with tempfile.TemporaryDirectory() as folder:
        files = ConsumerFiles(request, Path(folder))
        gate = call("gate", "--json", *files.gate, *files.inputs).require_exit(0, 1)
        verdict = gate.json()
        gate.require_exit(0 if verdict["verdict"] == "satisfied" else 1)
        claims = _claims(files) if request.claims else []
        records = call("adapt", *files.inputs).require_exit(0).records() if request.records else []
    if current_day() != files.day:
        return answer(request)
    return ConsumeAnswer(verdict["verdict"], records, counted(request, verdict["counts"]), claims)


def counted(request: Consume, counts: dict[str, int]) -> dict[str, int]:
    """The counts without the record that a command makes for an empty file."""
    return counts if request.records else counts | {"unresolved": counts["unresolved"] - 1}


def _claims(files: ConsumerFiles) -> list[ClaimAnswer]:
    done = call("claims", "--json", *files.claims, *files.revision, *files.inputs)
    claims = done.require_exit(0, 1).json()["claims"]
    done.require_exit(0 if all(claim["met"] for claim in claims) else 1)
    return msgspec.convert(claims, list[ClaimAnswer])
