"""TestNG's own XML, `testng-results.xml`."""

from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from execmatrix.contract.classification import PASSED
from execmatrix.contract.records import Record
from execmatrix.formats.base import markers as m
from execmatrix.formats.base.pending import PendingEntries, PendingEntry, attempt
from execmatrix.formats.base.source import MAX_RAW_MESSAGE_LENGTH, Format, Source
from execmatrix.formats.base.status_map import Status, StatusMap
from execmatrix.formats.base.totals import TOTALS, check_totals, count
from execmatrix.formats.base.xml_stream import child, child_text, xml_elements
from execmatrix.support.errors import InputError

_ROOT = ("testng-results",)
_TIMEOUT = "org.testng.internal.thread.ThreadTimeoutException"
_RETRIED, _CONFIG = "retried", "is-config"
_AFTER_TROUBLE = "with another exception than SkipException, and not run again"

STATUS_MAP = StatusMap(
    Status("PASS", "pass", PASSED),
    Status("FAIL", "fail", m.FAILED, {_TIMEOUT: m.TIMED_OUT, _CONFIG: m.SETUP_BROKE}),
    Status("SKIP", "skip", m.SKIPPED, {_RETRIED: m.FAILED, _AFTER_TROUBLE: m.NOT_RUN}),
    Status("SUCCESS_PERCENTAGE_FAILURE", "pass", m.EXPECTED_FAILURE),
    TOTALS,
)


class _TestNgReader:
    """An attempt that was retried is a SKIP with its exception, which only TestNG 7 marks.

    Entries wait, since the attempts of one test may be listed in any order. Meanwhile an entry's
    locator holds the digest of its parameters.
    """

    def __init__(self, source: Source) -> None:
        self._source = source
        self._words: Counter[str] = Counter()
        self._pending = PendingEntries()
        self._skipped_with_cause: Counter[int] = Counter()

    def read(self) -> Iterator[Record]:
        root = Element("")
        try:
            for element, around in xml_elements(
                self._source, "test-method", roots=_ROOT, groups=_ROOT
            ):
                if around:
                    self._add(element, around[-1].get("name", "")[: m.MAX_GROUP_NAME])
                else:
                    root = element
        except InputError:
            yield from self._records()
            raise
        yield from self._records()
        words, get = self._words, root.get
        yield from check_totals(self._source, {
            "failed": (count(get("failed")), words["FAIL"]),
            "skipped": (count(get("skipped"), get("retried")), words["SKIP"]),
            # `total` also counts the methods that are `ignored`, which have no entry.
            "tests": (count(*map(get, ("passed", "failed", "skipped", "retried"))), words.total()),
        })  # fmt: skip

    def _add(self, method: Element, owner: str) -> None:
        get = method.get
        word, is_config = get("status", ""), get(_CONFIG) == "true"
        if not is_config:
            self._words[word] += 1
        elif word in ("PASS", "SKIP"):
            return
        name = f"{owner}::{get('name', '')}" if owner else get("name", "")
        duration = count(get("duration-ms"))
        entry = PendingEntry(name, PASSED, word, "", None if duration is None else float(duration))
        if (params := child(method, "params")) is not None:
            entry.locator = str(hash("".join(params.itertext())))
        if word != "PASS":
            kind = ""
            if (exception := child(method, "exception")) is not None:
                kind = exception.get("class", "")
                entry.message = (child_text(exception, "message") or kind)[:MAX_RAW_MESSAGE_LENGTH]
            entry.meaning = STATUS_MAP.meaning(word, kind, _CONFIG if is_config else None)
            is_marked = get(_RETRIED) == "true"
            if word == "SKIP" and (is_marked or (kind and "Skip" not in kind)):
                self._skipped_with_cause[_key(entry)] += 1
                is_timeout = kind == _TIMEOUT
                entry.meaning = m.TIMED_OUT if is_timeout else m.FAILED if is_marked else m.NOT_RUN
        self._pending.add([entry])

    def _records(self) -> Iterator[Record]:
        earlier = self._skipped_with_cause
        run_again = earlier and {
            key for e in self._pending if e.word != "SKIP" and (key := _key(e)) in earlier
        }
        seen: Counter[int] = Counter()
        record = self._source.record
        for place, entry in enumerate(self._pending, 1):
            meaning, facts = entry.meaning, {}
            if run_again and (key := _key(entry)) in run_again:
                if entry.word == "SKIP":
                    seen[key] += 1
                    meaning = m.FAILED if meaning is m.NOT_RUN else meaning
                facts = attempt(seen[key] if entry.word == "SKIP" else earlier[key] + 1)
            word, locator = entry.word or None, f"test-method {place}"
            yield record(
                entry.name, meaning, word, locator, entry.duration_ms, entry.message, **facts
            )


def _key(entry: PendingEntry) -> int:
    return hash((entry.name, entry.locator))


FORMAT = Format(
    "testng", "TestNG XML", "test", lambda source: _TestNgReader(source).read(), STATUS_MAP.words
)
