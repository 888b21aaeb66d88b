"""Selecting cases: the filters and shards of a run, and a team's known failures."""

import json
from collections.abc import Sequence
from datetime import date
from typing import Annotated

from msgspec import Meta, Struct

from execfixtures.case import Case
from execfixtures.suite import cases_of
from execmatrix.harness.results import ParticipantRun
from execmatrix.protocol.messages import Role
from execmatrix.support.config import load_toml
from execmatrix.support.errors import ExecmatrixError, InputError
from execmatrix.support.files import StrPath, input_name
from execmatrix.support.patterns import matches


def select(
    role: Role,
    ids: Sequence[str] = (),
    rules: Sequence[str] = (),
    shard: tuple[int, int] | None = None,
) -> list[Case]:
    """The role's cases that fit one of the id patterns and one of the rule patterns."""
    cases = list(cases_of(role).values())
    for attribute, patterns in (("id", ids), ("rule", rules)):
        fitting: set[str] = set()
        for pattern in patterns:
            found = {case.id for case in cases if matches(pattern, getattr(case, attribute))}
            if not found:
                hint = f"`execmatrix certify --role {role} --list` shows them"
                raise ExecmatrixError(f"no {role} case has the {attribute} {pattern}; {hint}")
            fitting |= found
        cases = [case for case in cases if case.id in fitting or not patterns]
    if shard:
        index, count = shard
        if not 1 <= index <= count <= len(cases):
            raise ExecmatrixError(f"{len(cases)} cases have no shard {index}/{count}")
        cases = cases[index - 1 :: count]
    return cases


class KnownFailure(Struct, frozen=True, forbid_unknown_fields=True):
    """An entry that excuses a failing case."""

    case: str
    reason: Annotated[str, Meta(pattern=r"\S")]
    expires: date | None = None


class _KnownFailuresFile(Struct, forbid_unknown_fields=True):
    """The contents of a known-failures file."""

    failure: list[KnownFailure] = []


def load_known_failures(path: StrPath, role: Role) -> list[KnownFailure]:
    entries = load_toml(path, _KnownFailuresFile).failure
    for entry in entries:
        if not any(matches(entry.case, case_id) for case_id in cases_of(role)):
            raise InputError(input_name(path), f"no {role} case has the id {entry.case}")
    return entries


def excuse(run: ParticipantRun, entries: list[KnownFailure], today: date) -> None:
    """Mark the failures that are known. A crash or a hang is never excused."""
    for entry in entries:
        if entry.expires and entry.expires < today:
            run.problems.append(f"the known failure {entry.case} expired on {entry.expires}")
            continue
        for result in run.results:
            if not matches(entry.case, result.id):
                continue
            if result.outcome == "fail":
                result.known_failure = entry.reason
            elif result.outcome == "pass":
                run.problems.append(f"the known failure {result.id} now passes; remove its entry")


def known_failures_toml(run: ParticipantRun) -> str:
    """A known-failures file that lists this run's failures."""
    entries = []
    for result in run.results:
        if result.outcome == "fail" and result.id in cases_of(run.role):
            reason = result.known_failure or f"breaks {result.findings[0].rule}"
            quoted = json.dumps(reason, ensure_ascii=False)
            entries.append(f'[[failure]]\ncase = "{result.id}"\nreason = {quoted}\n')
    return "\n".join(entries)
