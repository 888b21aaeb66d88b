"""Rows as records, with the subjects that the gate must expect."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import msgspec

from execmatrix.consumers.pr.reports import CheckRun, Suite
from execmatrix.consumers.pr.requirements import Requirements
from execmatrix.consumers.pr.rows import NO_TROUBLE, Row
from execmatrix.consumers.pr.words import FORMAT_NAME, meaning_of
from execmatrix.contract.records import Origin, Record, Subject
from execmatrix.contract.sequence import NAME_LENGTH, as_sequence
from execmatrix.contract.spelling import TIME, observed, parse_time
from execmatrix.contract.vocabulary import BEFORE_LAUNCH
from execmatrix.support.digests import digest_of
from execmatrix.support.secrets import mask_urls

OWN_JOB = " (this job)"

_WORD_LIMITATIONS = {
    "SUCCESS": ("A green job can hide steps that were skipped or allowed to fail.",),
    "SKIPPED": ("A job is also skipped when a job that it needs has failed.",),
}


def unreported(rows: Sequence[Row], requirements: Requirements) -> list[str]:
    """A subject for each requirement that no row meets."""
    by_name = defaultdict(list)
    for row in rows:
        if not row.superseded:
            by_name[row.name].append(row)
    return [
        f"{name} (not reported{'' if app is None else f' by app {app}'})"
        for name, apps in requirements.apps.items()
        for app in sorted(apps, key=str)
        if not any(_is_from(row, app) for row in by_name[name])
    ]


def reported(records: Sequence[Record], requirements: Requirements) -> list[str]:
    """The required names that have a record, less those that the gate would take for patterns."""
    subjects = {record.subject.id for record in records}
    return [name for name in requirements.apps if name in subjects and "*" not in name]


def records_of(rows: Sequence[Row], requirements: Requirements) -> list[Record]:
    subjects = [_subject_id(row, requirements) for row in rows]
    counted = [subject == row.name for row, subject in zip(rows, subjects, strict=True)]
    named = [row.marked_required or row.name in requirements.apps for row in rows]
    # A job that stands for the others as the one required check must not leave none to judge.
    own_names = {row.name for row in rows if row.is_own_job}
    required_names = {row.name for row in rows if row.marked_required} | requirements.apps.keys()
    require_all = not requirements.complete or required_names <= own_names
    # A later run of a workflow, though it has no checks yet, puts the required ones in doubt.
    required_in = defaultdict(set)
    for row, counts, is_named in zip(rows, counted, named, strict=True):
        if counts and is_named and row.lane is not None:
            required_in[row.lane].add(row.run)

    def is_rerun(row: Row) -> bool:
        return isinstance(row.node, Suite) and bool(required_in[row.lane] - {row.run})

    records = [
        _record(row, subject, counts and (require_all or is_named or is_rerun(row)), requirements)
        for row, subject, counts, is_named in zip(rows, subjects, counted, named, strict=True)
    ]
    # Named by its content, so that two equal readings count once and unequal ones never clash.
    name = digest_of(msgspec.json.encode(records)).removeprefix("sha256:")[:NAME_LENGTH]
    return list(as_sequence(records, name))


def held_by_checks(rows: Sequence[Row], requirements: Requirements) -> bool:
    """Whether a required check is missing, or in a state for which GitHub blocks the merge."""
    return bool(unreported(rows, requirements)) or any(
        (row.marked_required or row.name in requirements.apps)
        and row.word not in NO_TROUBLE
        and (row.is_own_job or _subject_id(row, requirements) == row.name)
        for row in rows
    )


def _is_from(row: Row, app: int | None) -> bool:
    if isinstance(row.node, Suite):
        return False
    # A commit status does not name its app, so there GitHub's own mark has to do.
    return app is None or (row.marked_required if row.app is None else row.app == app)


def _subject_id(row: Row, requirements: Requirements) -> str:
    """The row's name, unless it must not count: the gate requires all of an expected subject."""
    if row.superseded:
        return f"{row.name} (superseded)"
    if row.is_own_job:
        return row.name + OWN_JOB
    apps = requirements.apps.get(row.name)
    if apps and not any(_is_from(row, app) for app in apps):
        return f"{row.name} (not from the required app)"
    return row.name


def _record(row: Row, subject: str, required: bool, requirements: Requirements) -> Record:
    meaning = meaning_of(row.field, row.word)
    word = "COMPLETED" if row.word is None else row.word
    digest = digest_of(msgspec.json.encode(row.node))
    return meaning.record(
        row.node.id,
        Subject(subject or "(unnamed check)", "other", observed(row.commit)),
        f"GitHub says {word}",
        required=required,
        configuration={"url": mask_urls(row.url)} if row.url else {},
        limitations=(*_WORD_LIMITATIONS.get(word, ()), *requirements.limitations),
        origin=Origin(FORMAT_NAME, digest, row.node.id, word),
        **({} if meaning.stage in BEFORE_LAUNCH else _times(row)),
    )


def _times(row: Row) -> dict[str, Any]:
    # A run that is still queued may carry a start time all the same.
    if not isinstance(row.node, CheckRun) or not (row.finished or row.word == "IN_PROGRESS"):
        return {}
    start, end = (
        time if time and TIME.fullmatch(time) and parse_time(time).year > 1970 else None
        for time in (row.node.started_at, row.node.completed_at)
    )
    if start and end and parse_time(end) < parse_time(start):
        return {}
    return {"started_at": start, "completed_at": end}
