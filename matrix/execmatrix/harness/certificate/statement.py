"""The certificate and the transcripts beside it. The first is a function of the second."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
import rfc8785

from execmatrix.contract.vocabulary import Outcome, ReasonCode
from execmatrix.harness.platforms import Platform
from execmatrix.harness.results import ParticipantRun, ReportObject, SuiteVersion, Transcript
from execmatrix.protocol.messages import HelloAnswer, Json
from execmatrix.support.digests import digest_of
from execmatrix.support.files import write_atomically
from execmatrix.version import VERSION

CERTIFICATE = "certificate.json"
TRANSCRIPTS = "transcripts.jsonl"
STATEMENT_TYPE = "https://in-toto.io/Statement/v1"
PREDICATE_TYPE = "urn:execmatrix:conformance:v1"


class TranscriptHeader(ReportObject, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """The first line of the transcripts: who was tested, by what, and with which seed."""

    harness: str
    suite: SuiteVersion
    seed: int
    hello: HelloAnswer
    files: dict[str, str]
    # Faults of the run as a whole, such as a known failure that now passes.
    problems: tuple[str, ...] = ()
    platform: Platform = "posix"


class TranscriptEntry(ReportObject, kw_only=True, forbid_unknown_fields=True):
    """One case's line in the transcripts. A case that got no answer has no transcript."""

    id: str
    rule: str
    outcome: Outcome
    reason: ReasonCode
    transcript: Transcript | None


def earns_certificate(run: ParticipantRun) -> bool:
    """Whether every case was put to the participant, whatever came of it."""
    reached = all(result.reason not in ("not-reached", "cancelled") for result in run.results)
    asked = any(result.applies for result in run.results)
    return run.whole and reached and asked and run.hello is not None and run.seed is not None


def write_certificate(run: ParticipantRun, folder: Path) -> None:
    assert run.hello
    assert run.seed is not None
    header = TranscriptHeader(
        harness=VERSION,
        suite=run.suite,
        seed=run.seed,
        hello=run.hello,
        files=run.files,
        problems=tuple(run.problems),
        platform=run.platform,
    )
    entries = [
        msgspec.convert(result, TranscriptEntry, from_attributes=True) for result in run.results
    ]
    lines = [msgspec.json.encode(part) + b"\n" for part in (header, *entries)]
    write_atomically(folder / TRANSCRIPTS, b"".join(lines))
    write_atomically(folder / CERTIFICATE, rfc8785.dumps(statement(header, entries, lines)))


def states_conformance(header: TranscriptHeader, entries: Sequence[TranscriptEntry]) -> bool:
    outcomes = {entry.outcome for entry in entries} - {"unsupported"}
    return outcomes == {"pass"} and not header.problems


def statement(
    header: TranscriptHeader, entries: Sequence[TranscriptEntry], lines: Sequence[bytes]
) -> Json:
    """The in-toto Statement for these transcripts, given parsed and as written."""
    hello = header.hello
    return {
        "_type": STATEMENT_TYPE,
        "subject": [
            {"name": name, "digest": {"sha256": digest.removeprefix("sha256:")}}
            for name, digest in header.files.items()
        ],
        "predicateType": PREDICATE_TYPE,
        "predicate": {
            **msgspec.to_builtins(hello),
            # The first suite had no levels, and its certificates must stay as they are.
            **({} if header.suite.version == "1.0.0" else {"level": hello.level}),
            **({} if header.platform == "posix" else {"platform": header.platform}),
            "conformant": states_conformance(header, entries),
            "harness": {"id": "execmatrix", "version": header.harness},
            "suite": msgspec.to_builtins(header.suite),
            "seed": header.seed,
            "transcriptsDigest": digest_of(b"".join(lines)),
            "cases": [
                {
                    "id": entry.id,
                    "rule": entry.rule,
                    "result": entry.outcome,
                    "transcriptDigest": digest_of(line),
                }
                for entry, line in zip(entries, lines[1:], strict=True)
            ],
        },
    }
