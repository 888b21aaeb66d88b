"""A baseline: today's skips, and the checks that must not vanish."""

from collections.abc import Iterable
from datetime import date

from msgspec import Struct

from execmatrix.consumers.expectations import Expectations
from execmatrix.consumers.intake import require_whole_run
from execmatrix.consumers.listing import flowed
from execmatrix.consumers.policy import BASELINE_OUTCOMES, Policy, Toleration
from execmatrix.consumers.tolerance import Tolerance
from execmatrix.contract.records import Record
from execmatrix.contract.writing import batched
from execmatrix.support.errors import ExecmatrixError
from execmatrix.support.text import shorten

_REASON_WIDTH = 160


class Baseline(Struct, frozen=True):
    """Subjects are whole names. `troubled` have records that no baseline tolerates.

    `added` and `dropped` say how it differs from the policy's former baseline, if it had one.
    """

    tolerate: list[Toleration]
    expect: list[str]
    troubled: list[str]
    added: list[str]
    dropped: list[str]


def baseline(records: Iterable[Record], policy: Policy | None = None) -> Baseline:
    """What the policy's own entries cover is left to them, so their expiry dates still hold."""
    policy = policy or Policy()
    former = {(entry.subject, entry.outcome): entry for entry in policy.tolerate if entry.literal}
    typed = Tolerance([entry for entry in policy.tolerate if not entry.literal], date.min)
    expectations = Expectations(Policy(expect=policy.expect, optional=policy.optional), (), {})
    tolerate: dict[tuple[str, str], Toleration] = {}
    expect, troubled, optional = set[str](), set[str](), set[str]()
    passed = False
    for batch in batched(require_whole_run(records, "no baseline was written")):
        for record, required in zip(batch, expectations.required(batch), strict=True):
            subject, outcome = record.subject.id, record.outcome
            if not required:
                optional.add(subject)
            elif outcome == "pass" and record.artifact_status == "real":
                passed = True
                expect.add(subject)
            elif outcome not in BASELINE_OUTCOMES or record.reason.code == "no-checks":
                if not typed.entry_for(record)[1]:
                    troubled.add(subject)
                # These two stand for a run, and go away with their cause.
                if record.reason.code not in ("no-checks", "contradictory"):
                    expect.add(subject)
            elif not typed.entry_for(record)[1]:
                entry = former.get((subject, outcome)) or _toleration(record)
                tolerate.setdefault((subject, outcome), entry)
    if not passed:
        raise ExecmatrixError("no required check has a real pass, so no baseline was written")
    # Expecting a subject would make its optional records required.
    expect -= optional
    added = [f"{outcome} of {subject}" for subject, outcome in tolerate.keys() - former.keys()]
    dropped = [f"{outcome} of {subject}" for subject, outcome in former.keys() - tolerate.keys()]
    dropped += [f"expectation of {subject}" for subject in set(policy.baseline) - expect]
    return Baseline(
        [tolerate[key] for key in sorted(tolerate)],
        sorted(expect),
        sorted(troubled),
        sorted(added) if former or policy.baseline else [],
        sorted(dropped),
    )


def _toleration(record: Record) -> Toleration:
    reason = shorten(flowed(record.reason.message or ""), _REASON_WIDTH) or "no reason was given"
    return Toleration(record.outcome, record.subject.id, reason=reason, literal=True)
