import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from execmatrix.contract.validate import validate
from execmatrix.support.errors import InputError
from helpers import make_json

LAYOUTS = {
    "lines": lambda records: "".join(json.dumps(r) + "\n" for r in records),
    "compact lines": lambda records: "\n".join(
        json.dumps(r, separators=(",", ":")) for r in records
    ),
    "indented lines": lambda records: "".join(f"  {json.dumps(r)}\r\n\r\n" for r in records),
    "array": json.dumps,
    "pretty array": lambda records: "\ufeff\n" + json.dumps(records, indent=2),
    "pretty objects": lambda records: "\n".join(json.dumps(r, indent=2) for r in records),
}
layouts = pytest.mark.parametrize("layout", LAYOUTS.values(), ids=list(LAYOUTS))


def found_in(text):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "records")
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return [(v.line, v.field, v.rule.id) for v in validate(path)]


def tricky(count):
    """Records that look like a boundary between records on the inside."""
    inside = {"list": [{"a": 1}, {"b": [{}, {}]}], "text": '"},{"\\', "more": "}\n{ ]"}
    return [make_json(subject=f"t{n}", configuration=inside) for n in range(count)]


@layouts
def test_a_fault_far_into_a_file_is_found_at_its_line(layout):
    records = tricky(900)
    assert found_in(layout(records)) == []
    records[777]["required"] = "MARK"
    text = layout(records)
    start = text.rindex("{", 0, text.rindex('"schemaVersion"', 0, text.index("MARK")))
    assert found_in(text) == [(text.count("\n", 0, start) + 1, "required", "field-type")]


@layouts
def test_a_repeated_id_is_found_across_chunks_and_a_duplicate_is_not(layout):
    records = tricky(900)
    assert found_in(layout([*records, records[3]])) == []
    [(_, field, rule)] = found_in(layout([*records, records[3] | {"required": False}]))
    assert (field, rule) == ("resultId", "unique-result-id")


def test_a_duplicate_may_be_spelled_differently():
    one = make_json(duration_ms=5, configuration={"a": 1, "b": 2.0})
    other = dict(reversed(one.items())) | {"durationMs": 5.0, "configuration": {"b": 2, "a": 1.0}}
    assert found_in(json.dumps([one, other])) == []
    assert found_in(json.dumps([one, one | {"configuration": {"a": True, "b": 2}}]))


def test_every_fault_of_a_record_is_named():
    record = make_json("executable-missing") | {
        "exitCode": 127,
        "ran": True,
        "extra": 1,
        "required": 1,
    }
    record["tool"]["version"] = "Unknown"
    del record["subject"]["kind"]
    assert {(field, rule) for _, field, rule in found_in(json.dumps(record))} == {
        ("exitCode", "no-process-no-facts"),
        ("ran", "ran-fits-outcome"),
        ("extra", "closed-objects"),
        ("required", "field-type"),
        ("tool.version", "no-placeholder"),
        ("subject.kind", "every-key-present"),
    }


def test_a_fault_is_not_blamed_on_the_fields_that_depend_on_it():
    assert found_in(json.dumps(make_json("declined") | {"status": "waived"})) == [
        (1, "status", "six-statuses")
    ]


def test_reading_goes_on_after_a_broken_line():
    good, bad = json.dumps(make_json()), json.dumps(make_json() | {"ran": False})
    assert found_in(f"{good[:-40]}\nbanner\n{good}\n[1]\n{bad}\n")[-2:] == [
        (4, "", "known-schema"),
        (5, "ran", "ran-fits-outcome"),
    ]


@pytest.mark.parametrize(
    ("old", "new", "field"),
    [
        ('"ran": true', '"ran": false, "ran": true', "ran"),
        ('"ran": true', '"r\\u0061n": true, "ran": true', "ran"),
        (
            '"configuration": {}',
            '"configuration": {"a": [{"k": 1, "k": 1}]}',
            "configuration.a.0.k",
        ),
        ('"message": null', '"message": "", "message": "\\u002c"', "reason.message"),
        ('"status"', '"schemaVersion": "execution-result/v1", "status"', "schemaVersion"),
    ],
)
def test_a_repeated_key_is_found(old, new, field):
    assert found_in(json.dumps(make_json()).replace(old, new)) == [(1, field, "unique-keys")]


def test_an_escaped_comma_alone_is_no_fault():
    assert found_in(json.dumps(make_json(subject="a,b")).replace("a,b", "a\\u002Cb")) == []


@pytest.mark.parametrize(
    "value", [b"NaN", b"-Infinity", b"1e999", b'"\\ud800"', b'"\xff"', b'"\t"', b"9" * 5000]
)
def test_what_is_not_json_is_refused(value):
    text = json.dumps(make_json(configuration={"x": "HERE"})).encode().replace(b'"HERE"', value)
    assert found_in(text) == [(1, "", "json-syntax")]


@pytest.mark.parametrize("text", ["", "\n \n", "[]", " [\n] "])
def test_a_file_without_records_is_not_valid(text):
    assert found_in(text) == [(1, "", "holds-records")]


@layouts
@given(st.data())
def test_a_cut_inside_a_record_is_never_valid(layout, data):
    text = layout(
        [make_json(subject='é\\"', duration_ms=1.5e-7, configuration={"a": [False]})]
    ).strip()
    assert found_in(text[: data.draw(st.integers(0, len(text) - 1))])


@pytest.mark.parametrize(
    ("start", "end", "in_order"),
    [
        ("2030-01-01T12:00:00+02:00", "2030-01-01T10:00:00Z", True),
        ("2030-01-01T10:00:00Z", "2030-01-01T11:59:59+02:00", False),
        ("2016-12-31T23:59:59.5Z", "2016-12-31t23:59:60z", True),
        ("2030-01-01T10:00:00.5Z", "2030-01-01T10:00:00Z", False),
        ("2030-01-01T10:00:00.0000002Z", "2030-01-01T10:00:00.0000001Z", False),
        ("2030-01-01T10:00:00.00000010Z", "2030-01-01T10:00:00.0000001Z", True),
        ("0001-01-01T00:00:00+23:59", "9999-12-31T23:59:60-23:59", True),
    ],
)
def test_times_are_ordered_as_instants(start, end, in_order):
    found = found_in(json.dumps(make_json(started_at=start, completed_at=end)))
    assert found == ([] if in_order else [(1, "completedAt", "time-order")])


@pytest.mark.parametrize("depth", [201, 900, 100_000])
def test_deep_nesting_is_refused(depth):
    text = json.dumps(make_json(configuration={"x": "HERE"})).replace(
        '"HERE"', "[" * depth + "]" * depth
    )
    with pytest.raises(InputError, match=r"records:1: .*nested"):
        found_in(text)


def test_an_endless_record_is_refused():
    with pytest.raises(InputError, match=r"records:1: .*32 MiB"):
        found_in(b'{"resultId": "' + b"x" * (33 << 20))


def test_the_command_names_file_line_field_and_rule(cli, tmp_path):
    records = [
        make_json(),
        make_json("executable-missing", "\x1b[2J") | {"exitCode": 127, "\x1b": 0},
    ]
    (tmp_path / "r.jsonl").write_text(LAYOUTS["lines"](records))
    done = cli("validate", "r.jsonl")
    assert done.returncode == 1
    assert (
        "r.jsonl:2: exitCode is 127, but no process was started [no-process-no-facts]"
        in done.stdout
    )
    assert "\x1b" not in done.stdout
    listed = json.loads(cli("validate", "--json", "r.jsonl").stdout)["violations"]
    assert [(v["line"], v["rule"]) for v in listed] == [
        (2, "closed-objects"),
        (2, "no-process-no-facts"),
    ]


def test_the_command_tells_valid_from_unreadable(cli):
    assert cli("validate", "-", input=json.dumps(make_json())).returncode == 0
    missing = cli("validate", "absent.jsonl")
    assert (missing.returncode, missing.stdout) == (2, "")
    assert "absent.jsonl: cannot be read" in missing.stderr


@pytest.mark.parametrize("layout", [LAYOUTS["lines"], LAYOUTS["array"]], ids=["lines", "array"])
def test_a_file_that_two_cores_share_loses_no_check(cli, tmp_path, layout):
    records = [make_json(subject=f"t{n}") for n in range(6000)]
    (tmp_path / "good").write_text(layout(records))
    assert cli("validate", "good").stderr == "6,000 valid records\n"
    assert cli("compare", "good", "good").returncode == 0
    for number in range(100, 6000, 500):
        records[number] = records[0] | {"required": False, "subject": records[number]["subject"]}
    records[4000]["ran"] = False
    (tmp_path / "bad").write_text(layout(records).replace('"t2000"', '"t", "id": "t"'))
    found = json.loads(cli("validate", "--json", "bad").stdout)["violations"]
    assert sorted(v["rule"] for v in found) == [
        "ran-fits-outcome",
        "unique-keys",
        *["unique-result-id"] * 12,
    ]


@pytest.mark.parametrize("stray", ["1\n", "{\n", "{}\n"])
def test_a_file_of_other_things_is_refused_early(stray):
    with pytest.raises(InputError, match=r"records:1000: is no file of records"):
        found_in(stray * 1_000_000)


@layouts
@pytest.mark.parametrize(
    ("banner", "status"), [("\n> app@1 check\n[INFO] go\n", 0), ('l":null}\n', 2)]
)
def test_a_banner_stops_validate_but_not_the_gate(cli, layout, banner, status):
    text = banner + layout([make_json(), make_json()]).removeprefix("\ufeff")
    assert found_in(text)[0][2] == "json-syntax"
    assert cli("gate", "-", input=text).returncode == status
