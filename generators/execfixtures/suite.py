"""The suite as a whole: its version, each role's cases, their digests and golden files.

A validator's files stand alone as well, under the name of their case, unless they hold a real pass.
"""

import hashlib
import json
from base64 import b64encode
from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module
from pathlib import PurePosixPath
from typing import NamedTuple, get_args

from execfixtures.case import Case, Cases, Explore, Json, Role, Scenario

SUITE_VERSION = "1.1.0"
GOLDEN_SEED = 1
ROLES: tuple[Role, ...] = get_args(Role)

MANIFEST = "manifest.json"
MANIFEST_FORMAT = "execmatrix-fixtures/v1"
# A larger case is pinned by its digest alone.
MAX_CASE_BYTES = 6 * 1024
MAX_PLAIN_BYTES = 24 * 1024


def cases_of(role: Role) -> Cases:
    cases: Cases = import_module(f"execfixtures.{role}").CASES
    return cases


def explorer_of(role: Role) -> Explore:
    explore: Explore = import_module(f"execfixtures.{role}").explore
    return explore


@cache
def suite_digest(role: Role) -> str:
    """Changes whenever a case of the role asks or expects something else at the golden seed."""
    return combined_digest(
        {
            case.id: case_digest(case, plain_form(case.scenario(GOLDEN_SEED)))
            for case in cases_of(role).values()
        }
    )


def combined_digest(digest_of_case: Mapping[str, str]) -> str:
    return sha256(json.dumps(digest_of_case, sort_keys=True).encode())


def plain_form(scenario: Scenario) -> Json:
    """The scenario all in JSON."""
    files = {name: _embedded(data) for name, data in sorted(scenario.files.items())}
    return {"request": scenario.request, "expected": scenario.expected, "files": files}


def case_digest(case: Case, form: Json) -> str:
    """The description is left out, so that rewording it does not outdate certificates."""
    bound = form | {"id": case.id, "rule": case.rule, "needs": sorted(case.needs)}
    return sha256(json.dumps(bound, sort_keys=True).encode())


def sha256(data: bytes) -> str:
    return "sha256:" + hashlib.sha256(data).hexdigest()


def _embedded(data: bytes) -> Mapping[str, str]:
    try:
        return {"text": data.decode()}
    except UnicodeDecodeError:
        return {"base64": b64encode(data).decode()}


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
