"""The row in which jsonschema holds each record that crossed the matrix against its schema."""

import json
import re
from collections.abc import Container, Iterable, Iterator
from importlib.resources import files
from itertools import chain, islice
from typing import Any, TypeAlias

import msgspec
from jsonschema import Draft202012Validator

from execmatrix.harness.results import Finding
from execmatrix.protocol.messages import Json
from execmatrix.support.text import shorten

_KINDS = ("execution-result/v1", "invocation-error/v1", "migration-unresolved/v1")
_FINDINGS_KEPT = 5
# Each error's place and message.
_Errors: TypeAlias = list[tuple[str, str]]


class SchemaPart:
    """A schema that remembers its errors for each value."""

    def __init__(self, schema: Json) -> None:
        self._validator = Draft202012Validator(schema)
        self._errors: dict[bytes, _Errors] = {}

    def errors(self, value: object) -> _Errors:
        if (seen := msgspec.json.encode(value)) not in self._errors:
            self._errors[seen] = self._find(value)
        return self._errors[seen]

    def _find(self, value: object) -> _Errors:
        return [(e.json_path[1:], e.message) for e in self._validator.iter_errors(value)]


class ObjectSchema(SchemaPart):
    """An object's schema, taken apart into its members' schemas, its conditions and the rest.

    Records differ in few members, so most parts have met their value before.
    """

    def __init__(self, schema: Json) -> None:
        super().__init__(schema)
        members = schema["properties"]
        self._members = {
            key: (ObjectSchema if "properties" in member else SchemaPart)(member)
            for key, member in members.items()
        }
        self._conditions = [
            (set(re.findall(r"\w+", json.dumps(condition))), SchemaPart(condition))
            for condition in schema.get("allOf", ())
        ]
        self._rest = SchemaPart(
            schema | {"properties": dict.fromkeys(members, True), "allOf": [True]}
        )

    def _find(self, value: object) -> _Errors:
        if not isinstance(value, dict):
            return super()._find(value)
        found = [*self._rest.errors(dict.fromkeys(value))]
        for mentioned, condition in self._conditions:
            found += condition.errors(_only(mentioned, value))
        for key, member in self._members.items():
            if key in value and (errors := member.errors(value[key])):
                found += [(f".{key}{path}", message) for path, message in errors]
        return found


def _only(keys: Container[str], members: Json) -> Json:
    """The members of these names, at any depth."""
    return {
        key: _only(keys, member) if isinstance(member, dict) else member
        for key, member in members.items()
        if key in keys
    }


def _published(kind: str) -> Json:
    """With each definition in the place of its reference, since following one is slow."""
    name = kind.replace("/", "-")
    text = files("execmatrix").joinpath(f"schemas/{name}.schema.json").read_text("utf-8")
    definitions = json.loads(text)["$defs"]

    def inlined(node: Json) -> Json:
        if "$ref" not in node:
            return node
        definition = json.dumps(definitions[node.pop("$ref").removeprefix("#/$defs/")])
        return {**json.loads(definition, object_hook=inlined), **node}

    return {**json.loads(text, object_hook=inlined)}


class SchemaCheck:
    """The three schemas, with a memory of the records that they have seen."""

    def __init__(self) -> None:
        self._schemas = {kind: ObjectSchema(_published(kind)) for kind in _KINDS}

    def findings(self, records: Iterable[Any]) -> list[Finding]:
        return list(islice(chain.from_iterable(map(self._check, records)), _FINDINGS_KEPT))

    def _check(self, record: Json) -> Iterator[Finding]:
        kind, about = str(record.get("schemaVersion")), f"record {record.get('resultId')}"
        if kind not in self._schemas:
            yield Finding("known-schema", about, " or ".join(_KINDS), kind)
            return
        for path, message in self._schemas[kind].errors(record):
            place = f"${path} of {about}"
            yield Finding("field-type", place, f"a valid {kind}", shorten(message, 300))
