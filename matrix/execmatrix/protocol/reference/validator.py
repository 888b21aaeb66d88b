"""The validator role, through `execmatrix validate` and `compare`."""

from execmatrix.protocol.commands import call
from execmatrix.protocol.messages import Compare, Json, Validate

FORMATS = CAPABILITIES = ()


def answer(request: Validate | Compare) -> Json:
    if isinstance(request, Validate):
        done = call("validate", "--json", "--", request.path)
    else:
        done = call("compare", "--json", "--", request.before, request.after)
    found: Json = done.require_exit(0, 1).json()
    done.require_exit(1 if found["violations"] else 0)
    return found
