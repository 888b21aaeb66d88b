"""Fuzzing the readers with atheris: whatever the bytes, valid records or a clear refusal."""

import bz2
import gzip
import io
import json
import lzma
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

import atheris

with atheris.instrument_imports(include=["execmatrix"]):
    from execmatrix.consumers.gate.policy import parse_policy
    from execmatrix.contract.records import ENCODER, Record, Subject
    from execmatrix.contract.validate import parse_records
    from execmatrix.formats.adapt import read_report
    from execmatrix.formats.base.source import AdaptOptions
    from execmatrix.formats.inputs import archives  # noqa: F401 - `adapt` imports it late.
    from execmatrix.formats.inputs.reader import adapt
    from execmatrix.formats.registry import FORMATS, load_format
    from execmatrix.producers.checks.check import Check
    from execmatrix.producers.hooks.reading import SeenRunners
    from execmatrix.producers.record_builder import RecordBuilder
    from execmatrix.support.errors import InputError

    for _name in FORMATS:
        load_format(_name)

from execfixtures.suite import GOLDEN_SEED, cases_of

ROOT = Path(__file__).parent.parent
FINDINGS = ROOT / "reports/fuzz"
_LIMITS = ["-max_len=8192", "-timeout=20", "-rss_limit_mb=1024"]
_BASELINE = b"""baseline.matrix = ['linux', 'mac']
baseline.tests = '''
test_shop::  { jobs = ['linux'] }
  'test printer'
    { skip = 'needs Windows', ids = ['[a]'], must-stay = true, expires = 2030-01-31 }
  test_total  { cases = 12, jobs = { mac = 3 } }
'''
"""


class Target(NamedTuple):
    """A reader of bytes, which may write them to the file that it is given, and its samples."""

    read: Callable[[bytes, Path], Iterable[Record]]
    samples: Callable[[], Iterable[bytes]]


def _report(format: str | None, data: bytes, file: Path) -> Iterable[Record]:
    return read_report(io.BytesIO(data), "input", AdaptOptions(format, expect_answer="unsat"))


def _reports(format: str | None) -> Iterator[bytes]:
    for path in ROOT.glob("fixtures/recorded/*/case.json"):
        label = json.loads(path.read_bytes())
        if format in (label["format"], label["tool"]) and path.with_name(label["file"]).is_file():
            yield path.with_name(label["file"]).read_bytes()
    for case in cases_of("adapter" if format else "validator").values():
        if not format or format in case.needs:
            yield from case.scenario(GOLDEN_SEED).files.values()


def _archive(data: bytes, file: Path) -> Iterable[Record]:
    file.write_bytes(data)
    return adapt(file)


def _archives() -> Iterator[bytes]:
    with tempfile.TemporaryDirectory() as root:
        folder = Path(root, "job")
        folder.mkdir()
        (folder / "junit.xml").write_bytes(report := next(_reports("junit")))
        yield from (library.compress(report) for library in (gzip, bz2, lzma))
        for kind in ("zip", "tar", "gztar", "xztar"):
            archive = shutil.make_archive(f"{root}/inner", kind, root, folder.name)
            yield Path(shutil.move(archive, folder)).read_bytes()


def _events(data: bytes, file: Path) -> Iterable[Record]:
    file.write_bytes(data)
    check = Check(Subject("check", "other", None), ["check"], hooks="wrapped")
    seen = SeenRunners([file], RecordBuilder(check, {}))
    return [*seen.results(), *seen.job_results(), *seen.closing_records()]


def _event_files() -> Iterator[bytes]:
    for row in ROOT.glob("matrix/execmatrix/harness/rows/cases/hook-*.toml"):
        yield from re.findall(rb'(?m)(?:^\{"event".*\n)+', row.read_bytes())


def _policy(data: bytes, file: Path) -> Iterable[Record]:
    parse_policy(data.decode(errors="replace"), "input")
    return ()


TARGETS = {
    # With no format given, this also reaches recognition.
    "records": Target(partial(_report, None), partial(_reports, None)),
    **{name: Target(partial(_report, name), partial(_reports, name)) for name in FORMATS},
    "archives": Target(_archive, _archives),
    "events": Target(_events, _event_files),
    "baseline": Target(_policy, lambda: [_BASELINE]),
}


def fuzz(name: str, seconds: float) -> None:
    """The seconds are the processor's, so a busy machine gives as much of a trial."""
    target, corpus, tries = TARGETS[name], FINDINGS / name, count(1)
    corpus.mkdir(parents=True, exist_ok=True)
    for number, data in enumerate(target.samples()):
        (corpus / f"sample-{number}").write_bytes(data)
    end = time.process_time() + seconds

    def try_one(data: bytes) -> None:
        records: list[Record] = []
        with suppress(InputError):
            records.extend(target.read(data, FINDINGS / f"{name}.input"))
        if records:
            parse_records(ENCODER.encode_lines(records), "the reader's own output")
        if (tried := next(tries)) and time.process_time() > end:
            print(f"{name}: no finding in {tried:,} inputs", flush=True)
            os._exit(0)  # libFuzzer has no other way out.

    options = [f"-artifact_prefix={FINDINGS}/{name}-", "-verbosity=0", *_LIMITS]
    atheris.Setup([sys.argv[0], str(corpus), *options], try_one)
    atheris.Fuzz()


def main(seconds: str = "20", *names: str) -> None:
    if len(names) == 1:
        fuzz(names[0], float(seconds))
    command = [sys.executable, "-m", "scripts.fuzz", seconds]
    failed = [name for name in names or TARGETS if subprocess.run([*command, name]).returncode]
    sys.exit(f"findings in {FINDINGS} for: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
