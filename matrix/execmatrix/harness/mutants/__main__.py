"""`python -m execmatrix.harness.mutants ID` is that mutant, as a participant."""

import sys
from typing import cast

import msgspec

from execmatrix.harness.judges.case import mutants_of
from execmatrix.harness.mutants.mutant import Mutant
from execmatrix.protocol.messages import Hello, Json, Request, Role
from execmatrix.protocol.reference import dispatch
from execmatrix.protocol.server import Answerer, serve


def _plain(message: object) -> Json:
    plain: Json = msgspec.json.decode(msgspec.json.encode(message))
    return plain


def _serve(mutant: Mutant, honest: Answerer, request_type: object) -> None:
    def answer(request: object) -> object:
        if isinstance(request, Hello):
            return honest(request)
        return mutant.lie(
            _plain(request), lambda edited: _plain(honest(msgspec.convert(edited, request_type)))
        )

    serve(answer, request_type)


_MUTANT = mutants_of(cast(Role, sys.argv[1].partition("/")[0]))[sys.argv[1]]
if _MUTANT.role == "runner":
    # The other roles' mutants start sooner without the readers of every format.
    from execmatrix.harness.kits.driver import DriverRequest, KitDriver
    from execmatrix.harness.mutants.runner import HONEST_COMMAND, HONEST_KIT

    _serve(_MUTANT, KitDriver(HONEST_KIT, HONEST_COMMAND).answer, DriverRequest)
else:
    _serve(_MUTANT, dispatch.answer, Request)
