"""Edits that break exactly one rule in one record."""

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

from execfixtures.case import Json
from execfixtures.records import ABSENT, edited, field_paths, nth, record, value_at
from execfixtures.seeded_random import SeededRandom
from execfixtures.situations import OUTCOMES, PROCESS_FACTS, SITUATIONS, STAGES, TYPICAL
from execfixtures.validator.parts import Rules, written

TYPE = "field-type"
# One situation for each of the three records.
THREE = ("assertion-failure", "cancellation", "ambiguous-value")
HEX = "0123456789abcdef" * 4


class Flaw(NamedTuple):
    """`changes` are made to a valid record; `respelling` then replaces a piece of its text."""

    rules: Rules
    name: str
    description: str
    situation: str
    changes: Json
    respelling: tuple[str, str] = ("", "")

    def record(self, rng: SeededRandom, **traits: Any) -> Json:
        # Moved to a stage before the launch, a record's facts would be a second fault.
        observed = self.changes.get("stage", "launched") in ("launched", "checked")
        traits.setdefault("artifact", "synthetic")
        return edited(record(rng, self.situation, observed=observed, **traits), self.changes)

    def text(self, rng: SeededRandom, layout: str, **traits: Any) -> str:
        return written(self.record(rng, **traits), layout).replace(*self.respelling, 1)


def setting(
    rules: Rules, name: str, situation: str, path: str, value: object, **more: object
) -> Flaw:
    found = "no" if value is ABSENT else f"{written(value)} as its"
    description = f"A record of {SITUATIONS[situation].outcome} with {found} {path}."
    return Flaw(rules, name, description, situation, {path: value} | more)


# The rule that has the last word on a field, where that is not the one about types.
OWN_RULE = {
    "schemaVersion": "known-schema", "status": "six-statuses", "candidates": "candidates-open",
    "reason.code": "reason-fits-outcome", "ran": "ran-fits-outcome", "stage": "stage-fits-outcome",
    "startedAt": "rfc3339-time", "completedAt": "rfc3339-time", "outputDigest": "sha256-digest",
    "origin.digest": "sha256-digest",
}  # fmt: skip


_SAMPLES = {name: record(SeededRandom(0, "sample"), name) for name in THREE}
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


def _shape_flaws() -> Iterator[Flaw]:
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


# Each word stands in a record that is valid for the status which the word resembles.
_NO_STATUSES = {
    "pass": (
        "tested", "model-checked", "proved", "runtime-mitigated", "waived",
        "ok", "passed", "success", "warn", "PASS",
    ),
    "fail": ("failed", "failure", "unresolved"),
    "skip": ("skipped", "missing"),
    "tool-error": ("error", "tool_error", "invocation-error", "cancelled", "unknown"),
}  # fmt: skip


def _outcome_flaws() -> Iterator[Flaw]:
    for status, words in _NO_STATUSES.items():
        for word in words:
            label = word if word.islower() else f"upper-case-{word.lower()}"
            yield setting(("six-statuses",), label, TYPICAL[status], "status", word)
    for turn, (outcome, other) in enumerate(product(OUTCOMES, OUTCOMES)):
        if outcome != other:
            code = nth([s.reason for s in SITUATIONS.values() if s.outcome == other], turn // 8)
            label = f"{outcome}-for-{code}"
            yield setting(("reason-fits-outcome",), label, TYPICAL[outcome], "reason.code", code)
    yield setting(("reason-fits-outcome", TYPE), "unknown-code", "crash", "reason.code", "flaky")
    rows: dict[tuple[str, str | None], str] = {}
    for name, situation in SITUATIONS.items():
        if situation.outcome == "unresolved":
            continue
        rows.setdefault((situation.outcome, situation.stage), name)
        # A cancellation has two rows, so either field can be the one that is wrong.
        either = ("stage-fits-outcome",) if situation.reason == "cancelled" else ()
        yield setting(("ran-fits-outcome", *either), name, name, "ran", not situation.ran)
    for (outcome, stage), name in rows.items():
        allowed = ("planned", "launched") if outcome in ("skip", "unsupported") else (stage,)
        either = ("ran-fits-outcome",) if SITUATIONS[name].reason == "cancelled" else ()
        for wrong in (other for other in STAGES if other not in allowed):
            yield setting(("stage-fits-outcome", *either), f"{name}-{wrong}", name, "stage", wrong)
    for name, key in product(("pass", "missing-tool"), ("ran", "stage")):
        yield setting((OWN_RULE[key], TYPE), f"{name}-null", name, key, None)
    yield setting(("stage-fits-outcome", TYPE), "unknown-stage", "incomplete", "stage", "done")
    for label, candidates in {
        "one": ["fail"], "none": [], "unsorted": ["tool-error", "fail"],
        "in-table-order": ["pass", "fail", "skip"], "repeated": ["fail", "fail"],
        "repeated-among-others": ["fail", "pass", "pass"], "unresolved": ["fail", "unresolved"],
        "claim-state": ["fail", "tested"],
    }.items():  # fmt: skip
        yield setting(("candidates-open",), label, "ambiguous-value", "candidates", candidates)


_NOON = "2025-03-01T12:00:00Z"
_NO_TIMES = {
    "no-zone": "2025-03-01T12:00:00", "space": "2025-03-01 12:00:00Z", "date-only": "2025-03-01",
    "offset-without-colon": "2025-03-01T12:00:00+0000", "no-seconds": "2025-03-01T12:00Z",
    "no-such-day": "2025-02-29T12:00:00Z", "hour-25": "2025-03-01T25:00:00Z", "empty": "",
}  # fmt: skip
_BACKWARDS = {
    "by-an-hour": "2025-03-01T11:00:00Z",
    "by-a-millisecond": "2025-03-01T11:59:59.999Z",
    "hidden-by-an-offset": "2025-03-01T13:30:00+02:00",
}
_NO_DIGESTS = {
    "no-prefix": HEX, "short": f"sha256:{HEX[1:]}", "long": f"sha256:{HEX}0",
    "upper-case": f"sha256:{HEX.upper()}", "other-hash": f"sha512:{HEX}",
}  # fmt: skip
_MADE_UP = dict(zip(PROCESS_FACTS, (_NOON, _NOON, 0, 127, "SIGKILL", f"sha256:{HEX}"), strict=True))


def _fact_flaws() -> Iterator[Flaw]:
    unlaunched = (
        "missing-tool",
        "disabled",
        "missing-capability",
        "not-reached",
        "ambiguous-before-launch",
    )
    for name, (key, value) in product(unlaunched, _MADE_UP.items()):
        yield setting(("no-process-no-facts",), f"{name}-with-{key}", name, key, value)
    yield setting(("no-process-no-facts",), "disabled-exits-0", "disabled", "exitCode", 0)
    for name, code in {"timeout-after-launch": 137, "crash": 139, "cancellation": 0}.items():
        yield setting(("exit-or-signal",), name, name, "exitCode", code)
    yield setting(("exit-or-signal",), "unresolved", "ambiguous-value", "signal", "SIGTERM")
    ends = (("startedAt", "completedAt"), ("completedAt", "startedAt"))
    for turn, ((label, time), (key, other)) in enumerate(product(_NO_TIMES.items(), ends)):
        yield setting(
            ("rfc3339-time",), f"{key}-{label}", nth(THREE, turn), key, time, **{other: None}
        )
    for name, (label, time) in zip(THREE, _BACKWARDS.items(), strict=True):
        text = f"A record that starts at {_NOON} and ends at {time}."
        yield Flaw(("time-order",), label, text, name, {"startedAt": _NOON, "completedAt": time})
    places = ("outputDigest", "origin.digest", "inputDigests.lockfile")
    for turn, (path, (label, digest)) in enumerate(product(places, _NO_DIGESTS.items())):
        yield setting(("sha256-digest",), f"{path}-{label}", nth(THREE, turn), path, digest)
    facts = ("tool.id", "tool.version", "tool.source", "producer.version", "subject.revision")
    for turn, (path, word) in enumerate(product(facts, ("unknown", ""))):
        rules = ("no-placeholder",) if word else ("no-placeholder", TYPE)
        yield setting(rules, f"{path}-{word or 'empty'}", nth(THREE, turn), path, word)
    zeros = "sha256:" + "0" * 64
    yield setting(("no-placeholder",), "all-zero-revision", "pass", "subject.revision", zeros)


_REPEATED = {
    "status": ('"status"', '"status": "pass", "status"'),
    "equal-values": ('"ran"', '"ran": true, "ran"'),
    "far-apart": ('"origin"', '"ran": true, "origin"'),
    "escaped-letter": ('"status"', r'"st\u0061tus": "fail", "status"'),
    "in-subject": ('"kind"', '"kind": "proof", "kind"'),
    "in-input-digests": ('"inputDigests": {', '"inputDigests": {' + f'"a": "sha256:{HEX}", ' * 2),
    "in-configuration": ('"workers"', '"workers": 2, "workers"'),
    "deep-in-configuration": ('"workers"', '"jobs": [{"os": 1, "os": 2}], "workers"'),
}
_NOT_JSON = {
    "missing-comma": ('"ran": true,', '"ran": true'),
    "trailing-comma": ('"one platform only"', '"one platform only",'),
    "single-quotes": ('"ran"', "'ran'"),
    "comment": ('"ran"', '/* seen */ "ran"'),
    "python-true": ('"ran": true', '"ran": True'),
    "nan": ('"workers": 1', '"workers": NaN'),
    "leading-zero": ('"workers": 1', '"workers": 01'),
    "raw-tab-in-text": ("one platform", "one\tplatform"),
    "bad-escape": ("one platform", r"one\x20platform"),
    "not-utf-8": ("one platform", "one\udce9platform"),
}


def _text_flaws() -> Iterator[Flaw]:
    for rule, table in (("unique-keys", _REPEATED), ("json-syntax", _NOT_JSON)):
        for label, (old, new) in table.items():
            text = f"A record in which {old} is written as {ascii(new)[1:-1]}."
            yield Flaw((rule,), label, text, "assertion-failure", {}, (old, new))


FLAWS = [*_shape_flaws(), *_outcome_flaws(), *_fact_flaws(), *_text_flaws()]

__all__ = ["FLAWS", "Flaw"]
