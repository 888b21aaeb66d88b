"""Telling what a file is from its content."""

import codecs
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import BinaryIO

from execmatrix.formats.base.markers import COLOUR
from execmatrix.formats.base.source import CutOff, EmptyInput
from execmatrix.formats.inputs import unread
from execmatrix.formats.inputs.rewindable import Rewindable
from execmatrix.support.errors import InputError

# Not a format of reports: the contract's own files.
RECORDS = "records"
HEAD_BYTES = 256 * 1024

# Each kind of archive, where its mark stands, and the mark.
_ARCHIVES = (
    ("gzip", 0, b"\x1f\x8b\x08"),
    ("zip", 0, (b"PK\3\4", b"PK\5\6", b"PK\7\x08")),
    ("xz", 0, b"\xfd7zXZ\0"),
    ("bzip2", 4, (b"1AY&SY", b"\x17rE8P\x90")),
    ("tar", 257, (b"ustar\0", b"ustar  \0")),
    ("zstd", 0, b"\x28\xb5\x2f\xfd"),
    ("7z", 0, b"7z\xbc\xaf\x27\x1c"),
    ("RAR", 0, b"Rar!\x1a\x07"),
    ("LZ4", 0, b"\x04\x22\x4d\x18"),
    ("lzip", 0, b"LZIP\1"),
    ("compress", 0, b"\x1f\x9d\x90"),
)
_UTF16 = rb"\xff\xfe|\xfe\xff|(?:[\t-~]\0){2}|(?:\0[\t-~]){2}"
_RECORD_VERSION = rb'"schemaVersion"\s*+:\s*+"(?:execution-result|invocation-error|migration-un)'
_PROLOG = rb"(?is)(?:\s++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*+(?:\[.*?\]\s*+)?>)*+"
_ROOT = _PROLOG + rb"<(?:[\w.-]++:)?([\w.-]++)"
# What follows the prolog in a DTD, or in prose that opens with a comment.
_NO_ROOT = _PROLOG + rb"(?:[^<\0]|<!(?:ELEMENT|ENTITY|ATTLIST))"
_GO_ACTIONS = rb"start|run|pause|cont|pass|bench|fail|output|skip|build-output|build-fail"
# Colours, indentation, and the kernel's time stamp.
_MARGIN = rb"\n(?:%b|[ \t]|\[ *+\d++\.\d++\](?:\[ *+[TC]\d++\])?)*+" % COLOUR.encode()
_SIGN = (
    rb"(?m)%b(?=[^\n])(?:(?P<xml><\?xml|<testsuite|<failsafe-summary)"
    rb'|(?P<go>\{[^\n]*?"Action"\s*+:\s*+"(?:%b)")'
    rb"|(?P<tap>(?i:K?TAP version \d|1\.\.\d++[ \t]*+(?:#|$|\x1b)|bail out!)"
    rb"|ok(?:%b)*+(?: \d++(?![.\w])| - )|not ok(?: |$|\x1b))"
    rb"|(?P<unread>%b))"
) % (
    _MARGIN,
    _GO_ACTIONS,
    COLOUR.encode(),
    "|".join(row.sign for row in unread.LINES).encode(),
)
_NPM_BANNERS = (b"> ", b"$ ", b"yarn run ")
_LINE_ENDS = bytes.maketrans(b"\r", b"\n")
_SEEN_AGAIN_BYTES = 4096


class UnrelatedFile(InputError):
    """A file that shows no sign of being a report, whole or damaged."""


class UnknownFormat(InputError):
    """A file in no format that we can tell, which may still be what is left of a report."""


class DamagedJson(InputError):
    """JSON that breaks off before it shows what it is."""


class FailedDownload(InputError):
    """A web page or a server's error, as it is saved in place of the file that was asked for."""


def archive_kind(stream: BinaryIO) -> str | None:
    stream.seek(0)
    head = stream.read(512)
    stream.seek(0)
    return next((kind for kind, at, mark in _ARCHIVES if head.startswith(mark, at)), None)


def as_utf8(stream: BinaryIO, name: str) -> BinaryIO:
    """The stream at its start, converted if it is UTF-16, which PowerShell's `>` writes."""
    stream.seek(0)
    head = stream.read(4)
    stream.seek(0)
    if not re.match(_UTF16, head):
        return stream
    blocks = iter(partial(stream.read, HEAD_BYTES), b"")
    text = codecs.iterdecode(blocks, json.detect_encoding(head), "replace")
    return Rewindable(map(str.encode, text), name, strict=True).buffered()


def head_of(stream: BinaryIO, name: str) -> bytes:
    """The start of the content. Raises EmptyInput if there is none."""
    stream.seek(0)
    head = stream.read(HEAD_BYTES).removeprefix(codecs.BOM_UTF8).lstrip()
    while not head and (more := stream.read(HEAD_BYTES)):
        head = more.lstrip()
    stream.seek(0)
    if not head:
        raise EmptyInput(name, "is empty: the tool wrote nothing, or was stopped before it could")
    return head


def recognise(stream: BinaryIO, name: str) -> str:
    """The name of the format, or RECORDS. Raises InputError, saying what the file is instead."""
    try:
        return _format(stream, name)
    finally:
        stream.seek(0)


def _format(stream: BinaryIO, name: str) -> str:
    head = head_of(as_utf8(stream, name), name)
    if re.match(rb"[\[\s]*+\{\s*+" + _RECORD_VERSION, head):
        return RECORDS
    if re.match(rb"<(?:[?!\w]|$)", head) and not re.match(_NO_ROOT, head):
        try:
            return _xml_format(head, name)
        except UnrelatedFile:
            # A log may start with something like "<stdin>:1: warning".
            if not head.startswith(b"<?xml") and (format := format_in_text(stream, name)):
                return format
            raise
    if head.startswith((b"{", b"[", *_NPM_BANNERS)) and (
        format := _json_format(stream, head, name)
    ):
        return format
    if not _is_binary(head) and (format := format_in_text(stream, name)):
        return format
    hint = "for the output of z3, cvc5 or SPIN, use `adapt --format`"
    raise UnknownFormat(name, f"is neither records nor a report in a known format; {hint}")


def _is_binary(head: bytes) -> bool:
    """Zero bytes alone are what a crash leaves in a text."""
    return b"\0" in head[:1024] and bool(re.search(rb"[\1-\6]", head[:1024]))


def format_in_text(stream: BinaryIO, name: str) -> str | None:
    """The format of the first report that starts on any line, however much log comes before."""
    for text in _windows(stream):
        for sign in re.finditer(_SIGN, text):
            if sign["unread"]:
                rows = (row for row in unread.LINES if re.match(row.sign.encode(), sign["unread"]))
                raise next(rows).problem(name)
            if not sign["xml"]:
                return "go-test" if sign["go"] else "tap"
            quoted = text[sign.start("xml") : sign.start("xml") + _SEEN_AGAIN_BYTES]
            if not re.match(_NO_ROOT, quoted):
                with suppress(UnrelatedFile, FailedDownload):  # A log may quote any XML.
                    return _xml_format(quoted, name)
        if re.search(_RECORD_VERSION, text):
            return RECORDS
    return None


def _windows(stream: BinaryIO) -> Iterator[bytes]:
    """The text in pieces that overlap and end at line ends, with a line end before each line.

    Every sign is ASCII, so without zero bytes and byte order marks UTF-16 shows it too.
    """
    stream.seek(0)
    before = b"\n"
    while block := stream.read(HEAD_BYTES) + stream.readline(HEAD_BYTES):
        text = before + block.removeprefix(codecs.BOM_UTF8).translate(_LINE_ENDS, b"\0\xfe\xff")
        yield text
        before = text[-_SEEN_AGAIN_BYTES:]


def _xml_format(head: bytes, name: str) -> str:
    root = re.match(_ROOT, head)
    if re.match(rb"(?i)<!DOCTYPE html", head) or (
        root and unread.is_error_page(head[root.start(1) :]) and b"<testcase" not in head
    ):
        raise FailedDownload(name, "is a web page or a server's error; did a download fail?")
    # What is cut off before its root has a name gets the JUnit reader's message.
    if root is None or root.end() == len(head):
        return "junit"
    if root[1].lower().startswith((b"testsuite", b"failsafe-summary")):
        return "junit"
    if other := unread.xml_format(head[root.start(1) :]):
        raise other.problem(name)
    kind = InputError if b"<testcase" in head else UnrelatedFile
    raise kind(name, f"is not JUnit XML: its root is <{root[1][:80].decode()}>")


def _json_format(stream: BinaryIO, head: bytes, name: str) -> str | None:
    if re.match(rb'\{(?:"Time":"[^"]*+",)?[^\n]{0,190}?"Action"\s*+:\s*+"', head):
        return "go-test"
    from execmatrix.formats.inputs.json_document import Document

    document = Document(stream, name)
    if format := document.format():
        return format
    if (
        b'"resultId"' in head
        or re.search(_RECORD_VERSION, head)
        or re.fullmatch(rb"\[\s*+\]\s*+", head)
    ):
        return RECORDS
    if other := unread.json_format(document.root):
        raise other.problem(name)
    if not re.match(rb'\{\s*+(?:["}]|$)|\[\s*+(?:[\[{"]|$)', head):
        return None  # A banner such as "[INFO] Running tests".
    damage = document.damage
    # A program may log in JSON, or in something like it, before its report begins.
    if damage and not isinstance(damage, CutOff) and (format := format_in_text(stream, name)):
        return format
    if damage and not document.is_followed_by_lines:
        raise DamagedJson(name, damage.problem, damage.line)
    if not damage and unread.is_error_body(document.root):
        raise FailedDownload(name, "holds a server's error message; did a download fail?")
    raise UnrelatedFile(name, "is JSON, but neither records nor a report in a known format")
