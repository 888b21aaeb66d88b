"""The small functions that every reader and producer builds its records with."""

import io
from itertools import product

import pytest

from execmatrix.contract.classification import exactly, one_of
from execmatrix.contract.io.chunks import skip_banner
from execmatrix.contract.records import Subject, Unresolved
from execmatrix.contract.spelling import all_digests, is_before, none_if_placeholder, plain_times

# Each line is later than the one before; the spellings on one line name the same instant.
INSTANTS = [
    ["2016-12-31T23:59:59Z", "2016-12-31t23:59:59Z", "2017-01-01T00:59:59.0+01:00"],
    ["2016-12-31T23:59:59.0000001Z", "2016-12-31T23:59:59.00000010z"],
    ["2016-12-31T23:59:59.0000002Z", "2016-12-31T22:58:59.0000002-01:01"],
    ["2016-12-31T23:59:59.5z"],
    ["2016-12-31T23:59:59.999999Z"],
    ["2016-12-31T23:59:60Z", "2016-12-31T23:59:60.000+00:00"],
    ["2016-12-31T23:59:60.1Z"],
    ["2017-01-01T00:00:00Z", "2016-12-31T23:00:00-01:00"],
]


def test_times_are_ordered_whatever_their_spelling():
    ranked = [(rank, time) for rank, times in enumerate(INSTANTS) for time in times]
    for (rank, time), (other_rank, other) in product(ranked, ranked):
        assert is_before(time, other) == (rank < other_rank), (time, other)


@pytest.mark.parametrize(
    "time",
    [
        "2026-02-30T00:00:00Z",
        "2026-01-01T24:00:00Z",
        "2026-01-01t24:00:00Z",
        "2026-01-01T00:00:00+00:99",
        "2026-01-01T00:00:00",
        "2026-01-01 00:00:00Z",
        "2026-01-01T00:00:00Z\n2026-01-01T00:00:00Z",
    ],
)
def test_the_quick_proof_takes_usual_times_but_no_wrong_one(time):
    usual = ["2026-05-01T10:00:00Z", "2026-05-01T10:00:00.250+02:00"]
    assert plain_times(usual)
    assert not plain_times([*usual, time])


def test_the_quick_check_takes_digests_but_no_near_one():
    digests = ["sha256:" + "0f" * 32, "sha256:" + "9a" * 32]
    assert all_digests(digests)
    for near in (digests[0][:-1], digests[0].replace("256", "257"), digests[0].upper()):
        assert not all_digests([*digests, near])


def test_a_placeholder_was_not_observed():
    texts = [None, "", " Unknown ", "0000000", "0", "1.2"]
    assert list(map(none_if_placeholder, texts)) == [None, None, None, None, "0", "1.2"]


def test_the_default_stage_of_a_reason():
    stages = {reason: exactly(reason).stage for reason in ("disabled", "declined", "cancelled")}
    assert stages == {"disabled": "planned", "declined": "launched", "cancelled": "launched"}
    assert (exactly("cancelled").ran, exactly("cancelled", "planned").ran) == (True, False)
    with pytest.raises(ValueError, match="no single outcome"):
        exactly("incomplete")


def test_candidates_are_neither_widened_nor_narrowed():
    record = one_of("tool-error", "fail", "fail").record("r", Subject("unit", "test", None))
    assert type(record) is Unresolved
    assert (record.candidates, record.reason.code) == (("fail", "tool-error"), "ambiguous-value")
    assert len(one_of().candidates) == 7


@pytest.mark.parametrize(
    ("banner", "rest"),
    [(b"", b"{}"), (b"\n> app test\n", b"[{}]"), (b"", b'"cut": 1}\n{}'), (b"", b"no records")],
)
def test_a_banner_is_skipped_but_not_the_rest_of_a_record(banner, rest):
    stream = io.BytesIO(banner + rest)
    skip_banner(stream)
    assert stream.read() == rest
