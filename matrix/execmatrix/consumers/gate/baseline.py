"""The baseline: today's skips and the checks that must not vanish, as a block of a policy file."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from execmatrix.consumers.gate.expectations import Expectations
from execmatrix.consumers.gate.policy import (
    BASELINE_OUTCOMES,
    Policy,
    Toleration,
    TolerationIndex,
    load_policy,
)
from execmatrix.consumers.inputs import require_whole_run
from execmatrix.consumers.listing import collapse_whitespace
from execmatrix.consumers.pytest_ids import may_hide_passes, other_spelling
from execmatrix.contract.io.writer import batched
from execmatrix.contract.records import Record
from execmatrix.support.errors import ExecmatrixError, InputError
from execmatrix.support.files import StrPath, write_atomically
from execmatrix.support.secrets import mask_urls
from execmatrix.support.text import LOG_COMMAND, has_log_command, shorten

_REASON_WIDTH = 160


_BEGIN = "# Begin of what `execmatrix baseline` rewrites. Names are whole: * is no wildcard here."
_END = "# End of the baseline. Your own entries go outside it."
_SECTION = re.compile(rf"^{re.escape(_BEGIN)}\n(.*?)^{re.escape(_END)}$\n?", re.M | re.S)
_STRING = re.compile(r"""(?s:'''.*?''')|'[^'\n]*+'|"(?:[^"\\\n]|\\.)*+\"""")
# A baseline may be printed to a CI service's log.
_NEEDS_ESCAPE = re.compile(
    rf'["\\\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]|{LOG_COMMAND.pattern}'
)


class Baseline(Struct, frozen=True):
    """The checks and skips of a run, to hold later runs against.

    Subjects are whole names. `troubled` have records that no baseline tolerates.

    `added` and `dropped` say how it differs from the policy's former baseline, if it had one.
    `present` must not vanish either, but have optional records, which `expect` would require.
    """

    tolerate: list[Toleration]
    expect: list[str]
    troubled: list[str]
    added: list[str]
    dropped: list[str]
    present: list[str]


def write_baseline(records: Iterable[Record], path: StrPath) -> Baseline:
    """Create the policy, or put a new baseline into it. Edited reasons and dates are kept."""
    exists = Path(path).is_file() and Path(path).stat().st_size > 0
    policy = load_policy(path if exists else None)
    saved = Path(path).read_bytes().decode("utf-8-sig") if exists else ""
    before, after = _around_baseline(saved.replace("\r\n", "\n"), str(path))
    found = baseline(records, policy)
    text = before + baseline_text(found) + after
    write_atomically(path, text.replace("\n", "\r\n") if "\r\n" in saved else text)
    return found


def baseline(records: Iterable[Record], policy: Policy | None = None) -> Baseline:
    """What the policy's own entries cover is left to them, so their expiry dates still hold."""
    policy = policy or Policy()
    former: dict[tuple[str, str], Toleration] = {
        (entry.subject or "", entry.outcome): entry for entry in policy.tolerate if entry.literal
    }
    typed = TolerationIndex([entry for entry in policy.tolerate if not entry.literal], date.min)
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
    message = collapse_whitespace(mask_urls(record.reason.message or ""))
    reason = shorten(message, _REASON_WIDTH) or "no reason was given"
    return Toleration(record.outcome, record.subject.id, reason=reason, literal=True)


def baseline_text(found: Baseline) -> str:
    # Dotted keys open no table, so whatever follows the section keeps its meaning.
    lines = [
        _BEGIN,
        "baseline.tolerate = [",
        *_tolerations(found.tolerate),
        "]",
        "baseline.expect-lines = '''",
        *(f"  {name}" for name in found.expect if _fits_a_line(name)),
        "'''",
    ]
    others = [name for name in found.expect if not _fits_a_line(name)]
    for key, names in ("expect", others), ("present", found.present):
        if names:
            lines += [f"baseline.{key} = [", *(f"  {_quoted(name)}," for name in names), "]"]
    return "\n".join([*lines, _END, ""])


def _fits_a_line(name: str) -> bool:
    is_plain = name.isprintable() and name == name.strip() and "'''" not in name
    return is_plain and not name.startswith("::") and not has_log_command(name)


def _tolerations(entries: Iterable[Toleration]) -> Iterator[str]:
    alike = defaultdict(list)
    for entry in entries:
        alike[entry.outcome, entry.reason, entry.expires].append(entry.subject or "")
    for (outcome, reason, expires), subjects in alike.items():
        until = f", expires = {expires}" if expires else ""
        yield f"  {{ outcome = '{outcome}', reason = {_quoted(reason or '')}{until}, subjects = ["
        yield from (f"    {_quoted(subject)}," for subject in subjects)
        yield "  ] },"


def _quoted(text: str) -> str:
    # A literal string is easier on the eye, and tomllib reads it several times as fast.
    if "'" not in text and text.isprintable() and not has_log_command(text):
        return f"'{text}'"
    return '"' + _NEEDS_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", text) + '"'


def _around_baseline(text: str, name: str) -> tuple[str, str]:
    before, inside, after = "", "", "\n" + text if text else ""
    if section := _SECTION.search(text):
        before, inside, after = text[: section.start()], section[1], text[section.end() :]
    try:
        in_place = tomllib.loads(inside).keys() <= {"baseline"}
        alone = tomllib.loads(f"{before}baseline.new = 1\n{after}").get("baseline") == {"new": 1}
    except tomllib.TOMLDecodeError:
        in_place = alone = False
    if not alone:
        problem = "its baseline does not stand between the two comments that mark it"
        raise InputError(name, f"{problem}; restore them, or delete the baseline and try again")
    if not in_place or "#" in _STRING.sub("", inside):
        problem = "the baseline holds comments or entries of your own, which would be lost"
        raise InputError(name, f"{problem}; move them below its end", before.count("\n") + 1)
    return before, after
