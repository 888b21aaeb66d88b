"""The producer role."""

import os
import sys
from contextlib import ExitStack

from execmatrix.contract.classification import Classification
from execmatrix.contract.vocabulary import OUTCOME_OF_REASON
from execmatrix.formats.registry import FORMATS as READABLE
from execmatrix.producers.attempt import Attempt
from execmatrix.producers.checks.check import Check, Machine, ReportSpec, declared
from execmatrix.producers.process.signals import stop_on_signals
from execmatrix.protocol.messages import ExitMeaning, Produce
from execmatrix.support.errors import ExecmatrixError

FORMATS = tuple(READABLE)
CAPABILITIES = ()

# After a stop the handlers stay until we exit: a second signal must not cost the answer.
_lasting = ExitStack()


def answer(request: Produce) -> dict[str, object]:
    environment = request.environment
    machine = Machine(environment.capabilities, environment.network == "allowed")
    with ExitStack() as stack:
        stop = stack.enter_context(stop_on_signals())
        records = list(Attempt(_check_of(request), machine, stop, {}).produce())
        if stop.is_set:
            _lasting.push(stack.pop_all())
            # With its input at an end, the loop sends this answer and returns.
            os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    return {"records": records}


def _check_of(request: Produce) -> Check:
    asked = request.check
    return Check(
        asked.subject,
        asked.command,
        asked.folder,
        _seconds(asked.timeout_ms),
        version_command=asked.version_command,
        version_timeout=_seconds(asked.version_timeout_ms),
        inputs=asked.inputs,
        exits={meaning.code: _declared(meaning) for meaning in asked.exit_codes},
        report=ReportSpec("file", asked.report.path, asked.report.format) if asked.report else None,
        enabled=asked.enabled,
        needs=asked.needs,
        needs_network=asked.needs_network,
        required=asked.required,
        artifact_status=asked.artifact_status,
    )


def _seconds(milliseconds: float | None) -> float | None:
    return None if milliseconds is None else milliseconds / 1000


def _declared(meaning: ExitMeaning) -> Classification:
    if meaning.reason and OUTCOME_OF_REASON[meaning.reason] != meaning.status:
        raise ExecmatrixError(f"{meaning.reason} is no reason for {meaning.status}")
    return declared(meaning.reason or meaning.status)
