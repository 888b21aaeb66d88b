"""The golden files: every case at the golden seed, and a manifest.

A validator's files stand alone as well, under the name of their case, unless they hold a real pass.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePosixPath

from execfixtures.case import Case, Json
from execfixtures.suite import (
    GOLDEN_SEED,
    ROLES,
    SUITE_VERSION,
    case_digest,
    cases_of,
    golden_form,
    sha256,
    suite_digest,
)

MANIFEST = "manifest.json"
MANIFEST_FORMAT = "execmatrix-fixtures/v1"
# A larger case is pinned by its digest alone.
MAX_CASE_BYTES = 24 * 1024


def golden_files(bulk: Json | None = None) -> dict[str, bytes]:
    """Each file by its path in the folder. The manifest comes last, and mentions `bulk`."""
    files: dict[str, bytes] = {}
    entries = []
    for role in ROLES:
        lines = []
        for case in sorted(cases_of(role).values(), key=lambda case: case.id):
            form = golden_form(case)
            entry = {"id": case.id, "rule": case.rule, "digest": case_digest(case, form)}
            entries.append(entry)
            if len(_line(form)) > MAX_CASE_BYTES:
                form = {"digest": entry["digest"], "omitted": "too large to store"}
            elif role == "validator":
                for name, path, data in _plain_files(case):
                    files[path], form["files"][name] = data, {"path": path}
            about = {
                "rule": case.rule,
                "description": case.description,
                "needs": sorted(case.needs),
            }
            lines.append(_line({"id": case.id} | about | form) + "\n")
        files[f"cases/{role}.jsonl"] = "".join(lines).encode()
    return files | {MANIFEST: _manifest(entries, files, bulk).encode()}


def _plain_files(case: Case) -> Iterator[tuple[str, str, bytes]]:
    scenario = case.scenario(GOLDEN_SEED)
    if any(b'"real"' in data and b'"pass"' in data for data in scenario.files.values()):
        return
    for key, infix in (("path", ""), ("before", ".before"), ("after", ".after")):
        if key in scenario.request:
            file = PurePosixPath(scenario.request[key])
            path = case.id.removeprefix("validator/") + infix + file.suffix
            yield file.name, path, scenario.files[file.name]


def _manifest(cases: Iterable[Json], files: Mapping[str, bytes], bulk: Json | None) -> str:
    """One line for each case and file, which keeps a diff short."""
    head = {
        "format": MANIFEST_FORMAT,
        "version": SUITE_VERSION,
        "seed": GOLDEN_SEED,
        "digests": {role: suite_digest(role) for role in ROLES},
        "bulk": bulk,
    }
    listed = ({"path": path, "digest": sha256(files[path])} for path in sorted(files))
    parts = [f'  "{key}": {json.dumps(value)}' for key, value in head.items()]
    for key, items in (("cases", cases), ("files", listed)):
        parts.append(f'  "{key}": [\n    ' + ",\n    ".join(map(json.dumps, items)) + "\n  ]")
    return "{\n" + ",\n".join(parts) + "\n}\n"


def _line(value: Json) -> str:
    return json.dumps(value, separators=(",", ":"))
