"""A baseline: today's skips, and the checks that must not vanish."""

from collections.abc import Iterable
from datetime import date

from msgspec import Struct
from msgspec.structs import replace

from execmatrix.consumers.expectations import Expectations
from execmatrix.consumers.intake import require_whole_run
from execmatrix.consumers.listing import flowed
from execmatrix.consumers.policy import BASELINE_OUTCOMES, Policy, Toleration
from execmatrix.consumers.pytest_ids import may_hide_passes, other_spelling
from execmatrix.consumers.tolerance import Tolerance
from execmatrix.contract.records import Record
from execmatrix.contract.writing import batched
from execmatrix.support.errors import ExecmatrixError
from execmatrix.support.secrets import mask_urls
from execmatrix.support.text import shorten

_REASON_WIDTH = 160


class Baseline(Struct, frozen=True):
    """Subjects are whole names. `troubled` have records that no baseline tolerates.

    `added` and `dropped` say how it differs from the policy's former baseline, if it had one.
    `present` must not vanish either, but have optional records, which `expect` would require.
    """

    tolerate: list[Toleration]
    expect: list[str]
    troubled: list[str]
    added: list[str]
    dropped: list[str]
    present: list[str]


def baseline(records: Iterable[Record], policy: Policy | None = None) -> Baseline:
    """What the policy's own entries cover is left to them, so their expiry dates still hold."""
    policy = policy or Policy()
    former: dict[tuple[str, str], Toleration] = {
        (entry.subject or "", entry.outcome): entry for entry in policy.tolerate if entry.literal
    }
    typed = Tolerance([entry for entry in policy.tolerate if not entry.literal], date.min)
    expectations = Expectations(Policy(expect=policy.expect, optional=policy.optional), (), {})
    tolerate: dict[tuple[str, str], Toleration] = {}
    expect, troubled, optional = set[str](), set[str](), set[str]()
    ran = set[str]()
    respelled: dict[str, str] = {}
    passed = False
    for batch in batched(require_whole_run(records, "no baseline was written")):
        for record, required in zip(batch, expectations.required(batch), strict=True):
            subject, outcome = record.subject.id, record.outcome
            if other := other_spelling(record):
                respelled[other] = subject
            if not required:
                optional.add(subject)
            elif outcome == "pass" and record.artifact_status == "real":
                passed = True
                ran.add(subject)
            elif outcome not in BASELINE_OUTCOMES or record.reason.code == "no-checks":
                if not typed.entry_for(record)[1]:
                    troubled.add(subject)
                # These two stand for a run, and go away with their cause.
                if record.reason.code not in ("no-checks", "contradictory"):
                    expect.add(subject)
            else:
                if may_hide_passes(record):
                    ran.add(subject)
                if not typed.entry_for(record)[1] and (subject, outcome) not in tolerate:
                    kept = former.get((subject, outcome)) or former.get((other or "", outcome))
                    tolerate[subject, outcome] = _toleration(record, kept)
    if not passed:
        raise ExecmatrixError("no required check has a real pass, so no baseline was written")
    # Expecting a subject would make its optional records required.
    expect, present = (expect | ran) - optional, ran & optional
    known = {key if key in tolerate else (respelled.get(key[0], key[0]), key[1]) for key in former}
    added = [f"{outcome} of {subject}" for subject, outcome in tolerate.keys() - known]
    dropped = [f"{outcome} of {subject}" for subject, outcome in known - tolerate.keys()]
    for before, now in (policy.baseline, expect), (policy.present, expect | present):
        gone = (name for name in set(before) - now if respelled.get(name) not in now)
        dropped += (f"expectation of {name}" for name in gone)
    return Baseline(
        [tolerate[key] for key in sorted(tolerate)],
        sorted(expect),
        sorted(troubled),
        sorted(added) if former or policy.baseline else [],
        sorted(dropped),
        sorted(present),
    )


def _toleration(record: Record, former: Toleration | None) -> Toleration:
    if former:
        return replace(former, subject=record.subject.id).masked()
    message = flowed(mask_urls(record.reason.message or ""))
    reason = shorten(message, _REASON_WIDTH) or "no reason was given"
    return Toleration(record.outcome, record.subject.id, reason=reason, literal=True)
