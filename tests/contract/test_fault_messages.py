"""Each fault is reported once, at its field, in words that name the cause."""

import json

import pytest

from execmatrix.contract.compare import compare, differences
from execmatrix.contract.io.slow_path import diagnose
from execmatrix.contract.validate import validate
from helpers import make_json

SOUND = make_json(result_id="r1", limitations=("a", "b"))
TEXT = json.dumps(SOUND)


def without(key):
    return {name: value for name, value in SOUND.items() if name != key}


def said(faults):
    return [f"{fault.field} {fault.found}".lstrip() for fault in faults]


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (without("schemaVersion"), "schemaVersion is missing"),
        (SOUND | {"schemaVersion": "v2"}, 'schemaVersion is "v2"'),
        (without("ran"), "ran is missing"),
        (SOUND | {"note": 1}, "note is not a field of this record"),
        (SOUND | {"required": 1}, "required is 1: expected bool, got int"),
        (SOUND | {"status": "ok"}, 'status is "ok": not one of the contract\'s words'),
        (SOUND | {"ran": False}, "ran is false, but pass / check-passed has true here"),
        (
            SOUND | {"reason": {"code": "crashed", "message": None}},
            'reason.code is "crashed", which is no reason for pass',
        ),
        (
            make_json("declined") | {"stage": "checked"},
            'stage is "checked", but skip / declined has "planned" or "launched"',
        ),
        (
            make_json("executable-missing") | {"exitCode": 127},
            "exitCode is 127, but no process was started",
        ),
        (
            SOUND | {"exitCode": 0, "signal": "SIGKILL"},
            'exitCode is 0, but the process ended by the signal "SIGKILL"',
        ),
        (SOUND | {"signal": "9"}, 'signal is "9", not a name like SIGKILL'),
        (SOUND | {"startedAt": "noon"}, 'startedAt is "noon", not an RFC 3339 time'),
        (SOUND | {"completedAt": "noon"}, 'completedAt is "noon", not an RFC 3339 time'),
        (SOUND | {"outputDigest": "x"}, 'outputDigest holds "x", which is no digest'),
        (SOUND | {"inputDigests": {"a": "x"}}, 'inputDigests holds "x", which is no digest'),
        *(
            (
                make_json("incomplete") | {"candidates": json.loads(listed)},
                f"candidates is {listed}, not two or more different outcomes in sorted order",
            )
            for listed in ('["fail"]', '["pass","fail"]', '["fail","fail"]')
        ),
        *(
            (
                SOUND | {part: SOUND[part] | {key: "n/a"}},
                f'{part}.{key} is the placeholder "n/a"',
            )
            for part, key in [
                ("producer", "version"),
                ("subject", "revision"),
                ("tool", "id"),
                ("tool", "version"),
                ("tool", "source"),
            ]
        ),
    ],
)
def test_a_fault_in_a_record(value, message):
    record, faults = diagnose(value)
    assert (record, said(faults)) == (None, [message])


def test_a_whole_number_written_with_an_exponent_is_kept():
    record, faults = diagnose(SOUND | {"exitCode": 1e30})
    assert (record.exit_code, faults) == (int(1e30), [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "the file holds no record"),
        ("[ ]", "the file holds no record"),
        (f"[{TEXT}", "the array is cut off"),
        (f"[{TEXT},", "the record is cut off"),
        (f"[{TEXT}] x", "not JSON: expecting a comma or the end of the file"),
        (f"[{TEXT},12]", "12 is not a record"),
        (f'{TEXT}\n{{"a": tr', "the record is cut off"),
        (f"{TEXT}\ntr", "not JSON: expecting value"),
        ('{"a" 1}', "not JSON: expecting ':' delimiter"),
        ('{"a": "b\n{"a": "c', "the record is cut off"),
        ('"open', "not JSON: unterminated string starting"),
        ('{"a": \udcff}', "the text is not UTF-8"),
        ('{"a": [{}, {"b": 1, "b": 2}]}', "a.1.b is written 2 times"),
    ],
)
def test_a_fault_in_the_text(tmp_path, text, message):
    (tmp_path / "records").write_bytes(text.encode(errors="surrogateescape"))
    assert said(validate(tmp_path / "records"))[0] == message


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        (SOUND, SOUND | {"status": "fail"}, "status was converted from pass to fail"),
        (
            SOUND,
            without("status") | {"schemaVersion": "migration-unresolved/v1", "candidates": []},
            "status was converted from pass to unresolved",
        ),
        (
            SOUND | {"artifactStatus": "synthetic"},
            SOUND,
            "artifactStatus was raised from synthetic to real",
        ),
        (SOUND, SOUND | {"required": False}, "required was changed from true to false"),
        (SOUND, SOUND | {"limitations": ["a"]}, 'limitations dropped ["b"]'),
        (SOUND, SOUND | {"limitations": list("abc")}, 'limitations gained the invented ["c"]'),
        (SOUND, SOUND | {"limitations": "a"}, 'limitations was changed from ["a","b"] to "a"'),
    ],
)
def test_a_difference(before, after, message):
    assert said(differences(before, after)) == [message]


def test_the_keys_that_scripts_read(tmp_path):
    before, after = tmp_path / "before", tmp_path / "after"
    before.write_text(TEXT)
    after.write_text(json.dumps(SOUND | {"ran": False}) + "\n1")
    invalid, changed, stray = compare(before, after)
    assert str(changed) == "unit (r1): ran was changed from true to false [no-changed-fact]"
    assert changed.as_json() == {
        "resultId": "r1",
        "subject": "unit",
        "field": "ran",
        "rule": "no-changed-fact",
        "message": "ran was changed from true to false",
    }
    assert invalid.as_json()["field"] == "ran"
    assert stray.as_json() == {
        "file": str(after),
        "line": 2,
        "field": None,
        "rule": "known-schema",
        "message": "1 is not a record",
    }


def test_an_invented_record_without_a_subject(tmp_path):
    (tmp_path / "before").write_text(TEXT)
    (tmp_path / "after").write_text(TEXT + '\n{"resultId": "r2"}')
    invented = compare(tmp_path / "before", tmp_path / "after")[-1]
    assert (invented.subject, invented.rule.id) == ("no subject", "no-invented-record")
