"""The suite as a whole: its version, each role's cases, and their digests."""

import hashlib
import json
from base64 import b64encode
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from typing import get_args

from execfixtures.case import Case, Cases, Explore, Json, Role, Scenario

SUITE_VERSION = "1.1.0"
GOLDEN_SEED = 1
ROLES: tuple[Role, ...] = get_args(Role)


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
