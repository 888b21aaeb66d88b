"""Edits of a request, by which a mutant answers another one than was made."""

from collections.abc import Callable
from typing import TypeAlias

from execmatrix.contract.rules.consumers import EDITED_TREE
from execmatrix.harness.mutants.mutant import Honest, Lie, converted
from execmatrix.protocol.messages import Json

# From the true request, the keys that the liar takes to be otherwise.
RequestEdit: TypeAlias = Callable[[Json], Json]
Condition: TypeAlias = Callable[[Json], object]


def with_edited_request(key: str, edit: RequestEdit) -> Lie:
    """Only this key of the answer follows from the edit; the others stay true."""

    def lie(request: Json, honest: Honest) -> Json:
        return honest(request) | {key: honest(request | edit(request))[key]}

    return lie


def seeing(condition: Condition, rewrite: Callable[[Json], Json]) -> RequestEdit:
    return lambda request: {
        "records": [rewrite(r) if condition(r) else r for r in request["records"]]
    }


def ignoring(condition: Condition) -> RequestEdit:
    return lambda request: {"records": [r for r in request["records"] if not condition(r)]}


def as_real_pass(record: Json) -> Json:
    return converted(record, "pass") | {"artifactStatus": "real"}


def null_revision_matches(request: Json) -> Json:
    def stamped(record: Json) -> Json:
        return record | {"subject": record["subject"] | {"revision": request["revision"]}}

    return seeing(lambda record: record["subject"]["revision"] is None, stamped)(request)


def without_limitations(request: Json) -> Json:
    return {"records": [record | {"limitations": []} for record in request["records"]]}


def only_edits_before_the_check(request: Json) -> Json:
    return seeing(
        lambda record: EDITED_TREE in record["limitations"],
        lambda record: record | {"limitations": []},
    )(request)


def last_record_wins(request: Json) -> Json:
    return {"records": list({r["subject"]["id"]: r for r in request["records"]}.values())}


def has_reason(code: str) -> Condition:
    return lambda record: record["reason"]["code"] == code


def is_test_only(record: Json) -> bool:
    return bool(record["artifactStatus"] == "test-only")
