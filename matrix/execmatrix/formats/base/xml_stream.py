"""The elements of a large XML file as they become complete, within the limits.

The tree is built in C and emptied after each block, which is twice as fast as parser callbacks.
"""

import os
import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Container, Generator, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import groupby, repeat
from operator import attrgetter
from typing import BinaryIO, TypeAlias, cast
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser
from xml.parsers import expat

from execmatrix.formats.base.content import HEAD_BYTES
from execmatrix.formats.base.source import Source
from execmatrix.formats.base.stray_text import check_banner
from execmatrix.support.errors import InputError
from execmatrix.support.limits import MAX_ENTRY_BYTES, MAX_NESTING, MIB

OPENED, CLOSED, COMMENT = "<", ">", "!"
FAILSAFE_SUMMARY = "failsafe-summary"
# OPENED or CLOSED with one suite, or a tag with a run of complete elements in the open suite.
# Outside all suites the only tag is FAILSAFE_SUMMARY.
Piece: TypeAlias = tuple[str, list[Element]]

_SUITES = ("testsuites", "testsuite")
# Up to where the XML begins, after any blank lines or banner.
_START = rb"\A(?:\xef\xbb\xbf)?\s*+(?=<[?!\w])|(?=<\?xml\s|<(?:%b))"
_SAYS_UTF16 = rb"(?i)<\?xml[^>]*encoding=.utf-16"
_BLOCK_BYTES = 64 * 1024
_MAX_TAGS_IN_ENTRY = 500_000
# XML cannot hold control characters, but tools copy them from a test's output all the same.
# A zero byte stays an error: it is what a crash leaves in place of lost data.
_CONTROLS = bytes(set(range(1, 32)) - set(b"\t\n\r"))
_REFERENCE = rb"&#(?:0*(?:[0-8]|1[124-9]|2\d|3[01])|x0*(?i:[0-8bcef]|1[0-9a-f]));"
_COLOUR = rb"(?:\x1b|&#27;|&#x1[bB];)\[[0-9;?]*+[A-Za-z]"
_COLOUR_BYTES = 64
_ENDS_EARLY = {
    expat.errors.codes[message]
    for message in (
        expat.errors.XML_ERROR_NO_ELEMENTS,
        expat.errors.XML_ERROR_UNCLOSED_TOKEN,
        expat.errors.XML_ERROR_PARTIAL_CHAR,
        expat.errors.XML_ERROR_UNCLOSED_CDATA_SECTION,
    )
}


@lru_cache(256)
def plain_tag(tag: object) -> str:
    """A tag without its namespace, in lower case."""
    return tag.rpartition("}")[2].lower() if isinstance(tag, str) else COMMENT


def child(element: Element, *path: str) -> Element | None:
    """The first element at the end of a path of plain tags."""
    for tag in path:
        for inner in element:
            if plain_tag(inner.tag) == tag:
                element = inner
                break
        else:
            return None
    return element


def child_text(element: Element, *path: str) -> str | None:
    found = child(element, *path)
    return found.text.strip() if found is not None and found.text else None


@dataclass
class _XmlDocument:
    """One of the XML documents in a stream. Nothing needs to be taken out of a clean one."""

    stream: BinaryIO
    start: int
    line: int
    encoding: str | None
    is_clean: bool


def pieces(source: Source) -> Iterator[Piece]:
    """Raises InputError after all that is complete, with the suites around the damage open."""
    with ExitStack() as files:
        document = _next_document(source, source.stream, 1, is_first=True)
        while (yield from _pieces_of(document, source)):
            # The parser knows no offsets in the file, since it is not given every byte.
            if not document.is_clean:
                _move_to_clean_copy(document, files)
            line = _skip_to_end(document)
            document = _next_document(source, document.stream, line, is_first=False)


def xml_elements(
    source: Source, *tags: str, roots: Container[str] = (), groups: Container[str] = ()
) -> Iterator[tuple[Element, tuple[Element, ...]]]:
    """Each outermost element with one of these plain tags, whole, and the elements around it.

    Of those around it only the tags and attributes are kept. An element whose tag is in `groups`
    comes that way too, after its content. Raises InputError after all that is complete, or if the
    root is none of `roots`. This is for a file of one document; `pieces` is for JUnit's suites.
    """
    builder, walk = TreeBuilder(), _TreeWalk(source)
    top = builder.start("document", {})
    found: list[tuple[Element, tuple[Element, ...]]] = []

    def take(parent: Element, around: tuple[Element, ...], complete: bool) -> None:
        if len(around) > MAX_NESTING:
            raise source.damaged(f"is nested deeper than the limit of {MAX_NESTING}")
        children = parent[:]
        last = children.pop() if children and not complete else None
        del parent[: len(children)]
        if children:
            walk.pending_bytes = walk.pending_tags = 0
        for spelled, run in groupby(children, attrgetter("tag")):
            if (tag := plain_tag(spelled)) in tags:
                found.extend(zip(run, repeat(around)))
                continue
            for whole in run:
                if len(whole):
                    take(whole, (*around, whole), True)
                if tag in groups:
                    found.append((whole, around))
        if last is not None and plain_tag(last.tag) not in tags:
            take(last, (*around, last), False)

    document = _next_document(source, source.stream, 1, is_first=True)
    try:
        for _ in _parse(document, source, builder, walk):
            if roots and len(top) and plain_tag(top[0].tag) not in roots:
                root = plain_tag(top[0].tag)[:80]
                top.clear()
                raise source.damaged(f"is not {source.format.title}: its root is <{root}>")
            take(top, (), False)
            yield from found
            found.clear()
        take(top, (), True)
    except InputError:
        builder.start("damage", {})  # As in `_pieces_of`.
        with suppress(InputError):
            take(top, (), False)
        yield from found
        raise
    yield from found


def _pieces_of(document: _XmlDocument, source: Source) -> Generator[Piece, None, bool]:
    """Returns whether something follows the document's end."""
    builder = TreeBuilder(insert_comments=True)
    top = builder.start("document", {})
    walk = _TreeWalk(source)
    try:
        for _ in _parse(document, source, builder, walk):
            yield from walk.take(top, 0, complete=False)
    except InputError as problem:
        # This lands in the innermost open element, and so shows that all before it is complete.
        mark = builder.start("damage", {})
        has_ended = top[-1] is mark and (walk.has_root or any(map(_is_element, top[:-1])))
        yield from walk.take(top, 0, complete=False)
        is_syntax = isinstance(problem.__cause__, ParseError)
        if has_ended and is_syntax and document.encoding != "utf-16":
            return True
        raise
    yield from walk.take(top, 0, complete=True)
    return False


def _is_element(node: Element) -> bool:
    return plain_tag(node.tag) != COMMENT


def _next_document(source: Source, stream: BinaryIO, line: int, is_first: bool) -> _XmlDocument:
    """The document that starts at the stream's position, or after a harmless banner there."""
    position, head = stream.tell(), stream.read(HEAD_BYTES)
    if is_first and (head.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) or _is_bare_utf16(head)):
        return _XmlDocument(stream, position, line, "utf-16", is_clean=True)
    start = re.search(_START % (source.format.signature.root or "(?!)").encode(), head)
    banner = head[: start.end()] if start else b""
    if not (start or is_first):
        line += head.count(b"\n", 0, len(head) - len(head.lstrip()))
        raise source.damaged("has text after the end of its XML document", line)
    check_banner(banner, source, line)
    # The bytes outrank the declaration, which editors and shells leave as it was.
    is_utf8 = BOM_UTF8 in banner or re.match(_SAYS_UTF16, head[len(banner) : len(banner) + 200])
    encoding = "utf-8" if is_utf8 else None
    line += banner.count(b"\n")
    return _XmlDocument(stream, position + len(banner), line, encoding, is_clean=not is_first)


def _is_bare_utf16(head: bytes) -> bool:
    return head[:2].count(0) == 1


def _move_to_clean_copy(document: _XmlDocument, files: ExitStack) -> None:
    from tempfile import SpooledTemporaryFile  # Slow to import.

    stream, copy = document.stream, files.enter_context(SpooledTemporaryFile(MIB))  # noqa: SIM115
    stream.seek(document.start)
    for block in iter(partial(stream.read, _BLOCK_BYTES), b""):
        copy.write(_without_controls(block, stream))
    document.stream, document.start = cast(BinaryIO, copy), 0


def _skip_to_end(document: _XmlDocument) -> int:
    """Puts the stream just after the document's last tag, and gives that tag's line."""
    stream, parser = document.stream, expat.ParserCreate(document.encoding)
    stream.seek(document.start)
    with suppress(expat.ExpatError):
        while block := stream.read(max(_BLOCK_BYTES, (stream.tell() - document.start) // 4)):
            parser.Parse(block)
        parser.Parse(b"", True)
    # The parser may have stopped in the middle of what follows.
    stop = document.start + max(parser.ErrorByteIndex, 1)
    start = stream.seek(max(document.start, stop - _BLOCK_BYTES))
    taken, bracket, beyond = stream.read(stop - start).rpartition(b">")
    stream.seek(start + len(taken + bracket))
    return document.line + parser.ErrorLineNumber - 1 - beyond.count(b"\n")


class _TreeWalk:
    """A walk over the growing tree, and how much has been parsed since it last took an entry."""

    def __init__(self, source: Source) -> None:
        self.pending_bytes = self.pending_tags = 0
        self.has_root = False
        self._source = source
        self._open: list[Element] = []

    def take(self, parent: Element, depth: int, complete: bool) -> Iterator[Piece]:
        children = parent[:]
        last = children.pop() if children and not complete else None
        del parent[: len(children)]
        for spelled, run in groupby(children, attrgetter("tag")):
            self.pending_bytes = self.pending_tags = 0
            tag = plain_tag(spelled)
            self.has_root |= tag != COMMENT
            if tag in _SUITES:
                for suite in run:
                    yield from self._suite(suite, depth, complete=True)
            elif depth or tag == FAILSAFE_SUMMARY:
                yield tag, list(run)
            elif tag != COMMENT and not _is_doctest_time(next(run)):
                raise self._source.damaged(f"is not JUnit XML: its root is <{tag[:80]}>")
        if last is not None and plain_tag(last.tag) in _SUITES:
            yield from self._suite(last, depth, complete=False)

    def _suite(self, suite: Element, depth: int, complete: bool) -> Iterator[Piece]:
        if depth == len(self._open):
            if depth == MAX_NESTING:
                raise self._source.damaged(f"is nested deeper than the limit of {MAX_NESTING}")
            self._open.append(suite)
            yield OPENED, [suite]
        yield from self.take(suite, depth + 1, complete)
        if complete:
            yield CLOSED, [self._open.pop()]


def _is_doctest_time(root: Element) -> bool:
    """`cargo test` prints this as a document of its own, after the report of its doctests."""
    return root.tag == "report" and "compilation_time" in root.attrib and not len(root)


def _parse(
    document: _XmlDocument, source: Source, builder: TreeBuilder, walk: _TreeWalk
) -> Iterator[None]:
    """Feeds the builder, pausing after each block."""
    stream = document.stream
    stream.seek(document.start)
    parser = XMLParser(target=builder, encoding=document.encoding)
    prolog = _Prolog(source, document.encoding)
    try:
        # Larger blocks within a large entry keep the parser from scanning it again and again.
        while block := stream.read(max(_BLOCK_BYTES, walk.pending_bytes // 4)):
            if not document.is_clean:
                block = _without_controls(block, stream)
            prolog.check(block)
            walk.pending_bytes += len(block)
            walk.pending_tags += block.count(b"<") if walk.pending_bytes > MIB else 0
            if walk.pending_bytes > MAX_ENTRY_BYTES or walk.pending_tags > _MAX_TAGS_IN_ENTRY:
                limit = f"{MAX_ENTRY_BYTES // MIB} MiB or {_MAX_TAGS_IN_ENTRY:,} tags"
                raise source.damaged(f"has an entry past the limit of {limit}")
            parser.feed(block)
            yield None
        parser.close()
    except ParseError as error:
        line = document.line + error.position[0] - 1
        if error.code in _ENDS_EARLY:
            raise source.cut_off("is cut off: the XML ends before its last tag", line) from error
        problem = f"is not well-formed XML: {expat.ErrorString(error.code)}"
        raise source.damaged(problem, line) from error
    except (LookupError, ValueError) as error:
        raise source.damaged(f"declares an encoding that cannot be read: {error}", 1) from None


def _without_controls(block: bytes, stream: BinaryIO) -> bytes:
    # What may be the start of a colour code is left for the next block.
    if len(block) >= _BLOCK_BYTES and (
        start := re.search(rb"[\x1b&][^\x1b&]*+\Z", block[-_COLOUR_BYTES:])
    ):
        left = _COLOUR_BYTES - start.start()
        block = block[:-left]
        stream.seek(-left, os.SEEK_CUR)
    has_references = b"&#" in block and re.search(_REFERENCE, block)
    if has_references or b"\x1b" in block:
        block = re.sub(_REFERENCE, b"", re.sub(_COLOUR, b"", block))
    return block.translate(None, _CONTROLS)


class _Prolog:
    """A guard that refuses entity definitions before the real parser can expand them."""

    def __init__(self, source: Source, encoding: str | None) -> None:
        self._source = source
        self._parser = expat.ParserCreate(encoding)
        self._parser.StartDoctypeDeclHandler = self._doctype
        self._parser.StartElementHandler = self._root
        self._over = False

    def check(self, block: bytes) -> None:
        if not self._over:
            # The real parser will meet the same error, and report it.
            with suppress(expat.ExpatError, StopIteration):
                self._parser.Parse(block)

    def _doctype(self, name: str, system: str | None, public: str | None, subset: bool) -> None:
        if subset:
            problem = "has a DOCTYPE with definitions, such as entities, which are not read"
            raise self._source.damaged(problem, self._parser.CurrentLineNumber)

    def _root(self, tag: str, attributes: object) -> None:
        self._over = True
        raise StopIteration
