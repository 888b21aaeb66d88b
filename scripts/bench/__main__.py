"""Whole processes, timed in turns beside their peers, with peak memory."""

import compileall
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

import click
from tabulate import tabulate

from scripts.bench.inputs import write_inputs
from scripts.bench.work import ROOT, WORK, Work

_SEARCHED = [
    Path(sys.executable).parent,
    ROOT / "tests/node/node_modules/.bin",
    ROOT / "scripts/bench/peers/node_modules/.bin",
]
_ENVIRONMENT = os.environ | {"PATH": os.pathsep.join([*map(str, _SEARCHED), os.environ["PATH"]])}
_HEADERS = ["Work", "Seconds", "CPU seconds", "MiB", "Peer", "Peer seconds", "Peer MiB", "Ratio"]
_ENOUGH_SECONDS = 40


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float
    mebibytes: float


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


def _medians(timings: list[Timing]) -> Timing:
    return Timing(*map(statistics.median, zip(*timings, strict=True)))


def _row(work: Work, folder: Path, runs: int) -> list[str]:
    ours: list[Timing] = []
    theirs: list[Timing] = []
    while len(ours) < runs and sum(run.seconds for run in ours + theirs) < _ENOUGH_SECONDS:
        ours.append(measure(work.ours, folder, work.status))
        if work.peer:
            theirs.append(measure(work.peer.command, folder, *work.peer.statuses))
    seconds, cpu_seconds, mebibytes = _medians(ours)
    row = [work.name, f"{seconds:.2f}", f"{cpu_seconds:.2f}", f"{mebibytes:.0f}"]
    if not work.peer:
        return [*row, "", "", "", ""]
    peer = _medians(theirs)
    ratio = peer.seconds / seconds
    shown = f"{ratio:.2f}x" if ratio < 1 else f"{ratio:.1f}x"
    return [*row, work.peer.name, f"{peer.seconds:.2f}", f"{peer.mebibytes:.0f}", shown]


@click.command()
@click.argument("words", nargs=-1)
@click.option("--count", default=100_000, help="Entries in each large input.")
@click.option("--runs", default=7, help=f"Medians of so many, or of {_ENOUGH_SECONDS} seconds.")
@click.option("--peers/--no-peers", default=True)
@click.option("--keep", type=Path, help="Keep the inputs in this folder, for a profiler.")
def main(words: tuple[str, ...], count: int, runs: int, peers: bool, keep: Path | None) -> None:
    """Time the rows whose name holds one of the WORDS, or all."""
    compileall.compile_dir(ROOT / "matrix", quiet=1)  # As an installed package would be.
    rows = []
    with nullcontext(keep) if keep else tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.mkdir(exist_ok=True)
        for work in WORK:
            if not words or any(word in work.name for word in words):
                work = work if peers else work._replace(peer=None)
                write_inputs(f"{work.ours} {work.peer and work.peer.command}", folder, count)
                rows.append(_row(work, folder, runs))
    click.echo(tabulate(rows, _HEADERS, tablefmt="github", disable_numparse=True))


if __name__ == "__main__":
    main()
