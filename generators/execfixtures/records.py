"""Valid records in plain JSON, awkward ones included, and helpers that edit them."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any, TypeVar

from execfixtures.case import Json
from execfixtures.seeded_random import SeededRandom
from execfixtures.tables import ARTIFACT_STATUSES, KINDS, PRESETS, PROCESS_FACTS, STAGES

Item = TypeVar("Item")

# As a value for `edited`, it removes the key.
ABSENT = object()
ASSUMPTION = "exit-zero-means-pass"
PLACES = ("first", "middle", "last")
MODULES = ("billing", "parser", "session", "storage", "routing", "search", "upload", "ledger")

_SCHEMAS = {"invocation-error": "invocation-error/v1", "unresolved": "migration-unresolved/v1"}
_EPOCH = datetime(2024, 1, 1)
_TOOLS = {
    "test": "pytest", "conformance": "toml-test", "model-check": "spin", "proof": "z3",
    "security": "semgrep", "benchmark": "hyperfine", "runtime-control": "opa", "other": "make",
}  # fmt: skip

_FOREIGN = "Größe 支払い עברית e\u0301 🙂"


def record(
    rng: SeededRandom,
    preset: str = "pass",
    subject: str | None = None,
    *,
    kind: str = "test",
    required: bool = True,
    artifact: str = "real",
    observed: bool = True,
) -> Json:
    """A record with every fact that its preset allows or, unless `observed`, with none."""
    token = rng.token(64)
    bare: Json = {
        "resultId": token[:24],
        "producer": {"id": "execfixtures", "version": None},
        "subject": {"id": subject or _subject_id(token[24:32]), "kind": kind, "revision": None},
        "stage": None,
        "ran": None,
        "required": required,
        "reason": {"code": None, "message": None},
        "startedAt": None,
        "completedAt": None,
        "durationMs": None,
        "exitCode": None,
        "signal": None,
        "tool": {"id": None, "version": None, "source": None},
        "inputDigests": {},
        "outputDigest": None,
        "configuration": {},
        "resourceLimits": {"timeoutMs": None},
        "assumptions": [],
        "limitations": [],
        "artifactStatus": artifact,
        "origin": None,
    }
    if observed:
        bare |= _facts(rng.token(64), bare["subject"], preset)
    return with_preset(bare, preset)


def any_record(rng: SeededRandom, subject: str | None = None) -> Json:
    """A valid record of any sort. The simplest is a bare, real, required pass."""
    return record(
        rng,
        rng.pick(list(PRESETS)) if rng.flip() else "pass",
        subject,
        kind=rng.pick(KINDS),
        required=not rng.flip(),
        artifact=rng.pick(("real", "real", *ARTIFACT_STATUSES)),
        observed=rng.flip(),
    )


def with_preset(original: Json, name: str) -> Json:
    """The record with this outcome and reason, and no other change than validity demands."""
    preset = PRESETS[name]
    head: Json = {"schemaVersion": _SCHEMAS.get(preset.outcome, "execution-result/v1")}
    if preset.candidates:
        head["candidates"] = list(preset.candidates)
    elif preset.outcome not in _SCHEMAS:
        head["status"] = preset.outcome
    body: Json = original | {"stage": preset.stage, "ran": preset.ran}
    for key in ("schemaVersion", "status", "candidates"):
        body.pop(key, None)
    body["reason"] = body["reason"] | {"code": preset.reason}
    return head | body | ({} if preset.has_process else dict.fromkeys(PROCESS_FACTS))


def outcome_of(record: Json) -> str:
    without_status = (
        name for name, schema in _SCHEMAS.items() if schema == record["schemaVersion"]
    )
    return str(record.get("status") or next(without_status))


def subject_id(rng: SeededRandom) -> str:
    return _subject_id(rng.token(8))


def value_at(record: Json, path: str) -> Any:
    """The value at a path such as tool.version."""
    key, _, rest = path.partition(".")
    return value_at(record[key], rest) if rest else record[key]


def edited(record: Json, changes: Json) -> Json:
    """A copy with other values at these paths."""
    copy = dict(record)
    for path, value in changes.items():
        key, _, rest = path.partition(".")
        copy[key] = edited(copy[key], {rest: value}) if rest else value
        if copy[key] is ABSENT:
            del copy[key]
    return copy


def field_paths(record: Json) -> Iterator[str]:
    """The path of each field that the contract names."""
    for key, value in record.items():
        yield key
        if isinstance(value, dict) and key not in ("configuration", "inputDigests"):
            yield from (f"{key}.{inner}" for inner in value)


def nth(options: Sequence[Item], index: int) -> Item:
    """Takes the options in turns, which spreads them over cases whatever the seed."""
    return options[index % len(options)]


def several(rng: SeededRandom, most: int, make: Callable[[], Item]) -> list[Item]:
    """Up to `most` items. Each has a throw of its own before it, so that it can be shrunk away."""
    items: list[Item] = []
    while len(items) < most and rng.number(0, most):
        items.append(make())
    return items


def time_at(milliseconds: int, zone: str = "Z") -> str:
    """The time that many milliseconds into 2024, on the zone's own clock."""
    return (_EPOCH + timedelta(milliseconds=milliseconds)).isoformat("T", "milliseconds") + zone


def _subject_id(token: str) -> str:
    return f"tests/test_{nth(MODULES, int(token, 16))}.py::test_{token}"


def _facts(token: str, subject: Any, name: str) -> Json:
    preset, tool = PRESETS[name], _TOOLS[subject["kind"]]
    start, duration = int(token[:8], 16), 1 + int(token[8:11], 16)
    major, minor, patch = (int(digit, 16) for digit in token[11:14])
    # Unlike a timeout's, any other check's limit lies well beyond its duration.
    limit = duration if preset.outcome == "timeout" else 1000 * (30 + major)
    return {
        "producer": {"id": "execfixtures", "version": f"1.{major}.{patch}"},
        "subject": subject | {"revision": token[24:]},
        "reason": {"code": None, "message": preset.message},
        "startedAt": time_at(start),
        "completedAt": time_at(start + duration + 1),
        "durationMs": duration + 0.375,
        "exitCode": preset.ending if isinstance(preset.ending, int) else None,
        "signal": preset.ending if isinstance(preset.ending, str) else None,
        "tool": {"id": tool, "version": f"{major + 1}.{minor}.{patch}", "source": f"bin/{tool}"},
        "inputDigests": {f"src/{nth(MODULES, minor)}.py": f"sha256:{token[::-1]}"},
        "outputDigest": f"sha256:{token[9:]}{token[:9]}",
        "configuration": {"workers": 1, "strict": True},
        "resourceLimits": {"timeoutMs": limit},
        "assumptions": [ASSUMPTION],
        "limitations": ["one platform only"],
        "origin": {
            "format": "ci-summary",
            "digest": f"sha256:{token[21:]}{token[:21]}",
            "locator": f"/checks/{patch}",
            "value": preset.reason.upper(),
        },
    }


def _times(started: str | None, completed: str | None) -> Json:
    return {"startedAt": started, "completedAt": completed, "durationMs": None}


# Messages that quote a URL, with {} for its password.
URLS_WITH_PASSWORDS = (
    "cannot reach postgres://app:{}@db.example:5432/shop",
    "cannot reach redis://:{}@localhost",
    "see HTTPS://example.com/a or git+ssh://ci.bot:p@ss:{}@10.0.0.1/a.git",
    "(url=mongodb+srv://a%40b:%2F!{}@[::1])",
)

# For each name, the preset and the changes of each record.
AWKWARD: dict[str, list[tuple[str, Json]]] = {
    "zeros": [("pass", {"durationMs": 0}), ("findings", {"exitCode": 0, "tool.version": "0"})],
    "extreme-numbers": [
        ("pass", {"durationMs": 0.000123456789, "resourceLimits.timeoutMs": 86_400_000_000}),
        ("process-error", {"exitCode": 255}),
    ],
    "numbers-beyond-32-bits": [
        ("pass", {"durationMs": 2**32 + 0.5, "resourceLimits.timeoutMs": 1500.5}),
        ("process-error", {"exitCode": 3_221_225_477}),
        ("process-error", {"exitCode": -1}),
        ("pass", {"configuration": {"seed": 2**53 - 1, "sum": 0.1 + 0.2, "tiny": -1e-7}}),
    ],
    "built-in-names": [
        ("pass", {"configuration": {"__proto__": {"a": 1}, "constructor": 1, "": 2, "10": 3}}),
        ("pass", {"inputDigests": {"__proto__": "sha256:" + "1b" * 32}, "subject.id": "toString"}),
        ("crash", {"resultId": "__proto__"}),
        ("declined", {"resultId": "constructor"}),
    ],
    "control-characters": [("crash", {"reason.message": "a\0b\x7f\x85\u2028\ufeff\ufffd"})],
    "line-over-64-kib": [("crash", {"reason.message": "検査🙂" * 14_000}), ("declined", {})],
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
    "edges-of-the-calendar": [
        ("pass", _times("2000-02-29T00:00:00+14:00", "2038-01-31T23:59:59-12:00")),
        ("pass", _times("2025-08-31T23:59:59+23:59", "2400-02-29T12:00:00Z")),
        ("pass", _times("1969-07-31T00:00:00Z", "9999-12-31T00:00:00.123456789012Z")),
    ],
    "rare-signals": [
        ("unexplained-signal", {"signal": name}) for name in ("SIGUSR1", "SIGRTMIN+3", "SIGINFO")
    ],
    "empty-where-it-is-allowed": [
        ("crash", {"reason.message": "", "limitations": [""], "resourceLimits.timeoutMs": 0}),
        ("incomplete", {"origin.locator": "", "origin.value": ""}),
        ("pass", {"subject.revision": "0000000a", "tool.version": "0.0.0", "tool.id": "nonesuch"}),
    ],
    "microseconds-apart": [
        ("pass", _times("2025-03-01T12:00:00.00009Z", "2025-03-01T12:00:00.0001Z")),
        ("pass", _times("2025-03-09T02:30:00-00:00", "2025-03-09T02:30:00.000001Z")),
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
        edited(record(rng, preset, artifact=artifact), changes) for preset, changes in AWKWARD[name]
    ]
