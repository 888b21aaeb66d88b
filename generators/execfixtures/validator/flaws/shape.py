"""Keys that are missing or unknown, and values of another type."""

from collections.abc import Iterator

from execfixtures.dice import Dice
from execfixtures.records import ABSENT, field_paths, nth, record, value_at
from execfixtures.validator.flaws.flaw import OWN_RULE, THREE, TYPE, Flaw, setting

_SAMPLES = {name: record(Dice(0, "sample"), name) for name in THREE}
_NEVER_NULL = (
    "resultId", "producer", "producer.id", "subject", "subject.id", "subject.kind", "required",
    "reason", "tool", "inputDigests", "configuration", "resourceLimits", "assumptions",
    "limitations", "artifactStatus", "origin.format",
)  # fmt: skip
_OUT_OF_RANGE = {
    "negative-duration": ("durationMs", -1),
    "negative-limit": ("resourceLimits.timeoutMs", -1),
    "true-as-duration": ("durationMs", True),
    "true-as-exit-code": ("exitCode", True),
    "fractional-exit-code": ("exitCode", 1.5),
    "unknown-kind": ("subject.kind", "unit-test"),
    "unknown-artifact-status": ("artifactStatus", "mock"),
    "number-as-assumption": ("assumptions", ["bounded", 3]),
    "null-as-limitation": ("limitations", [None]),
}
_OTHER_TYPE: dict[type, object] = {str: 7, bool: 1, int: "1", float: "1.5", dict: [], list: "a"}


def flaws() -> Iterator[Flaw]:
    paths = dict.fromkeys(path for sample in _SAMPLES.values() for path in field_paths(sample))
    for turn, path in enumerate(paths):
        name = nth([n for n, sample in _SAMPLES.items() if path in field_paths(sample)], turn)
        own = [OWN_RULE[path]] if path in OWN_RULE else []
        yield setting(("every-key-present", *own), path, name, path, ABSENT)
        name = "cancellation" if path == "signal" else THREE[0] if path == "exitCode" else name
        other = _OTHER_TYPE[type(value_at(_SAMPLES[name], path))]
        yield setting((TYPE, *own), f"{path}-of-another-type", name, path, other)
    for turn, path in enumerate(_NEVER_NULL):
        yield setting((TYPE,), f"{path}-null", nth(THREE, turn), path, None)
    for label, (path, value) in _OUT_OF_RANGE.items():
        yield setting((TYPE,), label, THREE[0], path, value)
    yield setting((TYPE,), "signal-by-number", "cancellation", "signal", "15")
    objects = ("producer", "subject", "reason", "tool", "resourceLimits", "origin")
    for turn, path in enumerate(objects):
        yield setting(("closed-objects",), f"in-{path}", nth(THREE, turn), f"{path}.note", "x")
    for label, name, key, value in (
        ("claim-state", "pass", "claimState", "tested"),
        ("null-extension", "missing-tool", "x-note", None),
        ("key-in-other-case", "incomplete", "Required", False),
        ("status-on-invocation-error", "missing-tool", "status", "tool-error"),
        ("status-on-unresolved", "ambiguous-value", "status", "fail"),
        ("candidates-on-result", "assertion-failure", "candidates", ["fail", "tool-error"]),
    ):
        yield setting(("closed-objects",), label, name, key, value)
    for label, version in {
        "next-version": "execution-result/v2",
        "no-version": "execution-result",
        "other-document": "formal-summary/v1",
    }.items():
        yield setting(("known-schema",), label, "pass", "schemaVersion", version)
