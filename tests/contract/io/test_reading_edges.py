"""Reading right at its limits, across chunks, and on a second core."""

import io
import json

import pytest

from execmatrix.contract.io import chunks, fast_path
from execmatrix.contract.records import VALUE_DECODER, keys_are_unique
from execmatrix.contract.validate import parse_records, validate
from execmatrix.support.errors import InputError
from execmatrix.support.limits import MAX_NESTING
from helpers import make_json

SOUND = make_json()


@pytest.fixture
def places(tmp_path):
    """The line and field of each violation in a file of these values, one a line."""

    def run(*values, array=False):
        lines = list(map(json.dumps, values))
        text = "[" + ",\n".join(lines) + "]" if array else "\n".join(lines)
        (tmp_path / "records").write_text(text)
        return [(found.line, found.field) for found in validate(tmp_path / "records")]

    return run


@pytest.mark.parametrize("array", [False, True])
@pytest.mark.parametrize("second_core", [False, True])
def test_faults_in_many_chunks_keep_their_lines(places, monkeypatch, array, second_core):
    monkeypatch.setattr(chunks, "_CHUNK_BYTES", 4096)
    monkeypatch.setattr(chunks, "_READ_AHEAD", 1024)
    monkeypatch.setattr(chunks, "MIB", 5000)
    monkeypatch.setattr(fast_path, "_WORTH_A_SECOND_CORE", 0)
    monkeypatch.setattr(fast_path, "can_fork", lambda: second_core)
    records = [make_json(configuration={"like records": [{}, {}, "},{"]}) for _ in range(150)]
    for index in (20, 21, 70):
        records[index]["ran"] = False
    for index in (40, 100, 120, 149):
        records[index]["resultId"] = records[index - 30]["resultId"]
        records[index]["required"] = False
    records[100]["resultId"] = records[0]["resultId"]
    assert places(*records, array=array) == [
        (21, "ran"), (22, "ran"), (41, "resultId"), (71, "ran"),
        (101, "resultId"), (121, "resultId"), (150, "resultId"),
    ]  # fmt: skip


@pytest.mark.parametrize("required", [True, "no boolean"])
@pytest.mark.parametrize("before", [[], [1]], ids=["quickly", "one by one"])
def test_the_limit_of_nesting_is_exact(places, before, required):
    def nested(depth):
        lists = json.loads("[" * (depth - 2) + "]" * (depth - 2))
        return SOUND | {"configuration": {"deep": lists}, "required": required}

    assert len(places(*before, nested(MAX_NESTING))) == len(before) + (required is not True)
    with pytest.raises(InputError, match=f"deeper than the limit of {MAX_NESTING}"):
        places(*before, nested(MAX_NESTING + 1))


def test_only_a_thousand_strays_in_a_row_end_the_reading(places):
    assert len(places(*[1] * 999, {"schemaVersion": "v0"}, *[{}] * 999)) == 1999
    with pytest.raises(InputError, match="1,000 entries in a row"):
        places(SOUND, *[{}] * 1000)


def test_a_misspelled_time_is_not_compared(places):
    times = {"startedAt": "noon", "completedAt": "2026-05-01T10:00:00Z"}
    assert places(SOUND | times) == [(1, "startedAt")]


def test_a_whole_number_is_an_integer_only_while_a_float_holds_it_exactly():
    numbers = VALUE_DECODER.decode(f"[1000.0, {2**53 - 1}.0, {2**53}.0, 0.5]")
    assert list(map(type, numbers)) == [int, int, float, float]


@pytest.mark.parametrize("comma", [b"\\u002c", b"\\u002C"])
def test_an_escaped_comma_does_not_make_up_for_a_repeated_key(comma):
    assert not keys_are_unique(b'{"a":1,"a":"' + comma + b'"}', b'{"a":","}')
    assert keys_are_unique(b'{"a": "\\n", "b": 1}', b'{"a":"\\n","b":1}')


def test_a_duplicate_counts_once_wherever_it_stands():
    first, second = make_json(), make_json()
    kept = parse_records(json.dumps([first, first, second, first]).encode(), "given")
    assert [record.result_id for record in kept] == [first["resultId"], second["resultId"]]


@pytest.mark.parametrize("start", ["", "\ufeff\n"])
@pytest.mark.parametrize("array", [False, True])
def test_a_valid_file_is_proved_a_chunk_at_a_time(array, start):
    """The slow way gives the same answers, so no other test sees the quick one fail."""
    records = [make_json(output_digest="sha256:" + "a" * 64) for _ in range(600)]
    text = start + (json.dumps(records) if array else "\n".join(map(json.dumps, records)))
    screened = [valid for _, valid in fast_path.checked_chunks(io.BytesIO(text.encode()), "given")]
    assert len(screened) > 2
    assert None not in screened
    assert sum(len(valid.ids) for valid in screened) == 600


def test_each_of_several_files_must_hold_a_record(tmp_path):
    paths = [tmp_path / name for name in ("first", "same", "empty")]
    for path, text in zip(paths, [json.dumps(SOUND), json.dumps(SOUND), ""], strict=True):
        path.write_text(text)
    assert [found.file for found in validate(*paths)] == [str(paths[2])]
