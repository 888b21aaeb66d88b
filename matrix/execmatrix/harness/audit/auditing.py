"""The audit itself: every probe through the command, side by side."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from execfixtures.reports.report import Report
from execmatrix.formats.table import load_format
from execmatrix.harness.audit.calls import Call, Caller
from execmatrix.harness.audit.judging import Judgement, judge
from execmatrix.harness.audit.probes import Probe, probes_for
from execmatrix.harness.audit.results import Audit, Cell, Fault
from execmatrix.harness.audit.targets import EXIT_CODE
from execmatrix.support.errors import ExecmatrixError
from execmatrix.support.text import shorten

_OUTPUT_KEPT = 4000
_SEVERITY = ("green", "converted", "invented")


class _Trial(NamedTuple):
    """Without a judgement, the command gave no answer."""

    report: Report
    call: Call
    judgement: Judgement | None

    @property
    def worked(self) -> bool:
        return self.call.exit_code == 0 and bool(self.judgement and self.judgement.readable)

    @property
    def refused(self) -> bool:
        return bool(self.judgement and not self.judgement.readable and self.call.exit_code)


def audit(
    command: Sequence[str],
    source: str,
    target: str,
    *,
    timeout: float = 20,
    jobs: int | None = None,
) -> Audit:
    """Send reports in the source format through the command, and judge what comes out.

    The target is a format or "exit-code". Raises ExecmatrixError if the command never works.
    """
    for name in (source,) if target == EXIT_CODE else (source, target):
        load_format(name)
    caller = Caller(command, source, target, timeout)

    def attempt(report: Report) -> _Trial:
        call = caller(report.text)
        answered = call.exit_code is not None and call.exit_code >= 0
        return _Trial(report, call, judge(report, call, target) if answered else None)

    def examine(probe: Probe) -> tuple[_Trial, list[Fault]]:
        trial = attempt(probe.report)
        suspect = trial.judgement and trial.judgement.faults
        smaller = attempt(probe.smaller) if suspect and probe.smaller else None
        return trial, list(_faults(probe, trial, smaller))

    probes = list(probes_for(source))
    with ThreadPoolExecutor(jobs or os.cpu_count()) as pool:
        try:
            # Alone first, so that a command which always hangs costs one deadline.
            examined = [examine(probes[0])]
            if examined[0][0].call.exit_code is None:
                hint = "without {in} it gets the report on standard input"
                raise ExecmatrixError(f"{command[0]} did not end within {timeout:g} s; {hint}")
            examined += pool.map(examine, probes[1:])
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            caller.stop()
    trials = {probe.id: trial for probe, (trial, _) in zip(probes, examined, strict=True)}
    if not any(trial.worked for trial in trials.values()):
        raise ExecmatrixError(_never_worked(command[0], target, examined[0][0].call))
    moves = Counter(move for t in trials.values() if t.judgement for move in t.judgement.moves)
    faults = [fault for _, found in examined for fault in found]
    return Audit(
        command=list(command),
        source=source,
        target=target,
        probes=len(probes),
        grid=[Cell(*move, count) for move, count in sorted(moves.items())],
        faults=sorted(faults, key=lambda fault: (_SEVERITY.index(fault.kind), len(fault.input))),
        refused=[name for name, trial in trials.items() if trial.refused],
        unanswered=[name for name, trial in trials.items() if not trial.judgement],
    )


def _faults(probe: Probe, trial: _Trial, smaller: _Trial | None) -> Iterator[Fault]:
    """The first fault of each kind, on the smaller input if that shows the kind too."""
    for kind in _SEVERITY:
        showing = [
            (shown_by, fault)
            for shown_by in (trial, smaller)
            if shown_by and shown_by.judgement
            for fault in [next((f for f in shown_by.judgement.faults if f[0] == kind), None)]
            if fault
        ]
        if showing and showing[0][0] is trial:
            (report, call, _), fault = showing[-1]
            output = shorten(call.output.decode(errors="replace"), _OUTPUT_KEPT)
            yield Fault(fault[0], probe.id, fault[1], report.text, output, call.exit_code)


def _never_worked(program: str, target: str, first: Call) -> str:
    wanted = "exit 0" if target == EXIT_CODE else f"exit 0 and a readable {target} report"
    said = f", and said: {first.stderr}" if first.stderr else ""
    hint = "" if first.exit_code else " (write {out} for the file, or use standard output)"
    return (
        f"{program} answered no input with {wanted}, so there is nothing to judge. "
        f"On the best run it exited with {first.exit_code}{hint}{said}"
    )
