"""Whole processes, timed in turns beside their peers, with peak memory."""

import compileall
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import click
from tabulate import tabulate

from scripts import workloads

ROOT = Path(__file__).parent.parent
AJV = shlex.join(
    ["node", str(ROOT / "tests/node/ajv-validate.cjs"), str(ROOT / "matrix/execmatrix/schemas")]
)
_SEARCHED = [Path(sys.executable).parent, ROOT / "tests/node/node_modules/.bin"]
_ENVIRONMENT = os.environ | {"PATH": os.pathsep.join([*map(str, _SEARCHED), os.environ["PATH"]])}
_CLAIMS = '[[claim]]\nid = "all"\nevidence = ["checks/*"]\nassumptions = ["exit-zero-means-pass"]'
_TESTS = "import pytest\n@pytest.mark.parametrize('n', range(10_000))\ndef test_empty(n): pass"
_PYTEST = "pytest -q -p no:cacheprovider test_many.py"


class Work(NamedTuple):
    """`status` is the exit code that shows that our command did its job."""

    name: str
    ours: str
    status: int = 0
    peer_name: str = ""
    peer: str = ""


def _python(code: str) -> str:
    return shlex.join(["python", "-c", f"import execmatrix; {code}"])


WORK = (
    Work(
        "validate, adapted records",
        "execmatrix validate adapted.jsonl",
        0,
        "Ajv",
        f"{AJV} adapted.jsonl",
    ),
    Work(
        "validate, process records", "execmatrix validate run.jsonl", 0, "Ajv", f"{AJV} run.jsonl"
    ),
    Work(
        "adapt JUnit", "execmatrix adapt r.xml", 0, "junit-to-ctrf", "junit-to-ctrf r.xml -o c.json"
    ),
    Work(
        "adapt JUnit, all failing",
        "execmatrix adapt f.xml",
        0,
        "junit-to-ctrf",
        "junit-to-ctrf f.xml -o c.json",
    ),
    Work("gate JUnit", "execmatrix gate r.xml", 1, "junitparser", "junitparser verify r.xml"),
    Work(
        "gate JUnit, all passing",
        "execmatrix gate p.xml",
        0,
        "junitparser",
        "junitparser verify p.xml",
    ),
    Work("adapt TAP", "execmatrix adapt r.tap", 0, "tap-junit", "tap-junit -o . -n t.xml <r.tap"),
    Work(
        "adapt SARIF",
        "execmatrix adapt r.sarif",
        0,
        "sarif-junit",
        "sarif-junit -i r.sarif -o s.xml",
    ),
    Work("validate one record", "execmatrix validate one.json", 0, "Ajv", f"{AJV} one.json"),
    Work("run -- true", "execmatrix run -- true", 0, "Ajv", f"{AJV} one.json"),
    Work("gate, adapted records", "execmatrix gate adapted.jsonl", 1),
    Work("gate, process records", "execmatrix gate run.jsonl"),
    Work("gate, 1,000 small files", "execmatrix gate small", 1),
    Work("summary", "execmatrix summary adapted.jsonl"),
    Work("summary, Markdown", "execmatrix summary --format markdown adapted.jsonl"),
    Work("summary, HTML", "execmatrix summary --format html adapted.jsonl"),
    Work("claims", "execmatrix claims --claims claims.toml run.jsonl"),
    Work("compare", "execmatrix compare run.jsonl run.jsonl"),
    Work("export to JUnit", "execmatrix export --to junit adapted.jsonl"),
    Work("API: validate", _python("assert not execmatrix.validate('adapted.jsonl')")),
    Work("API: adapt into gate", _python("execmatrix.gate(execmatrix.adapt('r.xml'))")),
    Work("protocol: validate", "execmatrix serve <request.jsonl"),
    Work(
        "plugin, 10,000 empty tests", f"{_PYTEST} --execmatrix=t.jsonl", 0, "pytest alone", _PYTEST
    ),
    Work("certify a producer", "execmatrix certify --role producer --out out -- execmatrix serve"),
    Work("conformance", "execmatrix conformance"),
)


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float
    mebibytes: float


def prepare(folder: Path, count: int) -> None:
    (folder / "small").mkdir()
    files = {
        "run.jsonl": workloads.process_records(count),
        "one.json": workloads.process_records(1),
        "r.xml": workloads.junit(count),
        "f.xml": workloads.junit_all_failing(count),
        "p.xml": workloads.junit_all_passing(count),
        "r.tap": workloads.tap(count),
        "r.sarif": workloads.sarif(count),
        "test_many.py": iter([_TESTS]),
        "claims.toml": iter([_CLAIMS]),
        "request.jsonl": iter(['{"type": "validate", "path": "adapted.jsonl"}\n']),
    } | {f"small/{n}.xml": workloads.junit(10, f"test_{n}") for n in range(1000)}  # fmt: skip
    for name, pieces in files.items():
        with (folder / name).open("w", encoding="utf-8") as file:
            file.writelines(pieces)
    measure("execmatrix adapt r.xml", folder, 0)
    (folder / "output").rename(folder / "adapted.jsonl")
    # As an installed package would be.
    compileall.compile_dir(ROOT / "matrix", quiet=1)


def measure(command: str, folder: Path, *statuses: int) -> Timing:
    with (folder / "output").open("wb") as output, (folder / "errors").open("wb") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            f"exec {command}", shell=True, cwd=folder, env=_ENVIRONMENT,
            stdin=subprocess.DEVNULL, stdout=output, stderr=errors,
        )  # fmt: skip
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in statuses:
        said = (folder / "errors").read_text(errors="replace")[-1000:]
        raise click.ClickException(f"{command} exited with {process.returncode}\n{said}")
    return Timing(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def _row(work: Work, folder: Path, runs: int, with_peer: bool) -> list[str]:
    ours, theirs = [], []
    for _ in range(runs):
        ours.append(measure(work.ours, folder, work.status))
        if work.peer and with_peer:
            # Some peers say by exit code 1 that the report holds a failure.
            theirs.append(
                measure(work.peer, folder, 0, 0 if work.peer_name in ("Ajv", "pytest alone") else 1)
            )
    seconds, cpu_seconds, mebibytes = map(statistics.median, zip(*ours, strict=True))
    row = [work.name, f"{seconds:.2f}", f"{cpu_seconds:.2f}", f"{mebibytes:.0f}"]
    if theirs:
        peer = Timing(*map(statistics.median, zip(*theirs, strict=True)))
        row += [work.peer_name, f"{peer.seconds:.2f}", f"{peer.mebibytes:.0f}"]
        row.append(f"{peer.seconds / seconds:.1f}x")
    return row


@click.command()
@click.argument("words", nargs=-1)
@click.option("--count", default=100_000, help="Entries in each large input.")
@click.option("--runs", default=7, help="The table has the medians of so many.")
@click.option("--peers/--no-peers", default=True)
def main(words: tuple[str, ...], count: int, runs: int, peers: bool) -> None:
    """Time the rows whose name holds one of the WORDS, or all."""
    chosen = [work for work in WORK if not words or any(word in work.name for word in words)]
    with tempfile.TemporaryDirectory() as name:
        prepare(Path(name), count)
        rows = [_row(work, Path(name), runs, peers) for work in chosen]
    headers = ["Work", "Seconds", "CPU seconds", "MiB", "Peer", "Peer seconds", "Peer MiB", "Ratio"]
    padded = [row + [""] * (len(headers) - len(row)) for row in rows]
    click.echo(tabulate(padded, headers, tablefmt="github", disable_numparse=True))


if __name__ == "__main__":
    main()
