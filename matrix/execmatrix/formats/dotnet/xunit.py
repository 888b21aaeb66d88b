"""xUnit.net's XML, of versions 1 to 3."""

from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from execmatrix.contract.classification import CONTRADICTORY, INCOMPLETE, PASSED
from execmatrix.contract.records import Record
from execmatrix.formats.base import markers as m
from execmatrix.formats.base.source import Format, Source, locate
from execmatrix.formats.base.status_map import Status, StatusMap
from execmatrix.formats.base.totals import TOTALS, check_totals, count
from execmatrix.formats.base.xml_stream import child, child_text, plain_tag, xml_elements
from execmatrix.formats.dotnet.markers import FAILURES, portable_name

_EXCEPTIONS = {
    "Xunit.Sdk.TestTimeoutException": m.TIMED_OUT,
    "Xunit.Sdk.TimeoutException": m.TIMED_OUT,
    "Xunit.Sdk.TestClassException": m.SETUP_BROKE,
}

STATUS_MAP = StatusMap(
    Status("Pass", "pass", PASSED, {"with a failure": CONTRADICTORY}),
    Status("Fail", "fail", m.FAILED, _EXCEPTIONS | FAILURES.beside),
    *(Status(word, "skip", m.SKIPPED) for word in ("Skip", "NotRun")),
    Status("error", "pass", m.SETUP_BROKE, {"fatal": m.BROKE}),
    Status("an assembly without totals", "pass", INCOMPLETE),
    TOTALS,
)


def _read(source: Source) -> Iterator[Record]:
    words: Counter[str] = Counter()
    place = errors = 0
    tags, roots = ("test", "error", "failure"), ("assemblies", "assembly")
    for element, around in xml_elements(source, *tags, roots=roots, groups=("assembly",)):
        if not (words or errors):
            _name_tool(source, (*around, element))
        tag = plain_tag(element.tag)
        if tag == "test":
            place += 1
            words[element.get("result", "")] += 1
            yield _test(source, element, f"test {place}")
        elif tag == "assembly":
            yield from _totals(source, element, words, errors)
            words, errors = Counter(), 0
        else:  # In version 1 a class has a <failure> of its own.
            errors += 1
            kind = element.get("type")
            message = child_text(element, "failure", "message") or child_text(element, "message")
            name = portable_name(element.get("name") or "") or "xunit-net run"
            yield source.record(name, STATUS_MAP.meaning("error", kind), kind, message=message)


def _name_tool(source: Source, elements: tuple[Element, ...]) -> None:
    framework = next(filter(None, (element.get("test-framework") for element in elements)), "")
    name, _, version = framework.rpartition(" ")
    source.name_tool(*((name, version) if version[:1].isdigit() else (framework, None)))


def _test(source: Source, test: Element, locator: str) -> Record:
    get = test.get
    name, owner, word = get("name", ""), get("type"), get("result", "")
    if owner and not name.startswith(owner):
        name = f"{owner}.{name}"
    message, qualifiers = None, []
    if len(test) and (failure := child(test, "failure")) is not None:
        message = child_text(failure, "message")
        qualifiers = ["with a failure", failure.get("exception-type"), FAILURES.find(message)]
    elif word != "Pass":
        message = child_text(test, "reason") or child_text(test, "reason", "message")
    meaning, duration = STATUS_MAP.meaning(word, *qualifiers), m.milliseconds(get("time"))
    record = source.record(name, meaning, word or None, locator, duration, message)
    if file := get("source-file"):
        locate(record, file, count(get("source-line")))
    return record


def _totals(source: Source, assembly: Element, words: Counter[str], errors: int) -> list[Record]:
    get = assembly.get
    # Without a test to run, the runner writes an element with no attributes.
    if get("total") is None and get("name"):
        message = "the assembly was started, but has no totals"
        return [source.record(portable_name(get("name", "")), INCOMPLETE, message=message)]
    return check_totals(source, {
        "failed": (count(get("failed")), words["Fail"] + errors),
        "errors": (count(get("errors")), errors),
        "skipped": (count(get("skipped")), words["Skip"] + words["NotRun"]),
        "tests": (count(get("total")), words.total() + errors),
    })  # fmt: skip


FORMAT = Format("xunit-net", "xUnit.net XML", "test", _read, STATUS_MAP.words)
