"""Every published JSON Schema, by its path under `schemas/`."""

from execmatrix.contract.records import RECORD_TYPES
from execmatrix.contract.schema import Schema, record_schema, schema_of
from execmatrix.contract.vocabulary import OUTCOMES
from execmatrix.protocol import messages

MESSAGES = {
    "hello": messages.Hello,
    "hello-answer": messages.HelloAnswer,
    "produce": messages.Produce,
    "adapt": messages.Adapt,
    "records-answer": messages.RecordsAnswer,
    "consume": messages.Consume,
    "consume-answer": messages.ConsumeAnswer,
    "validate": messages.Validate,
    "compare": messages.Compare,
    "violations-answer": messages.ViolationsAnswer,
    "error-answer": messages.ErrorAnswer,
}


def published_schemas() -> dict[str, Schema]:
    schemas = {name.replace("/", "-"): record_schema(kind) for name, kind in RECORD_TYPES.items()}
    schemas |= {f"protocol/{name}": schema_of(shape) for name, shape in MESSAGES.items()}
    schemas["protocol/consume-answer"]["properties"]["counts"]["required"] = list(OUTCOMES)
    return {f"{name}.schema.json": schema for name, schema in schemas.items()}
