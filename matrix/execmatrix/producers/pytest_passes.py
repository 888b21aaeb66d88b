"""The line for a plain pass, filled into a template.

Between two tests every processor cache is cold, and building and encoding a record there would
add several per cent to a suite of quick tests.
"""

from datetime import UTC, datetime

from msgspec import Raw
from msgspec.structs import replace

from execmatrix.contract.codec import ENCODER
from execmatrix.contract.records import Record

_MILLION = 1_000_000
# No JSON text holds this byte, so it can stand for the percent sign of a gap.
_GAP = b"\0"


class PassLines:
    """Like the given record, with a number after its id, and another subject and times."""

    def __init__(self, model: Record) -> None:
        self._model = model
        self._second = -_MILLION
        self._template = b""

    def line(self, number: int, encoded_name: bytes, start: float, stop: float) -> bytes | None:
        """None for a test that has no times, or not both within one second of the clock."""
        began = int(start * 1e6) - self._second
        if not 0 <= began < _MILLION:
            self._second += began - began % _MILLION
            self._template = self._template_for(self._second // _MILLION)
            began %= _MILLION
        ended = int(stop * 1e6) - self._second
        if not (start and began <= ended < _MILLION):
            return None
        took = ended - began
        return self._template % (number, encoded_name, began, ended, took // 1000, took % 1000)

    def _template_for(self, second: int) -> bytes:
        time = Raw(f'"{datetime.fromtimestamp(second, UTC):%Y-%m-%dT%H:%M:%S}.\x0006d+00:00"')
        gapped = replace(
            self._model,
            result_id=Raw(f'"{self._model.result_id}-\x00d"'),
            subject=replace(self._model.subject, id=Raw("\x00s")),
            started_at=time,
            completed_at=time,
            duration_ms=Raw("\x00d.\x0003d"),
        )
        return ENCODER.encode(gapped).replace(b"%", b"%%").replace(_GAP, b"%") + b"\n"
