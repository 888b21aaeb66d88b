"""How a flaw is declared."""

from typing import Any, NamedTuple

from execfixtures.case import Json
from execfixtures.dice import Dice
from execfixtures.records import ABSENT, edited, record
from execfixtures.situations import SITUATIONS
from execfixtures.validator.parts import Rules, written

TYPE = "field-type"
# One situation for each of the three records.
THREE = ("assertion-failure", "cancellation", "ambiguous-value")
HEX = "0123456789abcdef" * 4


class Flaw(NamedTuple):
    """`changes` are made to a valid record; `respelling` then replaces a piece of its text."""

    rules: Rules
    name: str
    description: str
    situation: str
    changes: Json
    respelling: tuple[str, str] = ("", "")

    def record(self, dice: Dice, **traits: Any) -> Json:
        # Moved to a stage before the launch, a record's facts would be a second fault.
        observed = self.changes.get("stage", "launched") in ("launched", "checked")
        traits.setdefault("artifact", "synthetic")
        return edited(record(dice, self.situation, observed=observed, **traits), self.changes)

    def text(self, dice: Dice, layout: str, **traits: Any) -> str:
        return written(self.record(dice, **traits), layout).replace(*self.respelling, 1)


def setting(
    rules: Rules, name: str, situation: str, path: str, value: object, **more: object
) -> Flaw:
    found = "no" if value is ABSENT else f"{written(value)} as its"
    description = f"A record of {SITUATIONS[situation].outcome} with {found} {path}."
    return Flaw(rules, name, description, situation, {path: value} | more)


# The rule that has the last word on a field, where that is not the one about types.
OWN_RULE = {
    "schemaVersion": "known-schema", "status": "six-statuses", "candidates": "candidates-open",
    "reason.code": "reason-fits-outcome", "ran": "ran-fits-outcome", "stage": "stage-fits-outcome",
    "startedAt": "rfc3339-time", "completedAt": "rfc3339-time", "outputDigest": "sha256-digest",
    "origin.digest": "sha256-digest",
}  # fmt: skip
