"""Real tools' reports against their labels, as written, respelled and cut off."""

import re

import pytest

from execmatrix.consumers.gate.evaluate import gate
from execmatrix.formats.adapt import RUN_WORDS
from execmatrix.formats.registry import load_format
from report_helpers import RECORDED, read, recorded, valid


def of_format(*formats):
    return [n for n, case in RECORDED.items() if case["format"] in formats and recorded(n)[0]]


TEXT_REPORTS = of_format("junit", "tap", "go-test-json", "tool-output")


@pytest.mark.parametrize("name", RECORDED)
def test_outcomes_and_verdict_fit_the_label(name):
    case, (data, options) = RECORDED[name], recorded(name)
    records = valid(read(data, **options))
    for check in case["checks"]:
        got = {r.outcome for r in records if (check["name"] or "") in r.subject.id}
        got = got or {r.outcome for r in records} & {"unresolved"}
        assert got & set(check["accept"]), check
        is_whole_output = options["format"] and len(case["checks"]) == 1
        if "entries" not in check and (check["name"] or is_whole_output):
            assert "pass" not in got - set(check["accept"]), check
    required = [check["accept"] for check in case["checks"] if not check.get("optional")]
    if case.get("synthetic") or any("pass" not in accept for accept in required):
        assert not gate(records).satisfied
    elif case["allPassed"]:
        assert gate(records).satisfied or any(accept != ["pass"] for accept in required)
    elif case["exitCode"]:
        assert not gate(read(data, **options, exit_code=case["exitCode"])).satisfied


@pytest.mark.parametrize("name", TEXT_REPORTS)
def test_each_meaning_is_in_the_published_table(name):
    data, options = recorded(name)
    for record in read(data, **options):
        format = record.origin.format
        words = (*RUN_WORDS, *(() if format == "unknown" else load_format(format).words))
        rows = {(w.meaning.reason, w.meaning.stage, w.meaning.candidates) for w in words}
        assert (record.reason.code, record.stage, getattr(record, "candidates", ())) in rows


def essence(records):
    return [(r.subject.id, r.reason.code, r.duration_ms, r.configuration) for r in records]


def respellings(text, format):
    yield "byte order mark", text.encode("utf-8-sig")
    yield "CRLF", text.replace("\n", "\r\n")
    yield "blank lines", f"\n\n{text}\n\n"
    yield "banner", f"> demo@1.0.0 test\n> run all\n\n{text}"
    if format != "junit":
        yield "colour", re.sub("(?m)^(.+)$", "\x1b[32m\\1\x1b[0m", text)
        return
    yield "colour", re.sub("(<failure[^>]*[^/]>)", "\\1\x1b[31m&#27;[0m", text)
    yield "UTF-16", text.encode("utf-16")
    yield "namespace", text.replace("<testsuites", '<testsuites xmlns="urn:x"')
    yield "decimal comma", re.sub(r'( time="\d+)\.', r"\1,", text)
    yield (
        "letter case",
        re.sub("(</?)test(case|suite)", lambda m: f"{m[1]}Test{m[2].title()}", text),
    )
    latin = re.sub("(?i)utf-8", "ISO-8859-1", text, count=1)
    if "<?xml" in text:
        yield "Latin-1", latin.encode("latin-1", "xmlcharrefreplace")


@pytest.mark.parametrize("name", TEXT_REPORTS)
def test_ordinary_variants_read_like_the_clean_file(name):
    data, options = recorded(name)
    clean = essence(read(data, **options))
    for change, variant in respellings(data.decode(), RECORDED[name]["format"]):
        assert essence(read(variant, **options)) == clean, change


# A plan that comes first cannot tell that lines beyond it were cut off.
BLOCKING = [
    name
    for name in of_format("junit", "tap")
    if name != "perl-too-many" and not gate(read(recorded(name)[0])).satisfied
]


@pytest.mark.parametrize("name", BLOCKING)
def test_no_cut_opens_the_gate_on_a_report_with_an_end_mark(name):
    data, _ = recorded(name)
    step = 1 if len(data) < 600 else 41
    for end in range(0, len(data), step):
        assert not gate(read(data[:end])).satisfied, data[:end]


@pytest.mark.parametrize("name", ["go-test-testmain-exit-after-pass", "reported-go-build-failed"])
def test_no_cut_inside_a_go_package_opens_the_gate(name):
    data, _ = recorded(name)
    assert not any(gate(read(data[:end])).satisfied for end in range(len(data)))


def test_a_cut_inside_a_solvers_answer_blocks():
    data = b'unsat\nunknown\n(:reason-unknown "timeout")\n'
    opens = [
        end
        for end in range(len(data))
        if gate(read(data[:end], format="z3", expect_answer="unsat")).satisfied
    ]
    assert opens == [len("unsat"), len("unsat\n")]
