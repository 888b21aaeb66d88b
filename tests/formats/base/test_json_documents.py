"""What holds for every JSON format: order, size, damage and limits."""

import copy
import io
import json
import tracemalloc
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from execmatrix.consumers.gate.evaluate import gate
from execmatrix.formats.base import json_stream
from execmatrix.formats.base.source import CutOff
from execmatrix.formats.inputs.reader import Inputs
from execmatrix.formats.inputs.recognition import UnrelatedFile, recognise
from execmatrix.support.errors import InputError
from formats.json_samples import (
    TROUBLED,
    ctrf,
    finding,
    hyperfine,
    read,
    read_as_far_as_possible,
    said,
    sarif,
    says,
)
from helpers import make_json

each_format = pytest.mark.parametrize("document", TROUBLED.values(), ids=TROUBLED)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text('a"\\,]}é', max_size=4),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["name", "status", "id"]), inner, max_size=2)
    ),
    max_leaves=5,
)


def gist(records):
    return [(r.subject, said(r), r.reason.message, r.tool, r.origin.locator) for r in records]


def backwards(value):
    if isinstance(value, dict):
        return {key: backwards(value[key]) for key in reversed(value)}
    return list(map(backwards, value)) if isinstance(value, list) else value


@each_format
def test_spelling_and_key_order_change_nothing(document):
    pretty = json.dumps(document, indent=2)
    for variant in (
        backwards(document),
        "\ufeff\n" + pretty.replace("\n", "\r\n") + "\r\n\r\n",
        pretty.encode("utf-16"),
        json.loads(pretty, parse_int=float),
        "\n> shop@1.0.0 lint\n> scan --json\n\n" + pretty,
        {"aside": ["x" * 50] * 3000} | document,
    ):
        assert sorted(map(repr, gist(read(variant)))) == sorted(map(repr, gist(read(document))))


@each_format
def test_a_report_cut_at_any_byte_never_opens_the_gate(document, tmp_path):
    data, path = json.dumps(document).encode(), tmp_path / "report.json"
    whole = {(r.subject.id, r.outcome) for r in read(data)}
    for length in range(len(data)):
        path.write_bytes(data[:length])
        inputs = Inputs([path])
        records = list(inputs)
        assert inputs.problems
        assert not gate(records).satisfied
        assert {(r.subject.id, "pass") for r in records if r.outcome == "pass"} <= whole


def test_entries_before_a_cut_are_kept():
    data = json.dumps(ctrf({"status": "passed"}, {"status": "skipped"}, {"status": "passed"}))
    records, problem = read_as_far_as_possible(data[:-8])
    assert list(map(said, records)) == ["check-passed", "declined"]
    assert isinstance(problem, CutOff)


@given(st.sampled_from(list(TROUBLED.values())), JSON, st.data())
def test_any_value_in_any_place_gives_valid_records_or_a_clear_error(document, value, data):
    parent = document = copy.deepcopy(document)
    while True:
        key = data.draw(
            st.sampled_from(list(parent if isinstance(parent, dict) else range(len(parent))))
        )
        if not (
            isinstance(parent[key], dict | list) and parent[key] and data.draw(st.integers(0, 3))
        ):
            break
        parent = parent[key]
    parent[key] = value
    records, problem = read_as_far_as_possible(document, threshold_ms=1)
    assert records or problem


@given(st.lists(JSON, max_size=12), st.sampled_from([None, 1]), st.integers(24, 200))
def test_pieces_hold_exactly_the_items_of_their_array(items, indent, size):
    data = json.dumps({"list": items, "after": items}, indent=indent, ensure_ascii=False).encode()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_stream, "PIECE_BYTES", max(size, 48))
        document = json_stream.StreamedDocument(io.BytesIO(data), "file", 0, "list".__eq__)
    found = document.root["list"]
    if isinstance(found, json_stream.ArrayRanges):
        found = [
            item for p in found for item in json_stream.parse(b"[%b]" % data[p.start : p.stop])
        ]
    assert document.damage is None
    assert repr(found) == repr(document.root["after"]) == repr(json_stream.parse(data)["list"])


@pytest.mark.parametrize("before", [0, 3000], ids=["short", "long"])
class TestEntries:
    def last(self, before, entry, make=ctrf):
        usual = {"status": "passed"} if make is ctrf else finding()
        text = json.dumps(make(*[usual] * before, "HERE", usual)).replace('"HERE"', entry)
        records = read(text)
        assert len(records) == before + 2
        return records[-2]

    @pytest.mark.parametrize(
        "entry", ["null", "7", "[]", '{"name": "a"}', '{"name": "a", "status": 1}']
    )
    def test_the_wrong_shape_is_unresolved_and_spoils_no_other(self, before, entry):
        assert said(self.last(before, entry)) == "unreadable-source"

    @pytest.mark.parametrize("key", ["status", "st\\u0061tus"])
    def test_a_repeated_key_hides_no_failed_test(self, before, key):
        record = self.last(before, f'{{"name": "a", "status": "failed", "{key}": "passed"}}')
        assert (record.subject.id, said(record)) == ("a", "contradictory")

    @pytest.mark.parametrize(
        "keys",
        [
            '"kind": "fail", "kind": "pass"',
            '"\\u006bind": "fail", "k\\u0069nd": "pass"',
            '"suppressions": [], "suppressions": [{"kind": "inSource"}]',
            '"suppressions": [{"kind": "external", "status": "rejected", "status": "accepted"}]',
            '"baselineState": "new", "baselineState": "absent"',
        ],
    )
    def test_a_repeated_key_hides_no_finding(self, before, keys):
        assert said(self.last(before, f'{{"ruleId": "R", {keys}}}', sarif)) == "contradictory"

    def test_half_a_surrogate_pair_and_nan_are_read(self, before):
        entry = '{"name": "a\\ud83d \\ud83d\\ude00 \\\\ud83d", "status": "passed", "duration": NaN}'
        record = self.last(before, entry)
        assert record.subject.id == "a\ufffd \U0001f600 \\ud83d"
        assert (record.outcome, record.duration_ms) == ("pass", None)

    def test_a_long_entry_is_read(self, before):
        entry = json.dumps({"name": "é" * 9, "status": "skipped", "stdout": ["x" * 999] * 999})
        assert self.last(before, entry).outcome == "skip"

    def test_deep_nesting_is_refused(self, before):
        with pytest.raises(InputError, match="nested deeper"):
            self.last(before, "[" * 100_000 + "]" * 100_000)

    def test_a_repeated_list_hides_no_failure(self, before):
        text = json.dumps(sarif(*[finding()] * (before + 1)))[:-3] + ', "results": []}]}'
        with pytest.raises(InputError, match="results is written twice"):
            read(text)

    def test_text_that_is_not_utf8_is_named(self, before):
        document = ctrf(*[{"status": "passed"}] * before, {"name": "é", "status": "passed"})
        with pytest.raises(InputError, match="not UTF-8"):
            read(json.dumps(document, ensure_ascii=False).encode("latin-1"))


def test_runs_of_every_size_are_read_in_order():
    sizes = [1] * 600 + [2000, 0, 300, 2000]
    runs = [sarif(*[finding()] * size, tool=f"t{n}")["runs"][0] for n, size in enumerate(sizes)]
    runs[-1]["tool"]["driver"]["rules"] = [{"id": f"R{n}", "name": "x" * 99} for n in range(3000)]
    runs[-1]["results"].append({"ruleIndex": 2999})
    records = read({"runs": runs, "version": "2.1.0"})
    expected = [f"t{n}" for n, run in enumerate(runs) for _ in run["results"] or "a"]
    assert [record.tool.id for record in records] == expected
    assert records[-1].subject.id == "t603 R2999"


def test_a_repeated_key_hides_no_broken_run():
    text = json.dumps(sarif(invocations=[{"executionSuccessful": False, "x": 0}]))
    assert says(text.replace('"x": 0', '"executionSuccessful": true')) == ["contradictory"]


@pytest.mark.parametrize(
    "data",
    [
        b'{"results": {"tests": [{"name": "a", "status": "failed"}]}, "results": 0}',
        b'{"schemaVersion": "formal-summary/v1", "results": [], "schemaVersion": "notes"}',
        b'{"results": {"tests": [{"name": "caf\xe9", "status": "failed"}]}}',
    ],
)
def test_a_folder_does_not_pass_over_a_spoiled_report(data, tmp_path):
    (tmp_path / "clean.sarif").write_text(json.dumps(sarif()))
    (tmp_path / "spoiled.json").write_bytes(data)
    assert not gate(Inputs([tmp_path])).satisfied


def test_a_second_document_is_not_ignored():
    text = json.dumps(sarif()) + "\n" + json.dumps(sarif(finding()))
    with pytest.raises(InputError, match=r"report\.json:2: has text after the end"):
        read(text)


def test_a_syntax_error_names_its_line():
    text = json.dumps(ctrf({"status": "passed"}), indent=1).replace('"passed"', "passed")
    with pytest.raises(InputError, match=r"report\.json:11: is not valid JSON"):
        read(text)


def test_an_entry_over_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(json_stream, "MAX_ENTRY_BYTES", 1 << 20)
    with pytest.raises(InputError, match="entry over the limit of 1 MiB"):
        read(ctrf({"status": "passed", "trace": "x" * (2 << 20)}))


def test_memory_does_not_grow_with_the_number_of_entries(tmp_path):
    data = json.dumps(backwards(sarif(*[finding(snippet="x" * 2000)] * 5000))).encode()
    (tmp_path / "report").write_bytes(data)
    tracemalloc.start()
    try:
        records = Inputs([tmp_path / "report"])
        assert sum(record.tool.id == "scan" for record in records) == 5000
        assert tracemalloc.get_traced_memory()[1] < len(data) / 4
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "value",
    [
        make_json(),
        [hyperfine()],
        {"name": "shop", "version": "2.1.0"},
        {"results": [1]},
        {"runs": 100, "version": "1"},
        {"lighthouseVersion": "12", "audits": {}},
    ],
)
def test_other_json_is_not_taken_for_a_report(value):
    stream = io.BytesIO((json.dumps(value) + "\n").encode() * 2)
    with suppress(UnrelatedFile):
        assert recognise(stream, "file") == "records"


def test_a_claim_evidence_manifest_is_refused():
    with pytest.raises(InputError, match=r"report\.json: .* holds judgements"):
        read({"schemaVersion": "claim-evidence-manifest/v1", "claims": [{"status": "satisfied"}]})
