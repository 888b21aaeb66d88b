"""The adapter role, through `execmatrix adapt`."""

from execmatrix.formats.registry import FORMATS as _BUILT_IN
from execmatrix.protocol.commands import call
from execmatrix.protocol.messages import Adapt, Json

FORMATS = tuple(_BUILT_IN)
CAPABILITIES = ()


def answer(request: Adapt) -> Json:
    options = {
        "format": request.format,
        "exit-code": request.exit_code,
        "expect-answer": request.expect_answer,
        "revision": request.revision,
    }
    given = (f"--{name}={value}" for name, value in options.items() if value is not None)
    done = call("adapt", *given, "--", request.path)
    records = done.records()
    reasons = {record["reason"]["code"] for record in records}
    may_be_damaged = not reasons.isdisjoint(("incomplete", "unreadable-source"))
    done.require_exit(*((0, 2) if may_be_damaged else (0,)))
    return {"records": records}
