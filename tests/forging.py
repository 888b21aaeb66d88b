"""Forging a certificate."""

import json

import msgspec
import rfc8785

from execmatrix.harness.certificate.statement import TranscriptEntry, TranscriptHeader, statement
from helpers import json_lines


def forge(folder, edit):
    """Edits the transcripts and derives the certificate anew, so that every digest fits."""
    parts = json_lines((folder / "transcripts.jsonl").read_text())
    edit(parts)
    lines = [json.dumps(part).encode() + b"\n" for part in parts]
    (folder / "transcripts.jsonl").write_bytes(b"".join(lines))
    forged = statement(
        msgspec.convert(parts[0], TranscriptHeader),
        msgspec.convert(parts[1:], list[TranscriptEntry]),
        lines,
    )
    (folder / "certificate.json").write_bytes(rfc8785.dumps(forged))
