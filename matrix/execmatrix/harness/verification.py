"""Checking a certificate offline: against its transcripts, the suite, and the judges."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import rfc8785

from execfixtures.case import Case
from execfixtures.suite import cases_of
from execmatrix.contract.differences import same_value
from execmatrix.harness.certificate import CERTIFICATE, TRANSCRIPTS, Entry, Heading, statement
from execmatrix.harness.examination import judge_together, judged, not_offered, offered_by, unjudged
from execmatrix.harness.exploration import explored_case
from execmatrix.harness.results import CaseResult
from execmatrix.harness.roles import examiner_of
from execmatrix.harness.runner import current_suite
from execmatrix.support.digests import digest_of_stream
from execmatrix.support.errors import InputError
from execmatrix.support.files import StrPath, open_input
from execmatrix.support.limits import MIB

_MAX_BYTES = 256 * MIB
_UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


class Verification(NamedTuple):
    """Without problems, the certificate is intact and its run was conformant."""

    problems: list[str]
    heading: Heading | None = None
    passed: int = 0


def verify(certificate: StrPath, files: Sequence[StrPath] = ()) -> Verification:
    """Check a certificate against the transcripts beside it, and that it covers these files.

    This shows consistency, not authorship. Raises InputError if the certificate cannot be read,
    or is intact but was made with a suite that this release does not have.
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
        heading = msgspec.json.decode(lines[0], type=Heading)
        entries = [msgspec.json.decode(line, type=Entry) for line in lines[1:]]
    except _UNREADABLE as error:
        return Verification([f"{TRANSCRIPTS} is damaged: {error}"])

    derived = statement(heading, entries, lines)
    if places := list(_disagreements(stated, derived, "")):
        return Verification([f"{place} does not agree with the transcripts" for place in places])
    if written != rfc8785.dumps(derived):
        return Verification(["the certificate is not in canonical JSON (RFC 8785)"])
    if heading.suite != current_suite(heading.hello.role):
        problem = (
            f"agrees with its transcripts, but suite {heading.suite.version} is not this release's"
        )
        raise InputError(str(path), f"{problem}; execmatrix {heading.harness} can judge it again")
    problems = [*_judged_again(heading, entries), *_uncovered(heading, files)]
    if not derived["predicate"]["conformant"]:
        troubled = [entry.id for entry in entries if entry.outcome not in ("pass", "unsupported")]
        problems.append(
            f"the run was not conformant: {', '.join(troubled[:5]) or 'no case passed'}"
        )
    return Verification(problems, heading, sum(entry.outcome == "pass" for entry in entries))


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


def _judged_again(heading: Heading, entries: Sequence[Entry]) -> Iterator[str]:
    role = heading.hello.role
    cases = cases_of(role)
    listed = {entry.id for entry in entries}
    yield from (f"the case {case_id} is missing" for case_id in cases if case_id not in listed)
    if len(listed) < len(entries):
        yield "a case is listed twice"
    compared = []
    for entry in entries:
        case = cases.get(entry.id) or explored_case(
            entry.id, role, heading.seed, offered_by(heading.hello)
        )
        if case and (result := _result(case, entry, heading)):
            compared.append((entry, result))
        else:
            yield f"{entry.id}: the transcript is not one of this case with the seed {heading.seed}"
    judge_together(role, [result for _, result in compared])
    for entry, result in compared:
        if (entry.outcome, entry.reason, entry.rule) != (
            result.outcome,
            result.reason,
            result.rule,
        ):
            found = f"{result.outcome}: {result.message}"
            yield f"{entry.id} is stated as {entry.outcome}, but is judged {found}"


def _result(case: Case, entry: Entry, heading: Heading) -> CaseResult | None:
    if entry.transcript is None:
        broke_down = entry.outcome in ("timeout", "tool-error", "invocation-error")
        return not_offered(case, heading.hello) or (
            unjudged(case, entry.reason) if broke_down else None
        )
    scenario = case.scenario(heading.seed)
    try:
        if not_offered(case, heading.hello) or not examiner_of(case.role).was_asked(
            scenario, entry.transcript
        ):
            return None
        return judged(case, scenario, entry.transcript)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        # The judges rely on the harness's own observations, which an edit can give any shape.
        return None


def _uncovered(heading: Heading, files: Sequence[StrPath]) -> Iterator[str]:
    for file in files:
        with open_input(file) as stream:
            if digest_of_stream(stream) not in heading.files.values():
                yield f"{file} is not one of the files that were certified"
