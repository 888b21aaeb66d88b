"""Finding the structure of JSON text without parsing it."""

_ALL_BUT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))


class Depth:
    """How many brackets are open after the JSON text fed so far.

    A piece must not end inside an escape sequence.
    """

    def __init__(self) -> None:
        self.open = 0
        self.in_string = False

    def feed(self, piece: bytes) -> None:
        if b"\\" in piece:
            piece = piece.replace(b"\\\\", b"").replace(b'\\"', b"")
        # Dropping two neighbouring quotes leaves every bracket on its own side of a string.
        parts = piece.translate(None, _ALL_BUT_STRUCTURE).replace(b'""', b"").split(b'"')
        brackets = b"".join(parts[self.in_string :: 2])
        self.in_string ^= len(parts) % 2 == 0
        self.open += 2 * (brackets.count(b"{") + brackets.count(b"[")) - len(brackets)
