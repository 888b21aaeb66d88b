"""The dispatcher that hands each request to the module of its role.

Each role's module has `FORMATS`, `CAPABILITIES` and `answer`, and is imported when it is asked.
"""

from importlib import import_module

from execmatrix.protocol.messages import Adapt, Compare, Consume, Hello, Produce, Request, Validate
from execmatrix.protocol.server import introduce
from execmatrix.support.errors import ExecmatrixError

_ROLE_OF_REQUEST = {
    Produce: "producer",
    Adapt: "adapter",
    Consume: "consumer",
    Validate: "validator",
    Compare: "validator",
}


def answer(request: Request) -> object:
    if isinstance(request, Hello):
        if request.role == "runner":
            raise ExecmatrixError("a runner is a test command; certify it with --kit")
        role = import_module(f"{__package__}.{request.role}")
        return introduce(request, "execmatrix", role.FORMATS, role.CAPABILITIES)
    return import_module(f"{__package__}.{_ROLE_OF_REQUEST[type(request)]}").answer(request)
