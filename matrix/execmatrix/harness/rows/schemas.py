"""The row in which jsonschema holds each record that crossed the matrix against its schema."""

import json
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from typing import Any

import msgspec
from jsonschema import Draft202012Validator, ValidationError

from execmatrix.harness.results import Finding
from execmatrix.protocol.messages import Json
from execmatrix.support.text import shorten

_KINDS = ("execution-result/v1", "invocation-error/v1", "migration-unresolved/v1")
_FINDINGS_KEPT = 5


class SchemaPart:
    """One of a schema's conditions, and the keys of a record that it mentions.

    Records that are identical in those keys are checked once.
    """

    def __init__(self, schema: Json, condition: Json) -> None:
        text = json.dumps(condition)
        self._keys = [key for key in schema["properties"] if f'"{key}"' in text]
        self._validator = Draft202012Validator(condition | {"$defs": schema["$defs"]})
        self._errors: dict[bytes, list[ValidationError]] = {}

    def errors(self, record: Json) -> list[ValidationError]:
        seen = msgspec.json.encode([record.get(key, "absent") for key in self._keys])
        if seen not in self._errors:
            self._errors[seen] = list(self._validator.iter_errors(record))
        return self._errors[seen]


class RecordSchema:
    """A published schema, taken apart into its keys' schemas, its conditions and the rest."""

    def __init__(self, kind: str) -> None:
        name = kind.replace("/", "-")
        schema = json.loads(files("execmatrix").joinpath(f"schemas/{name}.schema.json").read_text())
        fields = [{"properties": {key: field}} for key, field in schema["properties"].items()]
        self._parts = [SchemaPart(schema, part) for part in (*fields, *schema["allOf"])]
        rest = schema | {"properties": dict.fromkeys(schema["properties"], True), "allOf": [True]}
        self._rest = cache(
            lambda keys: list(Draft202012Validator(rest).iter_errors(dict.fromkeys(keys)))
        )

    def errors(self, record: Json) -> Iterator[ValidationError]:
        yield from self._rest(tuple(record))
        for part in self._parts:
            yield from part.errors(record)


class SchemaCheck:
    """The three schemas, with a memory of the records that they have seen."""

    def __init__(self) -> None:
        self._schemas = {kind: RecordSchema(kind) for kind in _KINDS}
        self._findings: dict[bytes, list[Finding]] = {}

    def findings(self, records: Iterable[Any]) -> list[Finding]:
        found = []
        for record in records:
            if (key := msgspec.json.encode(record)) not in self._findings:
                self._findings[key] = list(self._check(record))
            found += self._findings[key]
        return found[:_FINDINGS_KEPT]

    def _check(self, record: Json) -> Iterator[Finding]:
        kind, about = str(record.get("schemaVersion")), f"record {record.get('resultId')}"
        if kind not in self._schemas:
            yield Finding("known-schema", about, " or ".join(_KINDS), kind)
            return
        for error in self._schemas[kind].errors(record):
            place = f"{error.json_path} of {about}"
            yield Finding("field-type", place, f"a valid {kind}", shorten(error.message, 300))
