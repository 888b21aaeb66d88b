"""Finding arguments, the environment and the host name in an answer."""

import os
import re
import socket
from collections.abc import Iterator, Mapping, Sequence

from execmatrix.contract.rules.producers import NOTHING_PRIVATE
from execmatrix.contract.rules.rule import Rule
from execmatrix.harness.answers import read_answer
from execmatrix.harness.transcript import Exchange, Finding
from execmatrix.protocol.messages import Json, RecordsAnswer

_HOST = "the host name"
# A value such as "node" or "1" may well stand in a record for another reason.
_DISTINCTIVE = re.compile(r"(?=.*[a-z])(?=.*[0-9.:]).{8}|.{20}", re.IGNORECASE)


def repeated_private_values(exchanges: Sequence[Exchange], secret: str) -> dict[str, str]:
    """Only values that were given away already, so that a transcript adds no leak of its own."""
    values = {"the environment": secret, _HOST: socket.gethostname()}
    records = [record for e in exchanges for record in read_answer(e, RecordsAnswer).records]
    if configured := set(_texts([record.get("configuration") for record in records])):
        for name, value in os.environ.items():
            is_named = {name, value} <= configured or f"{name}={value}" in configured
            if value and (is_named or (name == "PATH" and os.pathsep in value)):
                values[f"the variable {name}"] = value
    return {
        name: value
        for name, value in values.items()
        if any(any(leaks(record, {name: value})) for record in records)
    }


def leaks(
    record: Json, private: Mapping[str, str], rule: Rule = NOTHING_PRIVATE
) -> Iterator[Finding]:
    for field, value in record.items():
        for name, secret in private.items():
            if any(_gives_away(field, text, name, secret) for text in _texts(value)):
                yield Finding(rule.id, field, "nothing private", name)


def _gives_away(field: str, text: str, name: str, secret: str) -> bool:
    if not _DISTINCTIVE.match(secret):
        return field == "configuration" and secret in (text, *re.split("[=@]", text, maxsplit=1))
    # A path may lead through a folder that is named after the host.
    return secret in text and not (name == _HOST and field == "tool")


def _texts(value: object) -> Iterator[str]:
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, str):
            yield item
        elif isinstance(item, dict):
            waiting += [*item, *item.values()]
        elif isinstance(item, list):
            waiting += item
