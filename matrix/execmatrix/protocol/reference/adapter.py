"""The adapter role."""

from execmatrix.formats.inputs.reader import adapt
from execmatrix.formats.registry import FORMATS as _MODULES
from execmatrix.protocol.messages import Adapt, Json

FORMATS = tuple(_MODULES)
CAPABILITIES = ()


def answer(request: Adapt) -> Json:
    records = adapt(
        request.path,
        format=request.format,
        exit_code=request.exit_code,
        expect_answer=request.expect_answer,
        revision=request.revision,
    )
    return {"records": list(records)}
