"""The benchmark's figures mean something only if its reports are read whole."""

from collections import Counter

import pytest
from scripts.bench.inputs import REPORTS, write_inputs

import execmatrix


@pytest.mark.parametrize("name", REPORTS)
def test_a_generated_report_gives_the_tests_that_it_was_made_of(name, tmp_path):
    write_inputs(name, tmp_path, 200)
    outcomes = Counter(record.outcome for record in execmatrix.adapt(tmp_path / name))
    assert outcomes == {"pass": 192, "fail": 4, "skip": 4}
