"""The participant's side of the protocol: one request per line in, one answer per line out."""

import os
import threading
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import msgspec

from execmatrix.protocol.messages import (
    PROTOCOL,
    Capability,
    ErrorAnswer,
    Hello,
    HelloAnswer,
    Implementation,
    Request,
)
from execmatrix.support.errors import ExecmatrixError
from execmatrix.version import VERSION

Answerer: TypeAlias = Callable[[Any], object]

# Set by a role that was told to stop: the answer under way is the last.
STOPPING = threading.Event()


def serve(answer: Answerer, request_type: object = Request) -> None:
    """Answer requests on standard input until it ends."""
    decoder = msgspec.json.Decoder(request_type)
    # Descriptors of its own, since the commands that it calls take over the standard ones.
    with os.fdopen(os.dup(0), "rb") as lines, os.fdopen(os.dup(1), "wb") as output:
        for line in lines:
            if line.isspace():
                continue
            try:
                response = answer(decoder.decode(line))
            except (msgspec.DecodeError, UnicodeDecodeError, ExecmatrixError) as error:
                response = ErrorAnswer(str(error))
            output.write(msgspec.json.encode(response) + b"\n")
            output.flush()
            if STOPPING.is_set():
                return


def introduce(
    hello: Hello, name: str, formats: Sequence[str] = (), capabilities: Sequence[Capability] = ()
) -> HelloAnswer:
    implementation = Implementation(name, VERSION)
    return HelloAnswer(PROTOCOL, hello.role, implementation, list(formats), list(capabilities))
