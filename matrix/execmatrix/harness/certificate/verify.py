"""Checking a certificate offline: against its transcripts, the suite, and the judges."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import rfc8785

from execfixtures.case import Case
from execfixtures.suite import cases_of, combined_digest
from execmatrix.contract.compare import same_value
from execmatrix.harness.cases.exploration import explored_case, is_explored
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
    offered_by,
    unjudged,
)
from execmatrix.harness.levels import left_out_by
from execmatrix.harness.results import CaseResult, SuiteVersion
from execmatrix.harness.runner import current_suite
from execmatrix.protocol.messages import Role
from execmatrix.support.digests import digest_of_stream
from execmatrix.support.errors import InputError
from execmatrix.support.files import StrPath, open_input
from execmatrix.support.limits import MIB

_MAX_BYTES = 256 * MIB
_UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


class ReleasedSuite(NamedTuple):
    """One role's cases. `sizes` counts them by the formats and capabilities that they need."""

    release: str
    digest: str
    # Of each case's id and rule.
    listing_digest: str
    sizes: Mapping[str, int]

    def is_listed_by(self, ids_and_rules: Iterable[tuple[str, str]]) -> bool:
        """Whether these are exactly its cases, explored ones aside."""
        listed = [pair for pair in ids_and_rules if not is_explored(pair[0])]
        is_as_long = len(listed) == sum(self.sizes.values())
        return is_as_long and combined_digest(dict(listed)) == self.listing_digest

    def cases_beyond(self, offered: frozenset[str]) -> int:
        """How many cases need something that is not offered."""
        return sum(size for needs, size in self.sizes.items() if set(needs.split()) - offered)


RELEASED_SUITES: Mapping[tuple[str, Role], ReleasedSuite] = {
    ("1.0.0", "producer"): ReleasedSuite(
        "0.1.0",
        "sha256:783c216eeafccd04afc690db238510a037a2014757197f8efe728f2023d97d75",
        "sha256:c1d0a338a5fa2bb2040f665505096359725c6320c6aa25057ab486ad05e037bc",
        {"": 190, "junit": 48},
    ),
    ("1.0.0", "adapter"): ReleasedSuite(
        "0.1.0",
        "sha256:83cf7233dc313b8c2e9bbec3c710b85aa6b0ae152e1d76a5d74d94f26df74498",
        "sha256:a92f38db191398a7b48b7105fdc0fc5985765c5a4d7fb72a070f6f2dd82516a2",
        {
            "junit": 132,
            "tap": 59,
            "go-test": 26,
            "ctrf": 36,
            "sarif": 40,
            "hyperfine": 13,
            "pytest-benchmark": 11,
            "z3": 30,
            "cvc5": 33,
            "spin": 23,
            "formal-summary": 56,
            "formal-tool-summary": 45,
            "loop-summary": 21,
            "verify-lite": 23,
            "conformance-summary": 44,
            "security-summary": 29,
            "benchmark-summary": 20,
        },
    ),
    ("1.0.0", "consumer"): ReleasedSuite(
        "0.1.0",
        "sha256:c64972990d3fe83448d6e0e869837260a10d087f0e56c5d0c374f56266ad052d",
        "sha256:a45ecdd5f9e6770feabe91de8f654e2fcff1a51fc13e78aa3ce9e0492ff9b030",
        {
            "claims": 35,
            "claims policy": 1,
            "claims revision": 1,
            "": 375,
            "policy": 90,
            "revision": 12,
        },
    ),
    ("1.0.0", "validator"): ReleasedSuite(
        "0.1.0",
        "sha256:6ef2888118650dad70a77e8f2bd3c7af4d9711bfc060e17a02ad5acba64acb67",
        "sha256:3b5d9cb24f938c7834f327e918591ceffdf3b5920d2bbe8c97a294e8b017f643",
        {"": 1017},
    ),
}


def released_suite(suite: SuiteVersion, role: Role) -> ReleasedSuite | None:
    released = RELEASED_SUITES.get((suite.version, role))
    return released if released and released.digest == suite.digest else None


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
    if left_out != (due := suite.cases_beyond(offered_by(header.hello))):
        yield f"{left_out} cases are stated as unsupported, but {due} need what is not offered"
    for entry in entries:
        is_answered = entry.transcript and entry.transcript.exchanges
        if entry.outcome == "pass" and not (is_answered and entry.reason == "check-passed"):
            yield f"{entry.id} is stated as pass, but has no answer that passed"


def _result(case: Case, entry: TranscriptEntry, header: TranscriptHeader) -> CaseResult | None:
    if entry.transcript is None:
        broke_down = entry.outcome in ("timeout", "tool-error", "invocation-error")
        return not_offered(case, header.hello) or (
            unjudged(case, entry.reason) if broke_down else None
        )
    if not_offered(case, header.hello):
        return None
    # Answers that were judged at a lower level than the certificate states prove nothing.
    if case.role == "producer" and entry.transcript.observed.get("leftOut") != left_out_by(
        header.hello
    ):
        return None
    return judged_again(case, header.seed, entry.transcript)


def _uncovered(header: TranscriptHeader, files: Sequence[StrPath]) -> Iterator[str]:
    for file in files:
        with open_input(file) as stream:
            if digest_of_stream(stream) not in header.files.values():
                yield f"{file} is not one of the files that were certified"
