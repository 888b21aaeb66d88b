"""A base: a run that later ones are held against, whether it is given whole or as a baseline."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from datetime import date
from itertools import chain
from typing import NamedTuple

from execmatrix.consumers.gate.expectations import Expectations
from execmatrix.consumers.gate.jobs import without_endings
from execmatrix.consumers.gate.policy import Policy
from execmatrix.consumers.gate.roster import Excuse, ExcuseKind, Roster
from execmatrix.consumers.gate.run_log import Note, Run, RunLog, scope_of
from execmatrix.consumers.gate.tolerations import TolerationIndex
from execmatrix.consumers.gate.verdict import DETAIL_WIDTH, Cause
from execmatrix.consumers.inputs import UNSEEN_CHECKS, as_source, whole_batches
from execmatrix.consumers.listing import collapse_whitespace
from execmatrix.consumers.pytest_ids import (
    ABOUT_A_MODULE,
    current_spelling,
    may_hide_passes,
    other_spelling,
)
from execmatrix.contract.records import Record
from execmatrix.formats.inputs.delivered import InputFile
from execmatrix.support.errors import ExecmatrixError, InputError
from execmatrix.support.secrets import mask_urls
from execmatrix.support.text import shorten

# Mocha's name for a fixture, and RSpec's for an example that failed before it got its own.
_NO_TESTS_NAME = re.compile(r'"(?:before|after) (?:all|each)" hook| \Z')


class Base(NamedTuple):
    """A run with its roster. `respelled` leads from a pytest test's other name to its id."""

    run: Run
    roster: Roster
    respelled: dict[str, str]

    def lone_job_among(self, jobs: Collection[str]) -> str | None:
        """A base's only job has no name. Beside further jobs, its folder or file tells which."""
        if self.roster.cases.keys() != {""}:
            return None
        given = [file.path[-file.depth - 1 :] for file in self.run.files]
        found = [job for job in jobs if given and all(job in without_endings(p) for p in given)]
        return found[0] if len(found) == 1 else None

    def refuse_among(self, results: Iterable[InputFile]) -> None:
        """A base inside the folder of results would supply every test that they lack."""
        depths = {file.path: file.depth for file in self.run.files}
        for file in results:
            if depths.get(file.path, file.depth) < file.depth:
                raise InputError(
                    "/".join(file.path[-file.depth - 1 :]),
                    "is part of the base, and lies among the results; keep the two apart",
                )

    def troubled(self) -> list[str]:
        """The subjects that neither passed nor are excused or tolerated."""
        notes = chain.from_iterable(map(self.run.notes, self.run.jobs))
        cases = {note.case for note in notes if note.kind == "trouble" and note.is_open}
        return sorted(self.run.log.subjects[case] for case in cases)


def excuse_kind(record: Record, *, required: bool) -> ExcuseKind | None:
    """Under which heading a base could excuse this record."""
    outcome, code = record.outcome, record.reason.code
    if code == "expected-failure" and not required:
        return "expected-failure"
    if not required:
        return "optional"
    is_skip = outcome == "skip" or outcome == "unsupported"
    return outcome if is_skip and code not in UNSEEN_CHECKS else None  # type: ignore[return-value]


def read_base(
    records: Iterable[Record],
    policy: Policy,
    purpose: str,
    *,
    known: Collection[str] = (),
    job: str | None = None,
    mask: Callable[[str], str] = mask_urls,
) -> Base:
    """What the policy's own entries cover is left to them, so their expiry dates still hold."""
    typed = TolerationIndex([entry for entry in policy.tolerate if not entry.literal], date.min)
    expectations = Expectations(Policy(expect=policy.expect, optional=policy.optional), (), {})
    log, source, has_pass = RunLog(), as_source(records), False
    respelled: dict[str, str] = {}
    for batch in whole_batches(source, purpose):
        file = source.file_number(batch)
        log.add(batch, file)
        if policy.baseline:
            respelled |= {other_spelling(r) or "": current_spelling(r) for r in batch}
        for record, required in zip(batch, expectations.required(batch), strict=True):
            if required and record.outcome == "pass" and record.artifact_status == "real":
                has_pass = True
                continue
            message = collapse_whitespace(mask(record.reason.message or ""))
            detail = shorten(message, DETAIL_WIDTH)
            cause: Cause = "not-a-pass", record.outcome, record.reason.code, detail
            if expectations.is_optional(record):
                note = Note(log.case(record), "optional", cause, "nothing")
            else:
                is_open = not typed.entry_for(record)[1]
                note = _note(record, log.case(record), cause, required, is_open)
            log.note(record, file, note)
    if not has_pass:
        raise ExecmatrixError(f"no required check has a real pass, so {purpose}")
    run = Run(log, source.files, known, job)
    roster = run.roster(only_held=True)
    _add_excuses(run, roster)
    return Base(run, roster, respelled)


def _note(record: Record, case: int, cause: Cause, required: bool, is_open: bool) -> Note:
    kind = excuse_kind(record, required=required)
    if kind == "optional":
        return Note(case, kind, cause, "nothing", is_open=True)
    if kind is None:
        # A failure may bring records that go with it: for a subtest, a hook or a linter's finding.
        is_case = record.outcome == "fail" and record.subject.id.endswith("]")
        hold = "nothing" if not _is_a_check(record) else "case" if is_case else "name"
        return Note(case, "trouble", cause, hold, is_open=is_open)  # type: ignore[arg-type]
    if kind == "skip" and scope_of(record) == "subtest":
        return Note(case, kind, cause, "name", False, is_open, "subtest")
    may_vanish = kind != "expected-failure" and not may_hide_passes(record)
    is_held = is_open or not may_vanish
    return Note(case, kind, cause, "case" if is_held else "nothing", may_vanish, is_open)


def _is_a_check(record: Record) -> bool:
    """Whether a record in trouble would still be there, as a pass, once its cause is gone."""
    if record.reason.code in ("no-checks", "contradictory") or record.outcome == "pass":
        return False
    name = current_spelling(record)
    if record.tool.id == "pytest":
        return "::" in name and not (record.reason.message or "").startswith(ABOUT_A_MODULE)
    if record.origin:
        return record.subject.kind == "test" and record.outcome in ("fail", "timeout")
    # A runner names a broken file or fixture as it does a test. Only a command has an ending.
    has_ending = record.exit_code is not None or record.signal is not None
    is_broken_part = record.outcome == "tool-error" and not has_ending
    is_a_part = record.subject.kind == "test" and (is_broken_part or _NO_TESTS_NAME.search(name))
    return not (is_a_part or name == f"{record.tool.id} run")


def _add_excuses(run: Run, roster: Roster) -> None:
    log, held = run.log, roster.tests()
    for job, deliveries in run.jobs.items():
        for parts in run.views(deliveries).values():
            alike: dict[tuple[str, ExcuseKind], list[Note]] = defaultdict(list)
            for note in chain.from_iterable(part.notes for part in parts):
                if note.is_open and note.kind != "trouble" and log.tests[note.case] in held:
                    alike[log.tests[note.case], note.kind].append(note)
            for key, notes in alike.items():
                excuse = Excuse(
                    len(notes),
                    min(note.cause[3] or "" for note in notes) or "no reason was given",
                    tuple(sorted({log.parameters(note.case) for note in notes} - {""})),
                    all(note.may_vanish for note in notes),
                    only_subtests=all(note.scope == "subtest" for note in notes),
                )
                by_job = roster.excuses.setdefault(key, {})
                last = next(reversed(by_job.values()), None)
                if job not in by_job or by_job[job].cases < excuse.cases:
                    by_job[job] = last if last is not None and last == excuse else excuse
