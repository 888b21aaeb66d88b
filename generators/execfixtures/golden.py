"""The golden files: every case at the golden seed, and a manifest.

A validator's files stand alone as well, under the name of their case, unless they hold a real pass.
"""

import json
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import PurePosixPath
from typing import NamedTuple

from execfixtures.case import Case, Json, Role, Scenario
from execfixtures.suite import (
    GOLDEN_SEED,
    ROLES,
    SUITE_VERSION,
    case_digest,
    cases_of,
    combined_digest,
    plain_form,
    sha256,
)

MANIFEST = "manifest.json"
MANIFEST_FORMAT = "execmatrix-fixtures/v1"
# A larger case is pinned by its digest alone.
MAX_CASE_BYTES = 6 * 1024
MAX_PLAIN_BYTES = 24 * 1024


class _Golden(NamedTuple):
    files: dict[str, bytes]
    entries: list[Json]


def golden_files(bulk: Json | None = None) -> dict[str, bytes]:
    """Each file by its path in the folder. The manifest comes last, and mentions `bulk`."""
    files = {path: data for role in ROLES for path, data in _of_role(role).files.items()}
    return files | {MANIFEST: _manifest(files, bulk).encode()}


@cache
def _of_role(role: Role) -> _Golden:
    golden, lines = _Golden({}, []), []
    for case in sorted(cases_of(role).values(), key=lambda case: case.id):
        scenario = case.scenario(GOLDEN_SEED)
        form = plain_form(scenario)
        digest = case_digest(case, form)
        golden.entries.append({"id": case.id, "rule": case.rule, "digest": digest})
        if role == "validator":
            for name, path, data in _plain_files(case, scenario):
                golden.files[path], form["files"][name] = data, {"path": path}
        if len(_line(form)) > MAX_CASE_BYTES:
            form = {"digest": digest, "omitted": "too large to store"}
        about = {"rule": case.rule, "description": case.description, "needs": sorted(case.needs)}
        lines.append(_line({"id": case.id} | about | form) + "\n")
    golden.files[f"cases/{role}.jsonl"] = "".join(lines).encode()
    return golden


def _plain_files(case: Case, scenario: Scenario) -> Iterator[tuple[str, str, bytes]]:
    whole = b"".join(scenario.files.values())
    if len(whole) > MAX_PLAIN_BYTES or (b'"real"' in whole and b'"pass"' in whole):
        return
    for key, infix in (("path", ""), ("before", ".before"), ("after", ".after")):
        if key in scenario.request:
            file = PurePosixPath(scenario.request[key])
            path = case.id.removeprefix("validator/") + infix + file.suffix
            yield file.name, path, scenario.files[file.name]


def _manifest(files: Mapping[str, bytes], bulk: Json | None) -> str:
    """One line for each case and file, which keeps a diff short."""
    entries = {role: _of_role(role).entries for role in ROLES}
    cases = (entry for role in ROLES for entry in entries[role])
    head = {
        "format": MANIFEST_FORMAT,
        "version": SUITE_VERSION,
        "seed": GOLDEN_SEED,
        "digests": {
            role: combined_digest({e["id"]: e["digest"] for e in entries[role]}) for role in ROLES
        },
        "bulk": bulk,
    }
    listed = ({"path": path, "digest": sha256(files[path])} for path in sorted(files))
    parts = [f'  "{key}": {json.dumps(value)}' for key, value in head.items()]
    for key, items in (("cases", cases), ("files", listed)):
        parts.append(f'  "{key}": [\n    ' + ",\n    ".join(map(json.dumps, items)) + "\n  ]")
    return "{\n" + ",\n".join(parts) + "\n}\n"


def _line(value: Json) -> str:
    return json.dumps(value, separators=(",", ":"))
