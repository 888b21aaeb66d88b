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
# By default a larger case is stored as its digest alone, unless it is its rule's smallest.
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


class _GoldenCase(NamedTuple):
    case: Case
    digest: str
    form: Json
    size: int


class _Golden(NamedTuple):
    files: dict[str, bytes]
    cases: list[_GoldenCase]


def golden_files(bulk: Json | None = None, all_cases: bool = False) -> dict[str, bytes]:
    """Each file by its path in the folder. The manifest comes last, and mentions `bulk`."""
    files: dict[str, bytes] = {}
    for role in ROLES:
        files |= _of_role(role).files
        files[f"cases/{role}.jsonl"] = "".join(_case_lines(role, all_cases)).encode()
    return files | {MANIFEST: _manifest(files, bulk, all_cases).encode()}


@cache
def _of_role(role: Role) -> _Golden:
    golden = _Golden({}, [])
    for case in sorted(cases_of(role).values(), key=lambda case: case.id):
        scenario = case.scenario(GOLDEN_SEED)
        form = plain_form(scenario)
        digest = case_digest(case, form)
        if role == "validator":
            for name, path, data in _plain_files(case, scenario):
                golden.files[path], form["files"][name] = data, {"path": path}
        golden.cases.append(_GoldenCase(case, digest, form, len(_line(form))))
    return golden


def _case_lines(role: Role, all_cases: bool) -> Iterator[str]:
    cases = _of_role(role).cases
    smallest = {each.case.rule: each.case for each in sorted(cases, key=lambda each: -each.size)}
    for case, digest, form, size in cases:
        is_stored = all_cases or size <= MAX_CASE_BYTES or smallest[case.rule] is case
        about = {"rule": case.rule, "description": case.description, "needs": sorted(case.needs)}
        body = form if is_stored else {"digest": digest, "omitted": "too large to store"}
        yield _line({"id": case.id} | about | body) + "\n"


def _plain_files(case: Case, scenario: Scenario) -> Iterator[tuple[str, str, bytes]]:
    whole = b"".join(scenario.files.values())
    if len(whole) > MAX_PLAIN_BYTES or (b'"real"' in whole and b'"pass"' in whole):
        return
    for key, infix in (("path", ""), ("before", ".before"), ("after", ".after")):
        if key in scenario.request:
            file = PurePosixPath(scenario.request[key])
            path = case.id.removeprefix("validator/") + infix + file.suffix
            yield file.name, path, scenario.files[file.name]


def _manifest(files: Mapping[str, bytes], bulk: Json | None, all_cases: bool) -> str:
    """One line for each case and file, which keeps a diff short."""
    cases = (
        {"id": each.case.id, "rule": each.case.rule, "digest": each.digest}
        for role in ROLES
        for each in _of_role(role).cases
    )
    head = {
        "format": MANIFEST_FORMAT,
        "version": SUITE_VERSION,
        "seed": GOLDEN_SEED,
        "digests": {
            role: combined_digest({each.case.id: each.digest for each in _of_role(role).cases})
            for role in ROLES
        },
        "all": all_cases,
        "bulk": bulk,
    }
    listed = ({"path": path, "digest": sha256(files[path])} for path in sorted(files))
    parts = [f'  "{key}": {json.dumps(value)}' for key, value in head.items()]
    for key, items in (("cases", cases), ("files", listed)):
        parts.append(f'  "{key}": [\n    ' + ",\n    ".join(map(json.dumps, items)) + "\n  ]")
    return "{\n" + ",\n".join(parts) + "\n}\n"


def _line(value: Json) -> str:
    return json.dumps(value, separators=(",", ":"))
