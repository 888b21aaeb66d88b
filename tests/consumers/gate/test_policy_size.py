import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from execmatrix import gate, project_claims
from execmatrix.consumers.claims.projection import Claim
from execmatrix.consumers.gate.policy import Minimum, Policy, Toleration
from execmatrix.support.patterns import index_of, matches
from helpers import make_record

PATTERNS = st.lists(st.text("ab**", min_size=1, max_size=7), max_size=12)


@given(PATTERNS, st.text("ab", max_size=8))
def test_looking_at_every_place_finds_what_trying_each_pattern_finds(patterns, text):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("execmatrix.support.patterns._FEW_PARTS", 0)
        found = index_of(patterns).fitting(text)
    assert sorted(found) == sorted({p for p in patterns if matches(p, text)})


@given(st.lists(PATTERNS, max_size=4), st.lists(st.text("ab", min_size=1, max_size=3)))
def test_claims_that_share_patterns_each_cite_their_own_records_once(evidence, names):
    records = [make_record(subject=name) for name in names]
    states = project_claims(records, [Claim("c", patterns) for patterns in evidence], limit=3)
    for patterns, state in zip(evidence, states, strict=True):
        named = [r.result_id for r in records if any(matches(p, r.subject.id) for p in patterns)]
        assert state.result_count == len(named)
        assert [result.result_id for result in state.results] == named[:3]


def lines_run(work):
    count = 0

    def trace(*_):
        nonlocal count
        count += 1
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        work()
    finally:
        sys.settrace(before)
    return count


def judge(shape, size):
    patterns = [shape.replace("N", f"{n:04}") for n in range(size)]
    names = [f"pkg::test_{n:04}_x" for n in range(size)]
    records = [make_record(subject=name) for name in names]
    records += (make_record("declined", name, message=name) for name in names)
    tolerate = [Toleration("skip", pattern) for pattern in patterns]
    tolerate += (Toleration("skip", "pkg::*", pattern) for pattern in patterns)
    minimum = [Minimum(size + 1, pattern) for pattern in patterns]
    claims = [Claim(pattern, [pattern, "pkg::*", "*_x"]) for pattern in patterns]

    def work():
        gate(records, policy=Policy(tolerate, patterns, minimum=minimum))
        gate(records, policy=Policy(optional=patterns))
        project_claims(records, claims, limit=5)

    return lines_run(work)


@pytest.mark.parametrize("shape", ["pkg::*", "*::test_N_*", "pkg::test_*N_x", "p*::*_N_*x", "*N_x"])
def test_the_work_grows_with_records_plus_entries(shape):
    assert judge(shape, 400) < 4.5 * judge(shape, 100)
