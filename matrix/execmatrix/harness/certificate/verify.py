"""Checking a certificate offline: against its transcripts, the suite, and the judges."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import rfc8785

from execfixtures.case import Case
from execfixtures.suite import cases_of
from execmatrix.contract.compare import same_value
from execmatrix.harness.cases.exploration import explored_case
from execmatrix.harness.cases.releases import RELEASED_SUITES, ReleasedSuite, released_suite
from execmatrix.harness.certificate.statement import (
    CERTIFICATE,
    TRANSCRIPTS,
    TranscriptEntry,
    TranscriptHeader,
    statement,
    states_conformance,
)
from execmatrix.harness.judges.case import (
    judge_together,
    judged_again,
    not_offered,
    not_possible,
    offered_by,
    unjudged,
)
from execmatrix.harness.levels import left_out_by
from execmatrix.harness.results import CaseResult
from execmatrix.harness.runner import current_suite
from execmatrix.support.digests import digest_of_stream
from execmatrix.support.errors import InputError
from execmatrix.support.files import StrPath, open_input
from execmatrix.support.limits import MIB

_MAX_BYTES = 256 * MIB
_UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


class Verification(NamedTuple):
    """The result of verifying a certificate.

    Without problems, the certificate is intact and its run was conformant.
    """

    problems: list[str]
    header: TranscriptHeader | None = None
    passed: int = 0
    # What the transcripts state, whether or not that holds.
    states_conformance: bool = False
    # For an earlier suite, whose answers were not judged again: the release that can do so.
    judged_only_by: str | None = None


def verify(certificate: StrPath, files: Sequence[StrPath] = ()) -> Verification:
    """Check a certificate against the transcripts beside it, and that it covers these files.

    This shows consistency, not authorship. The answers to an earlier release's cases are not
    judged again; `judged_only_by` then names that release. Raises InputError if the certificate
    cannot be read, or has no fault but a suite that this release does not know.
    """
    path = Path(certificate)
    path = path / CERTIFICATE if path.is_dir() else path
    written = _read(path)
    try:
        stated = msgspec.json.decode(written)
    except _UNREADABLE as error:
        raise InputError(str(path), f"is no certificate: {error}") from None
    if not path.with_name(TRANSCRIPTS).is_file():
        return Verification([f"{TRANSCRIPTS} is missing from the certificate's folder"])
    lines = _read(path.with_name(TRANSCRIPTS)).splitlines(keepends=True) or [b""]
    try:
        header = msgspec.json.decode(lines[0], type=TranscriptHeader)
        entries = [msgspec.json.decode(line, type=TranscriptEntry) for line in lines[1:]]
    except _UNREADABLE as error:
        return Verification([f"{TRANSCRIPTS} is damaged: {error}"])

    conformant = states_conformance(header, entries)
    derived = statement(header, entries, lines)
    if places := list(_disagreements(stated, derived, "")):
        problems = [f"{place} does not agree with the transcripts" for place in places]
        return Verification(problems, header, states_conformance=conformant)
    if written != rfc8785.dumps(derived):
        problems = ["the certificate is not in canonical JSON (RFC 8785)"]
        return Verification(problems, header, states_conformance=conformant)

    suite, role = header.suite, header.hello.role
    current, released = current_suite(role), released_suite(suite, role)
    problems = list(_uncovered(header, files))
    if not conformant:
        troubled = [entry.id for entry in entries if entry.outcome not in ("pass", "unsupported")]
        why = ", ".join([*troubled, *header.problems][:5]) or "no case passed"
        problems.append(f"the run was not conformant: {why}")
    judged_only_by = None
    if suite == current or (released and released.digest == current.digest):
        problems[:0] = _faults_on_judging_again(header, entries)
    elif released:
        problems[:0] = _unlike_a_run_of(released, header, entries)
        judged_only_by = released.release
    elif (suite.version, role) in RELEASED_SUITES:
        problems.insert(0, f"the digest is not that of the released suite {suite.version}")
    elif not problems:
        who = header.hello.implementation
        raise InputError(
            str(path),
            f"states that {who.id} {who.version} is a conformant {role}, and agrees with its "
            f"transcripts, but this release does not know its suite {suite.version}; "
            f"execmatrix {header.harness} can judge it again",
        )
    passed = sum(entry.outcome == "pass" for entry in entries)
    return Verification(problems, header, passed, conformant, judged_only_by)


def _read(path: Path) -> bytes:
    with open_input(path) as stream:
        data = stream.read(_MAX_BYTES + 1)
    if len(data) > _MAX_BYTES:
        raise InputError(str(path), f"is larger than the limit of {_MAX_BYTES // MIB} MiB")
    return data


def _disagreements(stated: object, derived: object, place: str) -> Iterator[str]:
    if isinstance(stated, dict) and isinstance(derived, dict) and stated.keys() == derived.keys():
        for key in derived:
            yield from _disagreements(stated[key], derived[key], f"{place}.{key}".lstrip("."))
    elif isinstance(stated, list) and isinstance(derived, list) and len(stated) == len(derived):
        for index, pair in enumerate(zip(stated, derived, strict=True)):
            yield from _disagreements(*pair, f"{place}[{index}]")
    elif not same_value(stated, derived):
        yield place or "the certificate"


def _faults_on_judging_again(
    header: TranscriptHeader, entries: Sequence[TranscriptEntry]
) -> Iterator[str]:
    role = header.hello.role
    cases = cases_of(role)
    listed = {entry.id for entry in entries}
    yield from (f"the case {case_id} is missing" for case_id in cases if case_id not in listed)
    if len(listed) < len(entries):
        yield "a case is listed twice"
    compared = []
    for entry in entries:
        case = cases.get(entry.id) or explored_case(
            entry.id, role, header.seed, offered_by(header.hello)
        )
        if case and (result := _result(case, entry, header)):
            compared.append((entry, result))
        else:
            yield f"{entry.id}: the transcript is not one of this case with the seed {header.seed}"
    judge_together(role, [result for _, result in compared])
    for entry, result in compared:
        if (entry.outcome, entry.reason, entry.rule) != (
            result.outcome,
            result.reason,
            result.rule,
        ):
            found = f"{result.outcome}: {result.message}"
            yield f"{entry.id} is stated as {entry.outcome}, but is judged {found}"


def _unlike_a_run_of(
    suite: ReleasedSuite, header: TranscriptHeader, entries: Sequence[TranscriptEntry]
) -> Iterator[str]:
    """All that can be checked without the cases themselves."""
    if not suite.is_listed_by((entry.id, entry.rule) for entry in entries):
        yield f"the cases are not those of suite {header.suite.version}"
    left_out = sum(entry.outcome == "unsupported" for entry in entries)
    if left_out != (due := suite.cases_beyond(offered_by(header.hello), header.platform)):
        yield f"{left_out} cases are stated as unsupported, but {due} need what is not offered"
    for entry in entries:
        is_answered = entry.transcript and entry.transcript.exchanges
        if entry.outcome == "pass" and not (is_answered and entry.reason == "check-passed"):
            yield f"{entry.id} is stated as pass, but has no answer that passed"


def _result(case: Case, entry: TranscriptEntry, header: TranscriptHeader) -> CaseResult | None:
    unasked = not_offered(case, header.hello) or not_possible(case, header.seed, header.platform)
    if entry.transcript is None:
        broke_down = entry.outcome in ("timeout", "tool-error", "invocation-error")
        return unasked or (unjudged(case, entry.reason) if broke_down else None)
    if unasked:
        return None
    # Answers at a lower level, or on another system, than the certificate states prove nothing.
    observed = entry.transcript.observed
    witnessed = observed.get("leftOut"), observed.get("platform", "posix")
    if case.role == "producer" and witnessed != (left_out_by(header.hello), header.platform):
        return None
    return judged_again(case, header.seed, entry.transcript)


def _uncovered(header: TranscriptHeader, files: Sequence[StrPath]) -> Iterator[str]:
    for file in files:
        with open_input(file) as stream:
            if digest_of_stream(stream) not in header.files.values():
                yield f"{file} is not one of the files that were certified"
