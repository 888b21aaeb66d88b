"""One mutant as a participant: `python -m execmatrix.harness.mutants ID`."""

import sys
from typing import cast

import msgspec

from execmatrix.harness.judges.case import mutants_of
from execmatrix.protocol.messages import Hello, Json, Request, Role
from execmatrix.protocol.reference import dispatch
from execmatrix.protocol.server import serve


def _plain(message: object) -> Json:
    plain: Json = msgspec.json.decode(msgspec.json.encode(message))
    return plain


def _honest(request: Json) -> Json:
    return _plain(dispatch.answer(msgspec.convert(request, Request)))


def _answer(request: Request) -> object:
    if isinstance(request, Hello):
        return dispatch.answer(request)
    return _MUTANT.lie(_plain(request), _honest)


_MUTANT = mutants_of(cast(Role, sys.argv[1].partition("/")[0]))[sys.argv[1]]
serve(_answer)
