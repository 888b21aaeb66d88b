"""Records as JUnit XML, and back."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import BinaryIO
from xml.etree.ElementTree import Element

from msgspec import Struct

from execmatrix.contract.records import Record
from execmatrix.formats.base.carry import (
    CARRIER,
    appearance,
    caption,
    carried_record,
    pack,
    spooled,
)
from execmatrix.formats.base.markers import milliseconds
from execmatrix.formats.base.source import Source, Writer
from execmatrix.formats.base.xml_stream import plain_tag
from execmatrix.formats.junit.statuses import SILENT, STATUS_ATTRIBUTES, status_words

LOSSES = (
    "timeout, tool-error, invocation-error, unresolved and a pass that is not real all show as "
    "<error>; unsupported and expected failures show as <skipped>",
    "whether a check is required, and all facts but its duration, are only in the carried record",
)

_ELEMENTS = {
    "failed": "failure",
    "broken": "error",
    "skipped": "skipped",
    "expected-failure": "skipped",
}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_REFERENCES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"} | {
    space: f"&#{ord(space)};" for space in "\t\n\r"
}


class ExportedCase(Struct, gc=False):
    """A <testcase> as its ordinary readers see it; `verdicts` holds element, type and message."""

    classname: str
    name: str
    time: str | None
    verdicts: list[tuple[str, str, str]]


def case_of(record: Record) -> ExportedCase:
    element = _ELEMENTS.get(appearance(record))
    return ExportedCase(
        record.subject.kind,
        _xml_text(record.subject.id),
        None if record.duration_ms is None else f"{record.duration_ms / 1000:.6f}",
        [(element, f"{CARRIER}.{record.outcome}", _xml_text(caption(record)))] if element else [],
    )


def write(records: Iterable[Record], stream: BinaryIO) -> None:
    counts: Counter[str] = Counter()

    def entry(record: Record) -> str:
        case = case_of(record)
        counts["tests"] += 1
        time = f' time="{case.time}"' if case.time else ""
        verdict = ""
        for element, kind, message in case.verdicts:
            counts[element] += 1
            # Some CI services show only the attribute, and others only the content.
            text = _escaped(message)
            end = "/>" if element == "skipped" else f">{text}</{element}>"
            verdict = f'<{element} type="{kind}" message="{text}"{end}'
        # JSON is full of double quotes, so single ones keep it short and readable.
        packed = _escaped(pack(record), "&<>").replace("'", "&apos;")
        return (
            f'<testcase classname="{case.classname}" name="{_escaped(case.name)}"{time}>'
            f"<properties><property name=\"{CARRIER}\" value='{packed}'/></properties>"
            f"{verdict}</testcase>\n"
        )

    def head() -> str:
        counters = (
            f'name="{CARRIER}" tests="{counts["tests"]}" failures="{counts["failure"]}" '
            f'errors="{counts["error"]}" skipped="{counts["skipped"]}"'
        )
        declaration = '<?xml version="1.0" encoding="UTF-8"?>'
        return f"{declaration}\n<testsuites {counters}>\n<testsuite {counters}>\n"

    spooled(head, map(entry, records), stream)
    stream.write(b"</testsuite>\n</testsuites>\n")


def _xml_text(text: str) -> str:
    return text if text.isprintable() else _NOT_IN_XML.sub(lambda m: ascii(m[0])[1:-1], text)


def _escaped(text: str, characters: Iterable[str] = _REFERENCES) -> str:
    for character in characters:
        if character in text:
            text = text.replace(character, _REFERENCES[character])
    return text


def carried_case(case: Element, source: Source, locator: str) -> tuple[Record, ExportedCase] | None:
    """The record for an entry that carries one, and the entry as ordinary readers see it."""
    packed, verdicts = None, []
    for child in case:
        if (tag := plain_tag(child.tag)) == "properties":
            for each in child:
                if each.get("name") == CARRIER:
                    packed = each.get("value", "")
        elif tag not in SILENT:
            verdicts.append((tag, child.get("type", ""), _message(child)))
    if packed is None:
        return None
    if not STATUS_ATTRIBUTES.isdisjoint(case.attrib):
        verdicts += [(attribute, word, "") for attribute, word in status_words(case)]
    seen = ExportedCase(case.get("classname", ""), case.get("name", ""), case.get("time"), verdicts)

    def exported(record: Record) -> ExportedCase:
        """A tool that merges reports may respell the time, or write 0 where there was none."""
        own = case_of(record)
        if own.time != seen.time and _duration(own) == _duration(seen):
            own.time = seen.time
        return own

    return carried_record(source, packed, seen, exported, seen.name, locator), seen


def _message(verdict: Element) -> str:
    """The content may repeat the attribute, however it is indented, but may not say more."""
    message, text = verdict.get("message", ""), verdict.text or ""
    return message if text == message or text.split() in ([], message.split()) else message + text


def _duration(case: ExportedCase) -> float:
    return milliseconds(case.time) or 0


WRITER = Writer(write, LOSSES)
