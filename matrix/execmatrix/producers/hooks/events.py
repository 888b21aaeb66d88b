"""The events that a listener inside a test runner writes, one JSON object to a line."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, TypeAlias, get_args

import msgspec
from msgspec import Meta, Struct

from execmatrix.support.errors import InputError

# Since 1970, and before the year 10000.
Seconds: TypeAlias = Annotated[float, Meta(ge=0, lt=253_402_300_800)]
Ordinal: TypeAlias = Annotated[int, Meta(ge=1, lt=2**53)]


class _Event(Struct, tag_field="event"):
    pass


class StartEvent(_Event, tag="start"):
    """The mark that a runner has started. It may be written again once the options are known."""

    runner: str
    version: str | None = None
    time: Seconds = 0
    job: str | None = None
    options: dict[str, str | bool] = {}


class PlanEvent(_Event, tag="plan"):
    """More tests that the runner means to run."""

    tests: list[str]


class BeginEvent(_Event, tag="begin"):
    """A test is under way until its next result."""

    test: str


class ResultEvent(_Event, tag="result"):
    """One thing that the runner says of one attempt at a test."""

    test: str
    word: str
    phase: str | None = None
    message: str | None = None
    attempt: Ordinal | None = None
    start: Seconds | None = None
    stop: Seconds | None = None
    duration: Seconds | None = None
    file: str | None = None
    line: Ordinal | None = None


class ErrorEvent(_Event, tag="error"):
    """Trouble that belongs to no test."""

    word: str
    phase: str | None = None
    message: str | None = None


class ReportEvent(_Event, tag="report"):
    """The runner has written a report of its own. The path is relative to the events' folder."""

    path: str
    format: str | None = None


class WithdrawEvent(_Event, tag="withdraw"):
    """This was a listing or a version call."""


class EndEvent(_Event, tag="end"):
    """The runner is done, and means to exit with this code."""

    exit: int | None = None


Event: TypeAlias = (
    StartEvent
    | PlanEvent
    | BeginEvent
    | ResultEvent
    | ErrorEvent
    | ReportEvent
    | WithdrawEvent
    | EndEvent
)
_DECODER = msgspec.json.Decoder(Event)
_CLASSES: dict[str, type[Event]] = {one.__struct_config__.tag: one for one in get_args(Event)}


def event_of(fields: dict[str, Any]) -> Event:
    """For a listener in our own process."""
    return msgspec.convert(fields, _CLASSES[fields["event"]])


def _decoded(line: bytes) -> Event:
    try:
        event: Event = _DECODER.decode(line)
    except (ValueError, msgspec.DecodeError):
        # msgspec refuses the lone surrogates that names and messages can hold.
        event = msgspec.convert(json.loads(line.decode(errors="replace")), Event)
    return event


def read_events(path: Path) -> Iterator[Event]:
    """Raises InputError at a line that is no event. A last line that was cut off is left out."""
    number = 0
    try:
        with path.open("rb") as stream:
            for number, line in enumerate(stream, 1):  # noqa: B007
                if line.endswith(b"\n") and line.strip():
                    yield _decoded(line)
    except OSError as error:
        raise InputError(path.name, f"cannot be read: {error.strerror}") from None
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise InputError(path.name, f"is no event: {error}", number) from None
