"""Every kit through `execmatrix run` on the real tools, plain and behind make. `nox -s runners`."""

import os
import re
import shlex
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from xml.etree import ElementTree

import click
from tabulate import tabulate

from execfixtures.records import outcome_of
from execfixtures.runner import CASES, SCENARIOS
from execfixtures.suite import GOLDEN_SEED
from execmatrix.harness.kits.kit import Kit, kit_path, load_kit, shipped_kits
from execmatrix.harness.kits.project import RunTestsAnswer
from execmatrix.harness.participants.config import RUNNER_PATIENCE, Participant
from execmatrix.harness.participants.error import read_answer
from execmatrix.harness.results import CaseResult
from execmatrix.harness.runner import CaseRunner
from execmatrix.support.patterns import matches

PAGE = Path(__file__).parent.parent / "docs/runners.md"
TROUBLES = [name for name, scenario in SCENARIOS.items() if scenario.opens is False]
# These take seconds for each run. They go first, and only behind a wrapper that passes failure on.
SLOW = ("gradle", "maven", "dotnet", "googletest")
_RUN = (sys.executable, "-m", "execmatrix", "run", "-o", "{out}", "--")
_MOST_TELLING = ("timeout", "tool-error", "fail", "skip", "unresolved", "invocation-error")
_TROUBLE_TAGS = re.compile("failure|error|skipped|flaky|rerun")


class Observation(NamedTuple):
    """One scenario, run one way."""

    result: CaseResult
    # Whether `execmatrix run` exited 0, and its word for the trouble.
    green: bool
    word: str
    # Behind the wrapper: what the runner's own exit code and JUnit report show.
    signs: str = ""


class Row(NamedTuple):
    """`version` is None for a runner that is not installed."""

    name: str
    kit: Kit
    version: str | None
    ways: dict[str, dict[str, Observation]]


def measure(runner: CaseRunner, name: str, pattern: str) -> Row:
    kit, began = load_kit(name), time.monotonic()
    row = Row(name, kit, kit.installed_version(), {})
    if row.version is None or kit.command is None:
        return row
    cases = [case for case in CASES.values() if matches(f"runner/{pattern}", case.id)]
    # The kits borrow node_modules from the folder that they are started in.
    home = Path(os.environ.get("NODE_PATH", "node_modules")).parent
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        # What a kit calls unknowable is run too, so that a stale excuse shows.
        text = re.sub(r"(?m)^unknowable = .*$", "", kit_path(name).read_text())
        (folder / "kit.toml").write_text(text)
        recipe = _recipe(kit.junit_command or kit.command, folder, swallows=name not in SLOW)
        (folder / "Makefile").write_text(f"test:\n\t{recipe}\n.PHONY: test\n")
        ways = {"make": ["make", "-f", str(folder / "Makefile"), "ARGS={args}"]}
        if name not in SLOW:
            ways["plain"] = kit.command
        for way, command in ways.items():
            participant = Participant(
                name, "runner", (*_RUN, *command), home, RUNNER_PATIENCE, str(folder / "kit.toml")
            )
            row.ways[way] = {
                result.id.removeprefix("runner/"): _observation(result, kit, folder)
                for result in runner.run(participant, cases).results
                if result.applies
            }
    click.echo(f"{kit.title} {row.version}: {time.monotonic() - began:.0f} s", err=True)
    return row


def _recipe(command: list[str], folder: Path, swallows: bool) -> str:
    """The runner with its usual JUnit report. Its exit code is kept in a file."""
    words = command if any("{args}" in word for word in command) else [*command, "{args}"]
    line = " ".join(word if word == "{args}" else shlex.quote(word) for word in words)
    kept = f"{folder}/$(notdir $(CURDIR))"
    line = line.replace("$", "$$").replace("{args}", "$(ARGS)").replace("{out}", f"{kept}.xml")
    return f"{line}; code=$$?; echo $$code >{kept}.exit; exit {0 if swallows else '$$code'}"


def _observation(result: CaseResult, kit: Kit, folder: Path) -> Observation:
    if result.transcript is None or result.outcome not in ("pass", "fail"):
        return Observation(result, False, "?")
    exchange = result.transcript.exchanges[0]
    answer = read_answer(exchange, RunTestsAnswer)
    outcomes = {outcome_of(record) for record in answer.records if record["required"]}
    word = next((outcome for outcome in _MOST_TELLING if outcome in outcomes), "no records")
    kept, signs = folder / exchange.request["project"], ""
    if (exit_code := kept.with_suffix(".exit")).exists():
        signs = "E" if int(exit_code.read_text()) else "-"
        signs += _junit_sign(kept.with_suffix(".xml")) if kit.junit_command else ""
    return Observation(result, answer.exit_code == 0, word, signs)


def _junit_sign(path: Path) -> str:
    """Read without execmatrix's readers, since this is what they are compared with."""
    try:
        files = list(path.glob("*.xml")) if path.is_dir() else [path]
        elements = [element for file in files for element in ElementTree.parse(file).iter()]
    except (OSError, ElementTree.ParseError):
        return "o"
    for element in elements:
        counts = [element.get(key, "0") for key in ("failures", "errors", "skipped", "disabled")]
        if _TROUBLE_TAGS.match(element.tag) or any(count not in ("0", "") for count in counts):
            return "J"
    return "-" if any(element.tag == "testcase" for element in elements) else "o"


def problems(row: Row) -> Iterator[str]:
    for way, observations in row.ways.items():
        for scenario, (result, green, _, _) in observations.items():
            place, opens = f"{row.name} {scenario} ({way})", SCENARIOS[scenario].opens
            if result.outcome not in ("pass", "fail"):
                yield f"{place}: {result.message}\n{result.stderr[-800:]}"
            elif row.kit.scenarios[scenario].unknowable:
                if not green:
                    yield f"{place}: blocks, although its kit calls it unknowable"
            elif opens not in (None, green):
                yield f"{place}: ends {'GREEN' if green else 'blocked'}; {result.message}"
            elif result.outcome == "fail":
                yield f"{place}: {result.message}"


def _cell(row: Row, scenario: str) -> str:
    seen = [way[scenario] for way in row.ways.values() if scenario in way]
    if not seen:
        return ""
    return f"`{seen[0].signs}` {'**green**' if any(s.green for s in seen) else seen[-1].word}"


def render(rows: list[Row]) -> str:
    cells = [
        [f"{row.kit.title} {row.version}", *(_cell(row, name) for name in TROUBLES)]
        if row.version
        else [row.kit.title, "unsupported"]
        for row in sorted(rows, key=lambda row: row.kit.title.lower())
    ]
    lines = [tabulate(cells, ["Runner", *TROUBLES], tablefmt="github"), "", _totals(rows), ""]
    lines += (
        f"- {row.kit.title}, `{name}`, cannot be known. {scenario.unknowable}"
        for row in sorted(rows, key=lambda row: row.name)
        for name, scenario in row.kit.scenarios.items()
        if scenario.unknowable
    )
    return "\n".join(lines)


def _totals(rows: list[Row]) -> str:
    runs = [
        (row.ways["make"][name].signs, any(way[name].green for way in row.ways.values()))
        for row in rows
        for name in TROUBLES
        if name in row.ways.get("make", ())
    ]
    with_junit = [signs for signs, _ in runs if len(signs) == 2]
    return (
        f"Of {len(runs)} bad runs, the exit code shows {sum('E' in signs for signs, _ in runs)} "
        f"and execmatrix {sum(not green for _, green in runs)}. Of the {len(with_junit)} whose "
        f"runner has a JUnit report, that report shows {sum('J' in s for s in with_junit)}, and is "
        f"missing or empty in {sum('o' in s for s in with_junit)} more; "
        f"{with_junit.count('--')} look good by both."
    )


@click.command()
@click.argument("kits", metavar="[KIT]...", nargs=-1, type=click.Choice(shipped_kits()))
@click.option("--scenario", "pattern", default="*", help="Only these; * is a wildcard.")
@click.option("--seed", default=GOLDEN_SEED, help="Varies the names.")
@click.option("--jobs", default=3, help="Kits side by side.")
@click.option("--publish", is_flag=True, help="Write the table into docs/runners.md.")
def main(kits: tuple[str, ...], pattern: str, seed: int, jobs: int, publish: bool) -> None:
    """Print the table. Exits 1 if a bad run ends green, or a record breaks a runner's rule."""
    if publish and (kits or pattern != "*"):
        raise click.UsageError("--publish takes every kit and scenario")
    runner = CaseRunner(seed)
    names = sorted(kits or shipped_kits(), key=lambda name: name not in SLOW)
    rows = runner.side_by_side(lambda name: measure(runner, name, pattern), names, jobs)
    click.echo(table := render(rows))
    if publish:
        before, rest = PAGE.read_text().split("<!-- measured -->\n")
        after = rest.split("<!-- end -->\n", 1)[1]
        PAGE.write_text(f"{before}<!-- measured -->\n{table}\n<!-- end -->\n{after}")
    found = [problem for row in rows for problem in problems(row)]
    if not any(any(row.ways.values()) for row in rows):
        found.append("nothing was run; .ci/install-tools installs the runners")
    click.echo("\n".join(["", *found]), err=True)
    sys.exit(bool(found))


if __name__ == "__main__":
    main()
