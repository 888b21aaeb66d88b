"""The plugin's quick way to write a pass gives the record that the ordinary way gives."""

from datetime import UTC, datetime

from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from execmatrix.contract.codec import ENCODER
from execmatrix.contract.validation import parse_records
from execmatrix.producers.pytest_passes import PassLines
from helpers import make_record

MODEL = make_record(result_id="run", limitations=("100%d \0",))
# Eighths of a second are exact as floats.
EIGHTHS = st.integers(8 * 10**9, 8 * 10**9 + 30)


@given(st.text(min_size=1), st.lists(st.tuples(EIGHTHS, st.integers(-1, 8)), max_size=5))
def test_a_filled_template_is_the_record(name, spans):
    lines = PassLines(MODEL)
    for start, length in spans:
        times = [datetime.fromtimestamp(eighths / 8, UTC) for eighths in (start, start + length)]
        line = lines.line(7, ENCODER.encode(name), start / 8, (start + length) / 8)
        assert (line is not None) == (0 <= length < 8 - start % 8)
        if line:
            expected = replace(
                MODEL,
                result_id="run-7",
                subject=replace(MODEL.subject, id=name),
                started_at=times[0].isoformat(timespec="microseconds"),
                completed_at=times[1].isoformat(timespec="microseconds"),
                duration_ms=length * 125,
            )
            assert parse_records(line, "line") == [expected]
