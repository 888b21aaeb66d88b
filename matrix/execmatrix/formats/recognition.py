"""Telling what a file is from its content."""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from typing import BinaryIO

import msgspec

from execmatrix.formats.signs import COLOUR
from execmatrix.formats.source import EmptyInput
from execmatrix.support.errors import InputError

# Not a format of reports: the contract's own files.
RECORDS = "records"
HEAD_BYTES = 256 * 1024

_RECORD_VERSION = rb'"schemaVersion"\s*+:\s*+"(?:execution-result|invocation-error|migration-un)'
_ROOT = (
    rb"(?:\s++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*+(?:\[.*?\]\s*+)?>)*+<(?:[\w.-]++:)?([\w.-]++)"
)
_GO_EVENT = rb'\{(?:"Time":|[^\n]*?"Action"\s*+:\s*+")'
_FIRST_SIGN = (
    rb"(?m)^(?:%b|[ \t])*+(?:(?P<xml><\?xml|<testsuite)|(?P<go>%b)"
    rb"|(?i:TAP version \d|1\.\.\d++[ \t]*+(?:#|$|\x1b)|bail out!)"
    rb"|(?:not )?ok(?:%b)*+(?: \d++(?![.\w])| - |$)|not ok )"
) % (COLOUR.encode(), _GO_EVENT, COLOUR.encode())
_NPM_BANNERS = (b"> ", b"$ ", b"yarn run ")
# Test reports that we cannot read. Passing over one of them could hide a failure.
_OTHER_REPORTS = {
    b"TestRun": "TRX",
    b"test-run": "NUnit",
    b"test-results": "NUnit",
    b"assemblies": "xUnit.net",
}


class Unrelated(InputError):
    """A file that shows no sign of being a report, whole or damaged."""


class Unknown(InputError):
    """A file in no format that we can tell, which may still be what is left of a report."""


def head_of(stream: BinaryIO, name: str) -> bytes:
    """The start of the content. Raises EmptyInput if there is none."""
    stream.seek(0)
    head = stream.read(HEAD_BYTES).removeprefix(BOM_UTF8).lstrip()
    while not head and (more := stream.read(HEAD_BYTES)):
        head = more.lstrip()
    stream.seek(0)
    if not head:
        raise EmptyInput(name, "is empty: the tool wrote nothing, or was stopped before it could")
    return head


def recognise(stream: BinaryIO, name: str) -> str:
    """The name of the format, or RECORDS. Raises InputError, saying what the file is instead."""
    head = head_of(stream, name)
    if re.match(rb"[\[\s]*+\{\s*+" + _RECORD_VERSION, head):
        return RECORDS
    if head.startswith((BOM_UTF16_LE, BOM_UTF16_BE, b"<\0", b"\0<")):
        # XML is the one format that may be UTF-16; its markup is ASCII.
        head = head.replace(b"\0", b"").lstrip(BOM_UTF16_LE).lstrip()
        if not head.startswith((b"<", b"{")):
            raise Unknown(name, "is UTF-16 text; save it as UTF-8")
    if re.match(rb"<(?:[?!\w]|$)", head):
        return _xml_format(head, name)
    if head.startswith((b"{", b"[", *_NPM_BANNERS)) and (
        format := _json_format(stream, head, name)
    ):
        return format
    sign = re.search(_FIRST_SIGN, head.replace(b"\r", b"\n"))
    if sign is None and re.search(_RECORD_VERSION, head):
        return RECORDS
    if sign is None:
        hint = "for the output of z3, cvc5 or SPIN, use `adapt --format`"
        raise Unknown(name, f"is neither records nor a report in a known format; {hint}")
    if sign["xml"]:
        return _xml_format(head[sign.start("xml") :], name)
    return "go-test" if sign["go"] else "tap"


def _xml_format(head: bytes, name: str) -> str:
    root = re.match(_ROOT, head, re.DOTALL | re.IGNORECASE)
    # What is cut off before its root has a name gets the JUnit reader's message.
    if root is None or root.end() == len(head) or root[1].lower().startswith(b"testsuite"):
        return "junit"
    if other := _OTHER_REPORTS.get(root[1]):
        raise InputError(name, f"is a {other} report; have the tool write JUnit XML instead")
    kind = InputError if b"<testcase" in head else Unrelated
    raise kind(name, f"is not JUnit XML: its root is <{root[1][:80].decode()}>")


def _json_format(stream: BinaryIO, head: bytes, name: str) -> str | None:
    if re.match(_GO_EVENT, head) and b'"Action"' in head.partition(b"\n")[0][:200]:
        return "go-test"
    from execmatrix.formats.json_document import recognise_json

    format = recognise_json(stream, name)
    stream.seek(0)
    if format:
        return format
    if (
        b'"resultId"' in head
        or re.search(_RECORD_VERSION, head)
        or re.fullmatch(rb"\[\s*+\]\s*+", head)
    ):
        return RECORDS
    if not re.match(rb'\{\s*+(?:["}]|$)|\[\s*+(?:[\[{"]|$)', head):
        return None  # A banner such as "[INFO] Running tests".
    first_line, _, rest = head.partition(b"\n")
    first_line = first_line.rstrip()
    if first_line.endswith(b"}") and re.search(_FIRST_SIGN, rest):
        return None  # A program logs in JSON before its report begins.
    try:
        whole = first_line if first_line.endswith(b"}") else stream.read().removeprefix(BOM_UTF8)
        msgspec.json.decode(whole, type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(name, f"is damaged or cut-off JSON: {error}") from None
    raise Unrelated(name, "is JSON, but neither records nor a report in a known format")
