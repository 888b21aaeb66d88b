"""The consumer role for anything that acts on a gate's verdict, with no optional capability."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import TypeAlias

import msgspec

from execmatrix.contract.records import Record, as_json
from execmatrix.contract.validate import parse_records
from execmatrix.contract.vocabulary import OUTCOMES
from execmatrix.protocol.messages import Consume, ConsumeAnswer, Hello, Request
from execmatrix.protocol.server import introduce, serve
from execmatrix.support.errors import ExecmatrixError

# From records and expected subjects to whether it would act, and the records that it passes on.
Decide: TypeAlias = Callable[[list[Record], Sequence[str]], tuple[bool, list[Record]]]


def serve_decisions(name: str, decide: Decide) -> None:
    def answer(request: Request) -> object:
        if isinstance(request, Hello) and request.role == "consumer":
            return introduce(request, name)
        if not isinstance(request, Consume) or request.claims or request.policy or request.revision:
            raise ExecmatrixError(f"{name} is only a consumer, with no optional capability")
        given = parse_records(msgspec.json.encode(request.records), "records")
        acts, records = decide(given, request.expected)
        counts = Counter(record.outcome for record in records)
        return ConsumeAnswer(
            "satisfied" if acts else "blocked",
            list(map(as_json, records)),
            {outcome: counts[outcome] for outcome in OUTCOMES},
            [],
        )

    serve(answer)
