"""A format, and a report in it that is being read."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import inf
from typing import Any, BinaryIO, Literal, NamedTuple

from msgspec.structs import force_setattr, replace

from execmatrix.contract.classification import NO_TOOL, UNKNOWN_WORD, Classification
from execmatrix.contract.io.sequence import NAME_LENGTH, result_id
from execmatrix.contract.records import Origin, Reason, Record, Subject, Tool
from execmatrix.contract.spelling import none_if_placeholder
from execmatrix.contract.vocabulary import BEFORE_LAUNCH, Kind
from execmatrix.formats.base.signature import Signature
from execmatrix.support.digests import digest_of_stream
from execmatrix.support.errors import InputError
from execmatrix.support.secrets import mask_urls
from execmatrix.support.text import shorten, with_slashes
from execmatrix.version import VERSION

MAX_MESSAGE_LENGTH = 2000
# What a reader must keep of a message, so that a secret across the cut is still recognised.
MAX_RAW_MESSAGE_LENGTH = 4 * MAX_MESSAGE_LENGTH
NAMELESS = "(no name)"
MAX_LINE = 10**9


class CutOff(InputError):
    """A report that ends too early."""


class EmptyInput(InputError):
    """A file or folder with nothing in it."""


@dataclass(frozen=True)
class AdaptOptions:
    """What the user knows and the report does not say."""

    format: str | None = None
    exit_code: int | None = None
    expect_answer: Literal["sat", "unsat"] | None = None
    revision: str | None = None
    # A measurement's mean is held against this.
    threshold_ms: float | None = None
    # Makes the ids of one execution differ from those of another that wrote the same bytes.
    salt: str = ""
    # A producer also knows the secrets of the tool's environment.
    mask: Callable[[str], str] = mask_urls
    job: str | None = None


class StatusRow(NamedTuple):
    """One row of a format's published table.

    `naive` is what a careless reader makes of it, for the status inventory.
    """

    text: str
    meaning: Classification
    naive: Literal["pass", "fail", "skip"]


class Writer(NamedTuple):
    """A format's exporter. `losses` says, a sentence each, what ordinary readers will not see."""

    write: Callable[[Iterable[Record], BinaryIO], None]
    losses: Sequence[str]


class Format(NamedTuple):
    """A report format: its reader, status table, signature and optional writer.

    `read` yields records as it goes, and raises `source.damaged(...)` where it cannot go on.
    """

    name: str
    title: str
    kind: Kind
    read: Callable[["Source"], Iterator[Record]]
    words: Sequence[StatusRow]
    # A built-in format gets it from its line in the registry.
    signature: Signature = Signature()
    writer: Writer | None = None
    # The tool prints nothing when it has nothing to check, and then exits 0.
    may_be_empty: bool = False


class Source:
    """A report that is being read, and the factory of its records.

    Readers set `tool` and `revision` as soon as the report names them.
    """

    def __init__(self, stream: BinaryIO, name: str, format: Format, options: AdaptOptions) -> None:
        self.stream = stream
        self.name = name
        self.format = format
        self.options = options
        self.tool = NO_TOOL
        self.revision = none_if_placeholder(options.revision)
        # Carried records bring their own ids, which may repeat.
        self.carries_records = False
        # Damage that a parser read past. It is raised at the end if the reader has not done so.
        self.damage: InputError | None = None
        stream.seek(0)
        self.digest = digest_of_stream(stream)
        stream.seek(0)
        derivation = repr((self.digest, format.name, VERSION, options.exit_code,
                           options.expect_answer, options.revision, options.threshold_ms,
                           options.salt, *filter(None, [options.job])))  # fmt: skip
        self.sequence = hashlib.sha256(derivation.encode()).hexdigest()[:NAME_LENGTH]
        self._id_prefix = result_id(self.sequence, 0)[:-1]
        self._mask = options.mask
        self._kind, self._format_name = format.kind, format.name
        self._position = 0
        self._blanks: dict[Classification, Record] = {}

    def record(
        self,
        name: str,
        meaning: Classification,
        word: str | None = None,
        locator: str | None = None,
        duration_ms: float | None = None,
        message: str | None = None,
        **facts: Any,
    ) -> Record:
        """The next record. `facts` are further fields that the report states."""
        subject = Subject(name or NAMELESS, self._kind, self.revision)
        try:
            blank = self._blanks[meaning]
        except KeyError:
            blank = self._blanks[meaning] = meaning.record("", subject)
        if duration_ms is not None and (
            blank.stage in BEFORE_LAUNCH or not 0.0 <= duration_ms < inf
        ):
            duration_ms = None
        if message:
            message = shorten(self._mask(message[:MAX_RAW_MESSAGE_LENGTH]), MAX_MESSAGE_LENGTH)
        elif meaning is UNKNOWN_WORD and word:
            message = f"{shorten(word, 80)!r} is not in the table of {self._format_name}"
        self._position = position = self._position + 1
        record = replace(
            blank,
            result_id=f"{self._id_prefix}{position}",
            subject=subject,
            reason=Reason(meaning.reason, message) if message else blank.reason,
            duration_ms=duration_ms,
            tool=self.tool,
            origin=Origin(self._format_name, self.digest, locator, word),
        )
        return replace(record, **facts) if facts else record

    def run_record(
        self, meaning: Classification, message: str, word: str | None = None, **facts: Any
    ) -> Record:
        """A record for the run as a whole, where no entry stands for what happened."""
        name = f"{self.tool.id or self.format.name} run"
        return self.record(name, meaning, word, message=message, **facts)

    def name_tool(self, name: str | None, version: str | None) -> None:
        self.tool = Tool(none_if_placeholder(name), none_if_placeholder(version), None)

    def damaged(self, problem: str, line: int | None = None) -> InputError:
        return InputError(self.name, problem, line)

    def cut_off(self, problem: str, line: int | None = None) -> InputError:
        return CutOff(self.name, problem, line)


def locate(record: Record, file: object, line: object) -> None:
    """Adds what the report states to a record that was just made. A line needs a file.

    It changes the record in place, since a copy of each would slow a large report by a third.
    """
    if type(file) is str and file:
        file = with_slashes(file)
        has_line = type(line) is int and 0 < line <= MAX_LINE
        place = {"file": file, "line": line} if has_line else {"file": file}
        if record.configuration:
            place |= record.configuration
        force_setattr(record, "configuration", place)
