"""What was said and seen during one case. Judging needs nothing else, so it can be repeated."""

from msgspec import Struct

from execmatrix.protocol.messages import Json


class Exchange(Struct, frozen=True):
    """The response is kept as written, since repeated keys would not survive parsing."""

    request: Json
    response: str


class Transcript(Struct, frozen=True):
    """`observed` is what the harness saw for itself, such as the probe's journal and its clock."""

    folder: str
    exchanges: list[Exchange]
    observed: Json = {}


class Finding(Struct, frozen=True):
    """One broken rule: about what, what was expected, and what came."""

    rule: str
    about: str
    expected: str
    got: str

    def __str__(self) -> str:
        return f"{self.about}: expected {self.expected}, got {self.got} [{self.rule}]"
