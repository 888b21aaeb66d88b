"""Reading back a <testcase> that our own export wrote."""

from xml.etree.ElementTree import Element

from execmatrix.contract.records import Record
from execmatrix.formats.carry import CARRIER, carried_record
from execmatrix.formats.junit.verdicts import SILENT, STATUS_ATTRIBUTES, status_words
from execmatrix.formats.junit.writer import Case, case_of
from execmatrix.formats.junit.xml_stream import plain_tag
from execmatrix.formats.signs import milliseconds
from execmatrix.formats.source import Source


def carried_case(case: Element, source: Source, locator: str) -> tuple[Record, Case] | None:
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
    seen = Case(case.get("classname", ""), case.get("name", ""), case.get("time"), verdicts)

    def exported(record: Record) -> Case:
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


def _duration(case: Case) -> float:
    return milliseconds(case.time) or 0
