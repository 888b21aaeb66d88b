"""Reading back a <testcase> that our own export wrote."""

from xml.etree.ElementTree import Element

from execmatrix.contract.records import Record
from execmatrix.formats.carry import carried_record
from execmatrix.formats.junit.verdicts import SILENT
from execmatrix.formats.junit.writer import Case, case_of
from execmatrix.formats.junit.xml_stream import plain_tag
from execmatrix.formats.signs import milliseconds
from execmatrix.formats.source import Source


def record_in(case: Element, packed: str, source: Source, locator: str) -> Record:
    verdicts = [
        (tag, child.get("type", ""), child.get("message", ""))
        for child in case
        if (tag := plain_tag(child.tag)) not in SILENT
    ]
    verdicts += [(key, word, "") for key, word in case.items() if key in ("status", "result")]
    name = case.get("name", "")
    seen = Case(case.get("classname", ""), name, case.get("time"), verdicts)
    return carried_record(
        source, packed, _comparable(seen), lambda r: _comparable(case_of(r)), name, locator
    )


def _comparable(case: Case) -> object:
    """A tool that merges reports may respell the time, or write 0 where there was none."""
    return case.classname, case.name, milliseconds(case.time) or 0, case.verdicts
