"""The audit: sample reports through the audited command, side by side."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from execfixtures.reports.report import SampleReport
from execmatrix.formats.registry import RECORDS, load_format
from execmatrix.harness.audit.calls import Call, Caller
from execmatrix.harness.audit.judge import Judgement, judge
from execmatrix.harness.audit.results import (
    EXIT_CODE,
    FAULT_KINDS,
    Audit,
    AuditFinding,
    Cell,
    FaultKind,
)
from execmatrix.harness.audit.samples import AuditSample, samples_for
from execmatrix.support.errors import ExecmatrixError
from execmatrix.support.secrets import Masker
from execmatrix.support.text import shorten

_OUTPUT_KEPT = 4000


class _SampleRun(NamedTuple):
    """One sample report's call and its judgement.

    Without a judgement, the command hung or was killed.
    """

    report: SampleReport
    call: Call
    judgement: Judgement | None

    @property
    def faults(self) -> dict[FaultKind, str]:
        return self.judgement.faults if self.judgement else {}

    @property
    def worked(self) -> bool:
        return self.call.exit_code == 0 and bool(self.judgement and self.judgement.answered)

    @property
    def refused(self) -> bool:
        return bool(self.judgement and not self.judgement.answered and self.call.exit_code)


def audit(
    command: Sequence[str],
    source: str,
    target: str,
    *,
    timeout: float = 20,
    jobs: int | None = None,
) -> Audit:
    """Send reports in the source format through the command, and judge what comes out.

    Either side may be "records", and the target also "exit-code". Raises ExecmatrixError if the
    command never works.
    """
    for name in (source,) if target == EXIT_CODE else (source, target):
        if name != RECORDS:
            load_format(name)
    caller = Caller(command, source, target, timeout)
    shown = caller.masker.mask_command(command)

    def attempt(report: SampleReport) -> _SampleRun:
        call = caller(report.text)
        answered = call.exit_code is not None and call.exit_code >= 0
        return _SampleRun(report, call, judge(report, call, target) if answered else None)

    def examine(probe: AuditSample) -> tuple[_SampleRun, list[AuditFinding]]:
        trial = attempt(probe.report)
        smaller = attempt(probe.smaller) if trial.faults and probe.smaller else None
        return trial, list(_faults(probe, trial, smaller, caller.masker))

    probes = list(samples_for(source))
    with ThreadPoolExecutor(jobs or os.cpu_count()) as pool:
        try:
            # Alone first, so that a command which always hangs costs one deadline.
            examined = [examine(probes[0])]
            if examined[0][0].call.exit_code is None:
                hint = "without {in} it gets the report on standard input"
                raise ExecmatrixError(f"{shown[0]} did not end within {timeout:g} s; {hint}")
            examined += pool.map(examine, probes[1:])
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            caller.stop()
    trials = {probe.id: trial for probe, (trial, _) in zip(probes, examined, strict=True)}
    if not any(trial.worked for trial in trials.values()):
        raise ExecmatrixError(_never_worked(shown[0], target, examined[0][0].call))
    moves = Counter(move for t in trials.values() if t.judgement for move in t.judgement.moves)
    faults = [fault for _, found in examined for fault in found]
    return Audit(
        command=shown,
        source=source,
        target=target,
        probes=len(probes),
        grid=[Cell(*move, count) for move, count in sorted(moves.items())],
        faults=sorted(faults, key=lambda fault: (FAULT_KINDS.index(fault.kind), len(fault.input))),
        refused=[name for name, trial in trials.items() if trial.refused],
        unanswered=[name for name, trial in trials.items() if not trial.judgement],
    )


def _faults(
    probe: AuditSample, trial: _SampleRun, smaller: _SampleRun | None, masker: Masker
) -> Iterator[AuditFinding]:
    """One fault of each kind, on the smaller input if that shows it too."""
    for kind in trial.faults:
        showing = smaller if smaller and kind in smaller.faults else trial
        report, call, _ = showing
        output = shorten(masker.mask(call.output.decode(errors="replace")), _OUTPUT_KEPT)
        problem = masker.mask(showing.faults[kind])
        yield AuditFinding(kind, probe.id, problem, report.text, output, call.exit_code)


def _never_worked(program: str, target: str, first: Call) -> str:
    wanted = "exit 0" if target == EXIT_CODE else f"exit 0 and a readable {target} report"
    said = f", and said: {first.stderr}" if first.stderr else ""
    hint = "" if first.exit_code else " (write {out} for the file, or use standard output)"
    return (
        f"{program} answered no input with {wanted}, so there is nothing to judge. "
        f"On the best run it exited with {first.exit_code}{hint}{said}"
    )
