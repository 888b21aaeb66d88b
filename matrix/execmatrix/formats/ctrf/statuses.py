"""The table for CTRF, and the qualifiers in an entry that refine its status."""

import re
from functools import lru_cache

from execmatrix.contract.classification import (
    CONTRADICTORY,
    INCOMPLETE,
    PASSED,
    Classification,
    exactly,
    one_of,
)
from execmatrix.formats.base.markers import (
    BROKE,
    CANCELLED,
    COLOUR,
    EXPECTED_FAILURE,
    MOCHA_TIMEOUT,
    PYTEST_TIMEOUT,
    SETUP_BROKE,
    SKIPPED,
    TIMED_OUT,
    VITEST_TIMEOUT,
)
from execmatrix.formats.base.status_map import Status, StatusMap

_RAW_TROUBLE = {
    "rawStatus timedOut": TIMED_OUT,
    "rawStatus interrupted": CANCELLED,
    "rawStatus error": BROKE,
    "rawStatus setup_failed": SETUP_BROKE,
}
_RAW_NOT_RUN = {
    "rawStatus skipped": SKIPPED,
    "rawStatus unsupported": exactly("capability-unavailable"),
    "rawStatus xfailed": EXPECTED_FAILURE,
}
_NOT_A_FAILURE = dict.fromkeys(["rawStatus failed", *_RAW_TROUBLE], CONTRADICTORY)

STATUS_MAP = StatusMap(
    Status("passed", "pass", PASSED, {
        **_NOT_A_FAILURE,
        **dict.fromkeys([*_RAW_NOT_RUN, "rawStatus pending"], CONTRADICTORY),
        "rawStatus xfailed": EXPECTED_FAILURE,
        "rawStatus failed, from playwright": EXPECTED_FAILURE,
    }),
    # CTRF has no word for a broken fixture, a deadline or an interruption, so writers use this.
    Status("failed", "fail", one_of("fail", "tool-error", "timeout", "invocation-error"), {
        **_RAW_TROUBLE,
        "a runner's own timeout message": TIMED_OUT,
        "jest's message for a dead worker": one_of("tool-error", "invocation-error"),
    }),
    Status("skipped", "skip", SKIPPED, {
        **_NOT_A_FAILURE, **_RAW_NOT_RUN, "rawStatus passed": CONTRADICTORY,
    }),
    # Elsewhere it can also mean that the run ended first.
    Status("pending", "skip", one_of("skip", "invocation-error"), {
        **_NOT_A_FAILURE, **_RAW_NOT_RUN, "from jest": SKIPPED, "from mocha": SKIPPED,
    }),
    Status("other", "skip", one_of(), _RAW_TROUBLE | _RAW_NOT_RUN),
    Status("summary", "pass", None, {
        "counts failures or skips that no entry shows": CONTRADICTORY,
        "counts more tests than there are entries": INCOMPLETE,
    }),
)  # fmt: skip

# Other spellings of the raw statuses above, in lower case and with letters only.
_RAW = {
    spelling: f"rawStatus {raw}"
    for raw, spellings in {
        "passed": "passed pass",
        "failed": "failed fail failure callfailed",
        "timedOut": "timedout timeout",
        "interrupted": "interrupted cancelled canceled",
        "error": "error errored toolerror",
        "setup_failed": "setupfailed teardownfailed",
        "skipped": "skipped skip todo disabled",
        "pending": "pending",
        "unsupported": "unsupported",
        "xfailed": "xfailed xfail",
    }.items()
    for spelling in spellings.split()
}
_TIMEOUTS = (
    r'thrown: "Exceeded timeout of [\d.]++ m?s for a (?:test|hook)\.',
    r"Test timeout of \d++ms exceeded",
    PYTEST_TIMEOUT,
    MOCHA_TIMEOUT,
    VITEST_TIMEOUT,
)
_MARKERS = re.compile(
    rf"(?P<timeout>(?:Error: )?(?:{'|'.join(_TIMEOUTS)}))"
    r"|(?P<worker>A jest worker process \(pid=\d++\) was terminated by another process)"
)
_MARKER_QUALIFIERS: dict[str | None, str] = {
    "timeout": "a runner's own timeout message",
    "worker": "jest's message for a dead worker",
}


def meaning_of(
    status: str, raw: str | None, message: str | None, tool: str | None
) -> Classification:
    marker = message and _MARKERS.match(re.sub(COLOUR, "", message[:200]))
    return _meaning(status, raw, _MARKER_QUALIFIERS[marker.lastgroup] if marker else None, tool)


@lru_cache(maxsize=256)
def _meaning(status: str, raw: str | None, marker: str | None, tool: str | None) -> Classification:
    qualifier = _RAW.get(re.sub("[^a-z]", "", (raw or "").lower()))
    writer = f"from {(tool or '').lower()}"
    return STATUS_MAP.meaning(status, f"{qualifier}, {writer}", qualifier, marker, writer)
