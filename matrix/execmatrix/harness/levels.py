"""What an answer to hello offers, given its level."""

from execfixtures.levels import FEATURES
from execmatrix.protocol.messages import HelloAnswer


def left_out_by(hello: HelloAnswer) -> list[str]:
    """The features of the full level that this participant does not claim."""
    lacking = FEATURES[hello.role].difference(hello.capabilities)
    return sorted(lacking) if hello.level == "core" else []


def role_and_level(hello: HelloAnswer) -> str:
    """Such as `producer`, or `core producer`."""
    return hello.role if hello.level == "full" else f"{hello.level} {hello.role}"
