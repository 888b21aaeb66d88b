"""Recognition: which format a file is in, by its content and the formats' signatures."""

import codecs
import io
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, BinaryIO

from execmatrix.formats.base.content import HEAD_BYTES, as_utf8, head_of, json_content
from execmatrix.formats.base.json_stream import (
    PIECE_BYTES,
    RepeatedKey,
    SkimmedDocument,
    StreamedDocument,
)
from execmatrix.formats.base.markers import COLOUR
from execmatrix.formats.base.signature import Signature
from execmatrix.formats.base.source import CutOff
from execmatrix.formats.plugins import plugin_faults
from execmatrix.formats.registry import RECORDS as RECORDS
from execmatrix.formats.registry import SIGNATURES, added_signatures
from execmatrix.formats.unread import UNREAD, unread_by_start
from execmatrix.support.errors import InputError

_RECORD_VERSION = rb'"schemaVersion"\s*+:\s*+"(?:execution-result|invocation-error|migration-un)'
_PROLOG = rb"(?is)(?:\s++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*+(?:\[.*?\]\s*+)?>)*+"
_ROOT = _PROLOG + rb"<(?:[\w.-]++:)?([\w.-]++)"
# What follows the prolog in a DTD, or in prose that opens with a comment.
_NO_ROOT = _PROLOG + rb"(?:[^<\0]|<!(?:ELEMENT|ENTITY|ATTLIST))"
# Colours, indentation, and the kernel's time stamp.
_MARGIN = rb"\n(?:%b|[ \t]|\[ *+\d++\.\d++\](?:\[ *+[TC]\d++\])?)*+" % COLOUR.encode()
_NPM_BANNERS = (b"> ", b"$ ", b"yarn run ")
_LINE_ENDS = bytes.maketrans(b"\r", b"\n")
_SEEN_AGAIN_BYTES = 4096
_JUDGEMENTS = {
    "claim-evidence-manifest": "a claim-evidence manifest",
    "assurance-summary": "an assurance summary",
}
_NO_OUTCOME = (
    "it holds judgements, from which no outcome follows; give the reports that it refers to"
)
# Outside strings: a comment, a trailing comma, or a template's placeholder.
_HAND_WRITTEN = rb"//|/\*|,\s*+[}\]]|\{[{%#]|<%|\$\{"
_ERROR_PAGE = rb"(?i:html|head|body|h1|errors?|errorresponse|fault)[\s>/]"
_ERROR_KEYS = frozenset({"message", "error", "errors", "errormessage", "detail", "msg", "fault"})
_KEYS_BESIDE_AN_ERROR = frozenset(
    """
    code status statuscode errorcode errortype errordescription type title reason details path
    documentationurl requestid traceid timestamp instance ok success data $id innerexception
    typename typekey eventid kind apiversion metadata url
    """.split()  # noqa: SIM905
)


class UnrelatedFile(InputError):
    """A file that is nothing like a report, whole or damaged."""


class UnknownFormat(InputError):
    """A file in no format that we can tell, which may still be what is left of a report."""


class DamagedJson(InputError):
    """JSON that breaks off before it shows what it is."""


class HandWrittenJson(InputError):
    """A template, or JSON with comments or trailing commas, as settings have and no report does."""


class FailedDownload(InputError):
    """A web page or a server's error, as it is saved in place of the file that was asked for."""


class Recogniser:
    """A recogniser of the formats with these signatures, of records and of the unread formats."""

    def __init__(self, signatures: Mapping[str, Signature]) -> None:
        self._signatures = dict(sorted(signatures.items(), key=lambda item: item[1].rank))
        self._by_start = [item for item in self._signatures.items() if item[1].start]

    def format(self, stream: BinaryIO, name: str) -> str:
        head = head_of(as_utf8(stream, name), name)
        if re.match(rb"[\[\s]*+\{\s*+" + _RECORD_VERSION, head):
            return RECORDS
        for known, signature in self._by_start:
            if signature.fits_start(head):
                return known
        if other := unread_by_start(head):
            raise other.problem(name)
        if re.match(rb"<(?:[?!\w]|$)", head) and not re.match(_NO_ROOT, head):
            try:
                return self._xml_format(head, name)
            except UnrelatedFile:
                # A log may start with something like "<stdin>:1: warning".
                if not head.startswith(b"<?xml") and (format := self.format_in_text(stream, name)):
                    return format
                raise
        if head.startswith((b"{", b"[", *_NPM_BANNERS)) and (
            format := self._json_format(stream, head, name)
        ):
            return format
        if not _is_binary(head) and (format := self.format_in_text(stream, name)):
            return format
        if re.match(_HAND_WRITTEN, head):
            raise HandWrittenJson(name, "is a template or has comments, so it is no report")
        hint = "for the output of z3, cvc5 or SPIN, use `adapt --format`"
        raise UnknownFormat(name, f"is neither records nor a report in a known format; {hint}")

    def format_in_text(self, stream: BinaryIO, name: str) -> str | None:
        """The format of the first report that starts on any line, however much log comes before."""
        formats = list(self._signatures)
        for text in _windows(stream):
            for line in self._first_lines.finditer(text):
                group = line.lastgroup or ""
                if group.startswith("unread"):
                    raise UNREAD[int(group.removeprefix("unread"))].problem(name)
                if group != "xml":
                    return formats[int(group.removeprefix("read"))]
                quoted = text[line.start("xml") : line.start("xml") + _SEEN_AGAIN_BYTES]
                if not re.match(_NO_ROOT, quoted):
                    with suppress(UnrelatedFile, FailedDownload):  # A log may quote any XML.
                        return self._xml_format(quoted, name)
            if re.search(_RECORD_VERSION, text):
                return RECORDS
        return None

    @cached_property
    def _first_lines(self) -> re.Pattern[bytes]:
        lines = {"xml": r"<\?xml"}
        for index, signature in enumerate(self._signatures.values()):
            lines[f"read{index}"] = signature.line or (signature.root and f"<(?:{signature.root})")
        lines |= {f"unread{index}": row.signature.line for index, row in enumerate(UNREAD)}
        groups = "|".join(f"(?P<{group}>{line})" for group, line in lines.items() if line)
        return re.compile(rb"(?m)%b(?=[^\n])(?:%b)" % (_MARGIN, groups.encode()))

    def _xml_format(self, head: bytes, name: str) -> str:
        root = re.match(_ROOT, head)
        from_root = head[root.start(1) :] if root else b""
        if re.match(rb"(?i)<!DOCTYPE html", head) or (
            re.match(_ERROR_PAGE, from_root) and b"<testcase" not in head
        ):
            raise FailedDownload(name, "is a web page or a server's error; did a download fail?")
        # What is cut off before its root has a name gets the JUnit reader's message.
        if root is None or root.end() == len(head):
            return "junit"
        for format, signature in self._signatures.items():
            if signature.fits_root(from_root):
                return format
        for other in UNREAD:
            if other.signature.fits_root(from_root):
                raise other.problem(name)
        kind = InputError if b"<testcase" in head else UnrelatedFile
        raise kind(name, f"is not JUnit XML: its root is <{root[1][:80].decode()}>")

    def _json_format(self, stream: BinaryIO, head: bytes, name: str) -> str | None:
        root, document = self._first_value(stream, name)
        if format := self._format_of_value(root, name):
            return format
        if (
            b'"resultId"' in head
            or re.search(_RECORD_VERSION, head)
            or re.fullmatch(rb"\[\s*+\]\s*+", head)
        ):
            return RECORDS
        for other in UNREAD:
            if other.signature.fits_keys(root):
                raise other.problem(name)
        if not re.match(rb'\{\s*+(?:["}]|$)|\[\s*+(?:[\[{"]|$)', head):
            return None  # A banner such as "[INFO] Running tests".
        damage = document.damage
        # A program may log in JSON, or in something like it, before its report begins.
        if (
            damage
            and not isinstance(damage, CutOff)
            and (format := self.format_in_text(stream, name))
        ):
            return format
        if damage and not document.is_followed_by_lines:
            kind = HandWrittenJson if _is_hand_written(head, damage) else DamagedJson
            raise kind(name, damage.problem, damage.line)
        if not damage and _is_error_body(root):
            raise FailedDownload(name, "holds a server's error message; did a download fail?")
        raise UnrelatedFile(name, "is JSON, but neither records nor a report in a known format")

    def _first_value(self, stream: BinaryIO, name: str) -> tuple[Any, StreamedDocument]:
        """As much of the first JSON value as tells what it is, and the parser that read it.

        Of a large one, that is the start and the keys that some format is known by.
        """
        stream, start = json_content(stream, name)
        stream.seek(start)
        head = stream.read(PIECE_BYTES // 2)
        document = StreamedDocument(io.BytesIO(head), name, 0, lambda _: False)
        root = document.root
        if not stream.read(1):
            return root, document
        if (format := self._format_of_value(root, name)) and self._signatures[format].is_large:
            return root, document
        signatures = (*self._signatures.values(), *(row.signature for row in UNREAD))
        keys = {"schemaVersion", "version", "resultId"}.union(*map(Signature.key_names, signatures))
        document = SkimmedDocument(stream, name, start, keys)
        if isinstance(root, dict) and isinstance(document.root, dict):
            lists = {key: value for key, value in root.items() if isinstance(value, list)}
            root = root | document.root | lists
        return root, document

    def _format_of_value(self, root: Any, name: str) -> str | None:
        signatures = self._signatures.items()
        if isinstance(root, dict):
            schema = str(root.get("schemaVersion")).partition("/")[0]
            if schema in _JUDGEMENTS:
                raise UnrelatedFile(name, f"is {_JUDGEMENTS[schema]}: {_NO_OUTCOME}")
            for format, signature in signatures:
                if schema in signature.schemas:
                    return format
            if "resultId" in root:
                return None
            # Such a key could disguise a report as some other file, which a folder would pass over.
            for key in ("schemaVersion", "version", "results"):
                if isinstance(root.get(key), RepeatedKey):
                    raise InputError(name, f"{key} is written twice")
            for format, signature in signatures:
                if signature.accepts and signature.accepts(root):
                    return format
        fitting = (
            format
            for format, signature in signatures
            if (signature.is_array or isinstance(root, dict)) and signature.fits_keys(root)
        )
        return next(fitting, None)


_BUILT_IN = Recogniser(SIGNATURES)


def recognise(stream: BinaryIO, name: str) -> str:
    """The name of the format, or RECORDS. Raises InputError, saying what the file is instead.

    Plugins are looked up only for a file that no built-in format takes.
    """
    try:
        return _BUILT_IN.format(stream, name)
    except InputError:
        if not (added := added_signatures()):
            raise
        with plugin_faults(name, "a format plugin's signature failed"):
            return Recogniser({**SIGNATURES, **added}).format(stream, name)
    finally:
        stream.seek(0)


def format_in_text(stream: BinaryIO, name: str) -> str | None:
    """The format of the first report that starts on any line of a log."""
    return Recogniser({**SIGNATURES, **added_signatures()}).format_in_text(stream, name)


def _is_binary(head: bytes) -> bool:
    """Zero bytes alone are what a crash leaves in a text."""
    return b"\0" in head[:1024] and bool(re.search(rb"[\1-\6]", head[:1024]))


def _windows(stream: BinaryIO) -> Iterator[bytes]:
    """The text in pieces that overlap and end at line ends, with a line end before each line.

    Every pattern is ASCII, so without zero bytes and byte order marks UTF-16 shows it too.
    """
    stream.seek(0)
    before = b"\n"
    while block := stream.read(HEAD_BYTES) + stream.readline(HEAD_BYTES):
        text = before + block.removeprefix(codecs.BOM_UTF8).translate(_LINE_ENDS, b"\0\xfe\xff")
        yield text
        before = text[-_SEEN_AGAIN_BYTES:]


def _is_hand_written(head: bytes, damage: InputError) -> bool:
    if isinstance(damage, CutOff) or b"\0" in head:
        return False
    up_to_damage = b"\n".join(head.splitlines()[: damage.line])
    without_strings = re.sub(rb'"(?:[^"\\\n]++|\\.)*+"?', b"0", up_to_damage)
    return bool(re.search(_HAND_WRITTEN, without_strings))


def _is_error_body(root: Any) -> bool:
    """Whether a document states an error, and nothing that a server's answer would not."""
    if not isinstance(root, dict):
        return False
    stated = {re.sub("[-_]", "", key.lower()) for key, value in root.items() if value}
    is_error = bool(stated & _ERROR_KEYS) or {"title", "status"} <= stated
    return is_error and stated <= _ERROR_KEYS | _KEYS_BESIDE_AN_ERROR
