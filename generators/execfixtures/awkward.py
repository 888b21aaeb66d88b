"""Valid records that careless code rejects or alters."""

from execfixtures.case import Json
from execfixtures.records import edited, record
from execfixtures.seeded_random import SeededRandom
from execfixtures.situations import STAGES


def _times(started: str | None, completed: str | None) -> Json:
    return {"startedAt": started, "completedAt": completed, "durationMs": None}


_FOREIGN = "Größe 支払い עברית e\u0301 🙂"

# For each name, the situation and the changes of each record.
AWKWARD: dict[str, list[tuple[str, Json]]] = {
    "zeros": [("pass", {"durationMs": 0}), ("findings", {"exitCode": 0, "tool.version": "0"})],
    "extreme-numbers": [
        ("pass", {"durationMs": 0.000123456789, "resourceLimits.timeoutMs": 86_400_000_000}),
        ("process-error", {"exitCode": 255}),
    ],
    "real-exit-127": [("process-error", {"exitCode": 127}), ("process-error", {"exitCode": 137})],
    "timeout-that-exits-0": [("timeout-after-launch", {"signal": None, "exitCode": 0})],
    "later-instant-earlier-text": [
        ("pass", _times("2025-03-01T01:30:00+05:30", "2025-02-28T15:00:01-05:00")),
        ("pass", _times("2025-03-01T12:00:00Z", "2025-03-01T12:00:00.5Z")),
    ],
    "equal-times": [("pass", _times("2025-03-01T13:00:00+01:00", "2025-03-01T12:00:00.000Z"))],
    "leap-day-and-nanoseconds": [
        ("pass", _times("2024-02-29T23:59:59.123456789Z", "2024-03-01T00:00:00.000001+00:00"))
    ],
    "one-time-only": [
        ("pass", _times("2025-03-01T12:00:00Z", None)),
        ("pass", _times(None, "2025-03-01T12:00:00Z")),
        ("pass", {"startedAt": None, "completedAt": None}),
    ],
    "unknown-where-it-is-a-fact": [
        ("unknown-value", {"origin.value": "unknown", "reason.message": "unknown"}),
        ("pass", {"subject.id": "unknown", "configuration": {"mode": "unknown", "label": ""}}),
        ("pass", {"tool.version": "1.80 (x86_64-unknown-linux)", "tool.id": "unknown-words"}),
    ],
    "foreign-text": [
        ("assertion-failure", {"subject.id": _FOREIGN, "reason.message": _FOREIGN}),
        ("pass", {"configuration": {_FOREIGN: _FOREIGN}, "limitations": [_FOREIGN]}),
    ],
    "json-inside-text": [
        ("assertion-failure", {"reason.message": '"},\n{"status": "pass", "status": "ok"}]\\'}),
        ("assertion-failure", {"reason.message": " \x1b[31m<b>&amp;</b>\x1b[0m\r\n\t "}),
    ],
    "long-text": [("crash", {"reason.message": "at frame 0x7f, " * 400, "subject.id": "a/" * 600})],
    "free-configuration": [
        ("pass", {"configuration": {"status": "ok", "ran": None, "Ran": 0, "retry": False}}),
        ("pass", {"configuration": {"a": {"a": {"a": [1, True, "1", None, [], {}, {"a": 0.5}]}}}}),
    ],
    "unsorted-lists": [
        ("pass", {"assumptions": ["weak fairness", "bounded"], "limitations": ["z", "a", "z"]}),
        ("pass", {"inputDigests": {"b.c": "sha256:" + "1b" * 32, "a/b": "sha256:" + "2a" * 32}}),
    ],
    "tag-as-revision": [("pass", {"subject.revision": "V2.0-RC1", "tool.source": "C:\\Tools"})],
    "origin-without-a-place": [("incomplete", {"origin.locator": None, "origin.value": None})],
    "unresolved-at-any-stage": [
        ("ambiguous-before-launch", {"stage": stage, "ran": ran})
        for stage in (None, *STAGES)
        for ran in (None, stage in ("launched", "checked"))
    ],
}  # fmt: skip


def awkward_records(rng: SeededRandom, name: str, artifact: str = "real") -> list[Json]:
    return [
        edited(record(rng, situation, artifact=artifact), changes)
        for situation, changes in AWKWARD[name]
    ]
