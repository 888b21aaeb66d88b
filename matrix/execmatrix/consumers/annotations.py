"""A verdict as annotations of GitHub Actions: lines of the log that mark a file and line."""

import os
from collections.abc import Iterator, Mapping
from itertools import chain, zip_longest
from pathlib import Path
from typing import Literal, NamedTuple

from execmatrix.consumers.gate.text import rename_text
from execmatrix.consumers.gate.verdict import Group, Place, Verdict
from execmatrix.consumers.listing import TROUBLE_FIRST
from execmatrix.support.text import plural, printable_inline, shorten

Level = Literal["error", "warning"]

# The service shows ten of each level for a step, and drops the rest without a word.
_MAX_ANNOTATIONS = 10
_TITLE_WIDTH = 255
_MESSAGE_WIDTH = 4000
_IN_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
_IN_PROPERTY = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


class _Annotation(NamedTuple):
    """What is to be said of one place. `kind` is a few words of ours."""

    kind: str
    place: Place


def annotation(level: Level, message: str, **properties: object) -> str:
    """One workflow command, in which no text can end a property or start another command."""
    stated = ",".join(
        f"{name}={printable_inline(str(value)).translate(_IN_PROPERTY)}"
        for name, value in properties.items()
        if value
    )
    lines = "\n".join(map(printable_inline, message.expandtabs(4).splitlines()))
    text = shorten(lines, _MESSAGE_WIDTH).translate(_IN_MESSAGE)
    return f"::{level}{' ' * bool(stated)}{stated}::{text}\n"


def annotations(
    verdict: Verdict, level: Level = "error", environment: Mapping[str, str] = os.environ
) -> str:
    """The lines for what blocks, or none outside GitHub Actions. They go to standard error."""
    if environment.get("GITHUB_ACTIONS") != "true" or verdict.satisfied:
        return ""
    workspace = Path(environment.get("GITHUB_WORKSPACE") or os.curdir).resolve()
    # One annotation for a test, however many jobs it is in.
    alike: dict[object, list[_Annotation]] = {}
    for each in _in_turns(verdict):
        alike.setdefault((each.kind, each.place.subject, each.place.line), []).append(each)
    lost = sum(job.tests for job in verdict.lost_jobs)
    total = sum(group.count for group in verdict.blockers) + verdict.missing_places.count - lost
    total += len(verdict.problems) + len(verdict.lost_jobs) + len(verdict.shortfalls)
    shown = list(alike.values())[:_MAX_ANNOTATIONS]
    if total > sum(map(len, shown)):
        shown = shown[: _MAX_ANNOTATIONS - 1]
    lines = [_line(level, each, workspace) for each in shown]
    if (rest := total - sum(map(len, shown))) > 0:
        lines.append(annotation(level, f"{rest:,} more: see the summary.", title="Gate blocked"))
    return "".join(lines) or annotation(
        level, "No required check has a real pass.", title="Gate blocked"
    )


def _in_turns(verdict: Verdict) -> Iterator[_Annotation]:
    """One of each kind before a second of any, and new failures before old ones."""
    lost = {each.job: each.tests for each in verdict.lost_jobs}
    old = verdict.changes.still_failing.first if verdict.changes else []
    was_failing = {(place.subject, place.job) for place in old}
    kinds: dict[str, list[Place]] = {}
    for group in sorted(verdict.blockers, key=lambda group: TROUBLE_FIRST.index(group.outcome)):
        kinds.setdefault(_kind(group), []).extend(group.places)
    for places in kinds.values():
        places.sort(key=lambda place: (place.subject, place.job) in was_failing)
    kinds |= {
        "cannot be trusted": [Place("input", message=problem) for problem in verdict.problems],
        "job gave no result": [Place(job, message=plural(n, "test")) for job, n in lost.items()],
        # A missing test's line is the base's, and holds something else now.
        "expected, but missing": [
            Place(place.subject, place.job, place.file, message=_about_missing(place))
            for place in verdict.missing_places.first
            if place.job not in lost
        ],
        "too few passes": [
            Place(each.subject, message=f"{each.passes:,} of at least {each.minimum:,}")
            for each in verdict.shortfalls
        ],
    }
    lists = ([_Annotation(kind, place) for place in places] for kind, places in kinds.items())
    return filter(None, chain.from_iterable(zip_longest(*lists)))


def _kind(group: Group) -> str:
    objection = "" if group.objection == "not-a-pass" else f" ({group.objection})"
    return f"{group.outcome} / {group.code}{objection}"


def _about_missing(place: Place) -> str | None:
    if place.likely_name:
        return rename_text(place)
    is_parametrised = place.expected and place.expected > 1
    return f"{place.cases:,} of {place.expected:,} cases" if is_parametrised else None


def _line(level: Level, alike: list[_Annotation], workspace: Path) -> str:
    kind, place = alike[0]
    jobs = ", ".join(dict.fromkeys(filter(None, (each.place.job for each in alike))))
    # The log shows the message alone, so it names the test too.
    title = shorten(printable_inline(f"{kind}: {place.subject}"), _TITLE_WIDTH)
    message = "\n".join(filter(None, [title, jobs and f"Job: {jobs}", place.message]))
    file = place.file and _in_repository(place.file, workspace)
    line = place.line if file and place.line and place.line > 0 else None
    return annotation(level, message, file=file, line=line, title=title)


def _in_repository(file: str, workspace: Path) -> str | None:
    """The path from the repository's root, or None for a file that is not known to be in it."""
    file = file.replace("\\", "/")
    # A job on another system had its workspace elsewhere, under the same last two names.
    _, same_workspace, rest = file.partition(f"/{workspace.parent.name}/{workspace.name}/")
    try:
        for path in [workspace / rest] if same_workspace else [Path(file), workspace / file]:
            if (path := path.resolve()).is_relative_to(workspace) and path.is_file():
                inside = (folder for folder in path.parents if folder.is_relative_to(workspace))
                root = next((folder for folder in inside if (folder / ".git").exists()), workspace)
                return path.relative_to(root).as_posix()
    except (OSError, ValueError, RuntimeError):
        pass  # A name that no file can have.
    return None
