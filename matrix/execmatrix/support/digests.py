"""SHA-256 digests in the contract's spelling."""

import hashlib
from typing import BinaryIO


def digest_of(data: bytes) -> str:
    return "sha256:" + hashlib.sha256(data).hexdigest()


def digest_of_stream(stream: BinaryIO) -> str:
    """The digest of what is left to read."""
    digest: str = hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]
    return "sha256:" + digest
