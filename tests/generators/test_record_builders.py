import json
from collections import Counter

import pytest
from hypothesis import find, given

from execfixtures import tables
from execfixtures.bulk import bulk_lines
from execfixtures.strategies import nearly_valid_records, valid_records
from execmatrix.contract import vocabulary
from execmatrix.contract.io.slow_path import diagnose
from execmatrix.contract.validate import parse_records


def test_the_two_copies_of_the_tables_agree():
    pairs = {(each.reason, each.outcome) for each in tables.PRESETS.values()}
    assert pairs == set(vocabulary.OUTCOME_OF_REASON.items())
    for name in ("STATUSES", "OUTCOMES", "STAGES", "KINDS"):
        assert getattr(tables, name) == getattr(vocabulary, name)


@given(valid_records())
def test_valid_records_are_valid(record):
    assert len(parse_records(json.dumps(record).encode(), "record")) == 1


@pytest.mark.parametrize("valid", [True, False])
def test_nearly_valid_records_fall_on_both_sides(valid):
    found = find(nearly_valid_records(), lambda record: bool(diagnose(record)[0]) == valid)
    assert bool(diagnose(found)[1]) != valid


def test_bulk_records_are_valid_distinct_varied_and_synthetic():
    records = parse_records(b"".join(bulk_lines(3, 2500)), "bulk")
    outcomes = Counter(record.outcome for record in records)
    assert len({record.subject.id for record in records}) == 2500
    assert set(outcomes) == set(vocabulary.OUTCOMES)
    assert 0.75 < outcomes["pass"] / 2500 < 0.95
    assert {record.artifact_status for record in records} == {"synthetic"}
    assert {record.origin is None for record in records} == {True, False}


def test_bulk_records_follow_from_the_seed():
    few, more, other = (b"".join(bulk_lines(*given)) for given in ((3, 5), (3, 1500), (4, 5)))
    assert few.count(b"\n") == 5
    assert more.startswith(few)
    assert few != other
