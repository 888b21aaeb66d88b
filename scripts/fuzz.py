"""Fuzzing the readers with atheris: whatever the bytes, valid records or a clear refusal."""

import io
import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["execmatrix"]):
    from execmatrix.contract.records import ENCODER
    from execmatrix.contract.validate import parse_records
    from execmatrix.formats.adapt import read_report
    from execmatrix.formats.base.source import AdaptOptions
    from execmatrix.formats.registry import FORMATS, load_format
    from execmatrix.support.errors import InputError

    for _name in FORMATS:
        load_format(_name)

from execfixtures.suite import GOLDEN_SEED, cases_of

ROOT = Path(__file__).parent.parent
FINDINGS = ROOT / "reports/fuzz"
# Reading with no format given also reaches recognition, and the reader of records.
TARGETS = ("records", *FORMATS)


def read_anything(data: bytes, target: str) -> None:
    records = []
    options = AdaptOptions(None if target == "records" else target, expect_answer="unsat")
    with suppress(InputError):
        for record in read_report(io.BytesIO(data), "input", options):
            records.append(record)
    parse_records(ENCODER.encode_lines(records), "the reader's own output")


def samples(target: str) -> list[bytes]:
    cases = cases_of("validator" if target == "records" else "adapter").values()
    chosen = [case for case in cases if target == "records" or target in case.needs]
    recorded = [
        path.with_name(label["file"]).read_bytes()
        for path in ROOT.glob("fixtures/recorded/*/case.json")
        if target in ((label := json.loads(path.read_bytes()))["format"], label["tool"])
    ]
    return recorded + [data for c in chosen for data in c.scenario(GOLDEN_SEED).files.values()]


def fuzz(target: str, seconds: str) -> None:
    corpus = FINDINGS / target
    corpus.mkdir(parents=True, exist_ok=True)
    for number, data in enumerate(samples(target)):
        (corpus / f"sample-{number}").write_bytes(data)
    options = [f"-max_total_time={seconds}", "-max_len=8192", "-timeout=10", "-verbosity=0"]
    arguments = [sys.argv[0], str(corpus), f"-artifact_prefix={FINDINGS}/{target}-", *options]
    atheris.Setup(arguments, lambda data: read_anything(data, target))
    atheris.Fuzz()


def main(seconds: str = "20", *targets: str) -> None:
    if len(targets) == 1:
        fuzz(targets[0], seconds)
    # libFuzzer ends the process that it runs in.
    command = [sys.executable, "-m", "scripts.fuzz", seconds]
    failed = [name for name in targets or TARGETS if subprocess.run([*command, name]).returncode]
    sys.exit(f"findings in {FINDINGS} for: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
