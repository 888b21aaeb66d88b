"""The validator role."""

from execmatrix.contract.compare import compare
from execmatrix.contract.validate import validate
from execmatrix.protocol.messages import Compare, Json, Validate

FORMATS = CAPABILITIES = ()


def answer(request: Validate | Compare) -> Json:
    if isinstance(request, Validate):
        return {"violations": [found.as_json() for found in validate(request.path)]}
    return {"violations": [found.as_json() for found in compare(request.before, request.after)]}
