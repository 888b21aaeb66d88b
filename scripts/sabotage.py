"""Plant one lie at a time in a copy of the package, and see whether the matrix goes red."""

import argparse
import compileall
import hashlib
import os
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path

from execmatrix.formats.registry import FORMATS
from execmatrix.harness.matrix import matrix_entries
from scripts.lies import PACKAGE, Lie, all_lies

SURVIVORS = Path(__file__).with_name("harmless-lies.toml")
_FAILED_ROW = re.compile(r"[\w-]+: [\w-]+ in ")
# A suite's digest only labels the report, and takes longer to work out than most rows run.
_MAIN = """
import execfixtures.suite
execfixtures.suite.suite_digest = lambda role: execfixtures.suite.sha256(role.encode())
from execmatrix.cli import main
main()
"""
_ADAPTERS = ["rare-words", "adapt-options", "junit", "tap", "ctrf", "sarif"]
_RUNS = ["run-options", "checks-file", "profile-loop", "hook-pytest", "run"]
_GATES = ["gate-options", "gate-jobs", "baseline", "summary-changes", "gate", "gate-text"]
# For each part of the package, the rows that are most likely to notice. The first that fits counts.
_LIKELY_ROWS = {
    "producers/pytest/*": ["pytest-plugin"],
    "producers/hooks/*": ["hook-*", "profile-pytest", "pytest-plugin"],
    "producers/checks/*": ["run-options", "checks-file", "profile-*"],
    "producers/*": [*_RUNS, "hook-*", "profile-*"],
    "cli/run.py": _RUNS,
    "formats/*writer.py": ["export-*"],
    "formats/base/carry.py": ["export-*", "adapt-options"],
    "formats/inputs/*": ["gate-folders", "adapt-options", "gate-options"],
    "formats/*": [*_ADAPTERS, "export-*"],
    "consumers/claims/*": ["claims", "manifest"],
    "consumers/summary/*": ["summary-*"],
    "consumers/task/*": ["task-*"],
    "consumers/pr/*": ["pr"],
    "consumers/*": [*_GATES, "claims"],
    "cli/action/*": ["action"],
    "cli/task.py": ["task-*"],
    "cli/*": ["harness", "*-options", "validate-text", "preview", "export-tap", "summary-json"],
}


def likely_rows(lie: Lie, rows: Sequence[str]) -> list[str]:
    """The rows that bear the name of the lie's file or folder, and those of its part."""
    path = Path(lie.file)
    usual = next(rows for part, rows in _LIKELY_ROWS.items() if fnmatchcase(lie.file, part))
    if path.parts[0] == "formats":
        if lie.scope.lower().endswith(("statusrow", "naive")):
            return ["inventory", "preview"]
        names = _formats_in(path.with_suffix("").parts[1:])
        if path.stem == "writer" or re.search("^write|result_of", lie.scope):
            names = [f"export-{name}" for name in names]
        elif names:
            usual = _ADAPTERS[:2]
        # Last, so that a table's lie goes red by a record wherever it can.
        usual = [*usual, "inventory"]
    else:
        prefix = {"profiles": "profile-", "runners": "hook-"}.get(path.parent.name, "")
        names = [prefix + path.stem.replace("_", "-"), path.parent.name]
    own = [name for name in names if name in rows]
    return list(dict.fromkeys([*own[:1], usual[0], *own, *usual]))


def _formats_in(parts: Sequence[str]) -> list[str]:
    """The formats of this module, or else those of its folder."""
    modules = {name: line.module.partition(":")[0] for name, line in FORMATS.items()}
    own = [name for name, module in modules.items() if module == ".".join(parts)]
    return own or [name for name, module in modules.items() if module.startswith(f"{parts[0]}.")]


@contextmanager
def true_copy() -> Iterator[Path]:
    """The package, compiled once. Each lie's copy is made of links to its files."""
    with tempfile.TemporaryDirectory(prefix="sabotage-") as folder:
        copy = Path(shutil.copytree(PACKAGE, Path(folder, PACKAGE.name)))
        shutil.copy(PACKAGE.with_name("participants.toml"), copy)
        compileall.compile_dir(copy, quiet=2)
        yield copy


def first_failure(truth: Path, lie: Lie | None, rows: Sequence[str], seed: int) -> str | None:
    """What the matrix says first, with the lie in place. None if it stays green."""
    with tempfile.TemporaryDirectory(dir=truth.parent) as folder:
        copy = Path(shutil.copytree(truth, Path(folder, PACKAGE.name), copy_function=os.link))
        if lie:
            (copy / lie.file).unlink()
            (copy / lie.file).write_bytes(lie.planted())
        options = ["--fail-fast", f"--seed={seed}", *(f"--only={row}" for row in rows)]
        done = subprocess.run(
            [sys.executable, "-c", _MAIN, "conformance", *options],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": os.pathsep.join([folder, *sys.path])},
            capture_output=True,
            text=True,
            check=False,
        )
    said = done.stderr.strip().removeprefix("execmatrix: ").partition("\n")[0]
    if done.returncode and not _FAILED_ROW.match(said):
        # A harness that breaks has noticed nothing.
        sys.exit(f"the matrix gave no verdict on {lie.id if lie else 'the true code'}: {said}")
    return said if _FAILED_ROW.match(said) else None


def load_harmless() -> dict[str, str]:
    """Patterns of lies' ids, each with the reason why such a lie changes no result."""
    entries = tomllib.loads(SURVIVORS.read_text())["harmless"]
    return {pattern: entry["reason"] for entry in entries for pattern in entry["lies"]}


def is_listed(lie: Lie, patterns: Sequence[str] | dict[str, str]) -> bool:
    return any(fnmatchcase(lie.id, pattern.replace("[", "[[]")) for pattern in patterns)


def sample(lies: Sequence[Lie], size: int, seed: int) -> list[Lie]:
    """Those with the lowest hashes, so that other lies may come and go without changing it."""
    return sorted(lies, key=lambda lie: hashlib.sha256(f"{seed} {lie.id}".encode()).digest())[:size]


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", default=["*"], help="only the lies whose ids fit")
    add("--sample", type=int, metavar="N", help="only so many lies, chosen by the seed")
    add("--seed", type=int, default=secrets.randbelow(10**9), metavar="N")
    add("--jobs", type=int, default=2, metavar="N", help="lies at a time")
    add("--likely", action="store_true", help="run only the rows that are likely to notice")
    add("--list", action="store_true", help="print the lies, and run nothing")
    return parser.parse_args()


def main() -> int:
    options, harmless = _options(), load_harmless()
    chosen = [lie for lie in all_lies() if is_listed(lie, options.patterns)]
    lies = [lie for lie in chosen if not is_listed(lie, harmless)]
    print(
        f"{len(chosen):,} lies, {len(chosen) - len(lies):,} listed as harmless; seed {options.seed}"
    )
    if options.sample:
        lies = sample(lies, options.sample, options.seed)
    if options.list or not lies:
        print(*(f"{lie.id} (line {lie.line})" for lie in lies), sep="\n")
        return 0 if lies else 2
    with true_copy() as truth:
        return 0 if _all_go_red(truth, lies, options) else 1


def _all_go_red(truth: Path, lies: Sequence[Lie], options: argparse.Namespace) -> bool:
    rows = [entry.name for entry in matrix_entries(None)]

    def red_row(lie: Lie) -> str | None:
        began, likely = time.monotonic(), likely_rows(lie, rows)
        # Rows run side by side, so the likeliest are quickest alone.
        first = 1 if lie.file.startswith(("producers/profiles/", "producers/hooks/")) else 2
        stages = filter(None, [likely[:first], likely[first:], [] if options.likely else ["*"]])
        failures = (first_failure(truth, lie, stage, options.seed) for stage in stages)
        failure = next(filter(None, failures), "")
        place = f"{lie.id} (line {lie.line}, {time.monotonic() - began:.0f} s)"
        print(f"red {place}\n    {failure[:150]}" if failure else f"SURVIVED {place}", flush=True)
        return failure.partition(":")[0]

    with ThreadPoolExecutor(options.jobs) as pool:
        red = list(filter(None, pool.map(red_row, lies)))
    print(f"{len(red):,} of {len(lies):,} went red ({len(red) / len(lies):.1%})", flush=True)
    # A row that is red without any lie has proved nothing.
    witnesses = ["*"] if "schemas" in red else sorted(set(red))
    if red and (failure := first_failure(truth, None, witnesses, options.seed)):
        sys.exit(f"the matrix is red without any lie: {failure}")
    return len(red) == len(lies)


if __name__ == "__main__":
    sys.exit(main())
