"""Files with one fault whose rule a validator must name, and the edits that make them."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any, NamedTuple

from execfixtures.case import Json, Scenario
from execfixtures.records import (
    ABSENT,
    PLACES,
    edited,
    field_paths,
    nth,
    record,
    value_at,
    with_preset,
)
from execfixtures.seeded_random import SeededRandom
from execfixtures.tables import NOT_REAL, OUTCOMES, PRESETS, PROCESS_FACTS, STAGES, TYPICAL
from execfixtures.validator.builders import (
    LONG_FILE,
    SEQUENCES,
    Rules,
    add,
    file_text,
    joined,
    neighbours,
    record_text,
    traits_in_turn,
    validate_scenario,
)

TYPE = "field-type"
# One preset for each of the three records.
THREE = ("assertion-failure", "cancellation", "ambiguous-value")
HEX = "0123456789abcdef" * 4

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
    "negative-fraction": ("durationMs", -0.001),
    "built-in-as-kind": ("subject.kind", "constructor"),
    "kind-in-other-case": ("subject.kind", "Test"),
    "list-as-kind": ("subject.kind", ["test"]),
    "null-as-limitation": ("limitations", [None]),
    "list-as-assumption": ("assumptions", [["bounded"]]),
    "empty-list-as-origin": ("origin", []),
    "false-as-origin": ("origin", False),
    "zero-as-message": ("reason.message", 0),
    "empty-text-as-duration": ("durationMs", ""),
    "word-as-required": ("required", "true"),
    "artifact-status-in-other-case": ("artifactStatus", "Real"),
    **{
        f"empty-{path}": (path, "")
        for path in ("resultId", "subject.id", "producer.id", "origin.format")
    },
}
_NO_SIGNALS = {
    "without-prefix": "TERM", "in-lower-case": "sigterm", "prefix-only": "SIG",
    "with-text-after": "SIGTERM (15)", "with-text-before": "by SIGTERM", "empty": "",
}  # fmt: skip
_OTHER_TYPE: dict[type, object] = {str: 7, bool: 1, int: "1", float: "1.5", dict: [], list: "a"}
# Each word stands in a record that is valid for the status which the word resembles.
_NO_STATUSES = {
    "pass": (
        "tested", "model-checked", "proved", "runtime-mitigated", "waived",
        "ok", "passed", "success", "warn", "PASS", "constructor",
    ),
    "fail": ("failed", "failure", "unresolved"),
    "skip": ("skipped", "missing"),
    "tool-error": ("error", "tool_error", "invocation-error", "cancelled", "unknown"),
}  # fmt: skip
_NOON = "2025-03-01T12:00:00Z"
_NO_TIMES = {
    "no-zone": "2025-03-01T12:00:00", "space": "2025-03-01 12:00:00Z", "date-only": "2025-03-01",
    "offset-without-colon": "2025-03-01T12:00:00+0000", "no-seconds": "2025-03-01T12:00Z",
    "no-such-day": "2025-02-29T12:00:00Z", "hour-25": "2025-03-01T25:00:00Z", "empty": "",
    "april-31": "2025-04-31T12:00:00Z", "hour-24": "2025-03-01T24:00:00Z",
    "one-digit-hour": "2025-03-01T1:00:00Z", "decimal-comma": "2025-03-01T12:00:00,5Z",
    "bare-point": "2025-03-01T12:00:00.Z", "offset-minute-60": "2025-03-01T12:00:00+01:60",
    "final-line-break": "2025-03-01T12:00:00Z\n", "text-before": "at 2025-03-01T12:00:00Z",
    "no-leap-century": "2100-02-29T12:00:00Z", "february-30": "2024-02-30T12:00:00Z",
    "november-31": "2025-11-31T12:00:00Z", "day-0": "2025-03-00T12:00:00Z",
    "day-32": "2025-01-32T12:00:00Z", "month-0": "2025-00-01T12:00:00Z",
    "month-13": "2025-13-01T12:00:00Z", "minute-60": "2025-03-01T12:60:00Z",
    "second-61": "2025-03-01T12:00:61Z", "offset-hour-24": "2025-03-01T12:00:00+24:00",
    "offset-in-hours": "2025-03-01T12:00:00+01", "two-zones": "2025-03-01T12:00:00Z+01:00",
    "other-digits": "\uff12025-03-01T12:00:00Z", "june-31": "2025-06-31T12:00:00Z",
    "september-31": "2025-09-31T12:00:00Z",
}  # fmt: skip
_BACKWARDS = {
    "by-an-hour": "2025-03-01T11:00:00Z",
    "by-a-millisecond": "2025-03-01T11:59:59.999Z",
    "hidden-by-an-offset": "2025-03-01T13:30:00+02:00",
}
_NO_DIGESTS = {
    "no-prefix": HEX, "short": f"sha256:{HEX[1:]}", "long": f"sha256:{HEX}0",
    "upper-case": f"sha256:{HEX.upper()}", "other-hash": f"sha512:{HEX}",
    "final-line-break": f"sha256:{HEX}\n", "not-hexadecimal": f"sha256:{HEX[1:]}g",
    "text-before": f"x-sha256:{HEX}",
}  # fmt: skip
_MADE_UP = dict(zip(PROCESS_FACTS, (_NOON, _NOON, 0, 127, "SIGKILL", f"sha256:{HEX}"), strict=True))
_REPEATED = {
    "status": ('"status"', '"status": "pass", "status"'),
    "equal-values": ('"ran"', '"ran": true, "ran"'),
    "far-apart": ('"origin"', '"ran": true, "origin"'),
    "escaped-letter": ('"status"', r'"st\u0061tus": "fail", "status"'),
    "space-before-the-colon": ('"ran"', '"ran" \t: true, "ran"'),
    "empty-key": ('"workers"', '"": 1, "": 1, "workers"'),
    "after-a-brace-in-text": ('"workers"', '"workers": "}]", "workers"'),
    "first-is-null": ('"ran"', '"ran": null, "ran"'),
    "after-a-backslash": ('"workers"', r'"dir": "C:\\", "q": "\"{", "workers": 2, "workers"'),
    "after-an-object": ('"workers"', '"workers": {"a": [{}]}, "workers"'),
    "built-in-name": ('"workers"', '"__proto__": 1, "__proto__": 1, "workers"'),
    "in-subject": ('"kind"', '"kind": "proof", "kind"'),
    "in-input-digests": ('"inputDigests": {', '"inputDigests": {' + f'"a": "sha256:{HEX}", ' * 2),
    "in-configuration": ('"workers"', '"workers": 2, "workers"'),
    "deep-in-configuration": ('"workers"', '"jobs": [{"os": 1, "os": 2}], "workers"'),
}
_NOT_JSON = {
    "missing-comma": ('"ran": true,', '"ran": true'),
    "trailing-comma": ('"one platform only"', '"one platform only",'),
    "single-quotes": ('"ran"', "'ran'"),
    "infinity": ('"workers": 1', '"workers": -Infinity'),
    "raw-line-break-in-text": ("one platform", "one\nplatform"),
    "comment": ('"ran"', '/* seen */ "ran"'),
    "python-true": ('"ran": true', '"ran": True'),
    "nan": ('"workers": 1', '"workers": NaN'),
    "leading-zero": ('"workers": 1', '"workers": 01'),
    "raw-tab-in-text": ("one platform", "one\tplatform"),
    "bad-escape": ("one platform", r"one\x20platform"),
    "not-utf-8": ("one platform", "one\udce9platform"),
}
__all__ = ["FLAWS", "Flaw"]
_LAYOUTS = ("single", *SEQUENCES)
_NO_OBJECT = ("known-schema", "field-type")


class Flaw(NamedTuple):
    """An edit that breaks exactly one rule in one record.

    `changes` are made to a valid record; `respelling` then replaces a piece of its text.
    """

    rules: Rules
    name: str
    description: str
    preset: str
    changes: Json
    respelling: tuple[str, str] = ("", "")

    def record(self, rng: SeededRandom, **traits: Any) -> Json:
        # Moved to a stage before the launch, a record's facts would be a second fault.
        observed = self.changes.get("stage", "launched") in ("launched", "checked")
        traits.setdefault("artifact", "synthetic")
        return edited(record(rng, self.preset, observed=observed, **traits), self.changes)

    def text(self, rng: SeededRandom, layout: str, **traits: Any) -> str:
        return record_text(self.record(rng, **traits), layout).replace(*self.respelling, 1)


def setting(rules: Rules, name: str, preset: str, path: str, value: object, **more: object) -> Flaw:
    found = "no" if value is ABSENT else f"{record_text(value)} as its"
    description = f"A record of {PRESETS[preset].outcome} with {found} {path}."
    return Flaw(rules, name, description, preset, {path: value} | more)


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
    for label, signal in _NO_SIGNALS.items():
        yield setting((TYPE,), f"signal-{label}", "cancellation", "signal", signal)
    for label, digest in {"null": None, "list": [f"sha256:{HEX}"]}.items():
        path = "inputDigests.lockfile"
        yield setting((TYPE, "sha256-digest"), f"{label}-as-input-digest", "pass", path, digest)
    objects = ("producer", "subject", "reason", "tool", "resourceLimits", "origin")
    for turn, path in enumerate(objects):
        yield setting(("closed-objects",), f"in-{path}", nth(THREE, turn), f"{path}.note", "x")
    for label, name, key, value in (
        ("claim-state", "pass", "claimState", "tested"),
        ("built-in-name", "pass", "constructor", "x"),
        ("prototype", "pass", "__proto__", {}),
        ("null-extension", "missing-tool", "x-note", None),
        ("key-in-other-case", "incomplete", "Required", False),
        ("status-on-invocation-error", "missing-tool", "status", "tool-error"),
        ("status-on-unresolved", "ambiguous-value", "status", "fail"),
        ("candidates-on-result", "assertion-failure", "candidates", ["fail", "tool-error"]),
    ):
        yield setting(("closed-objects",), label, name, key, value)
    for label, version in {
        "next-version": "execution-result/v2",
        "longer-version": "execution-result/v10",
        "built-in-name": "constructor",
        "no-version": "execution-result",
        "other-document": "formal-summary/v1",
    }.items():
        yield setting(("known-schema",), label, "pass", "schemaVersion", version)


def _outcome_flaws() -> Iterator[Flaw]:
    for status, words in _NO_STATUSES.items():
        for word in words:
            label = word if word.islower() else f"upper-case-{word.lower()}"
            yield setting(("six-statuses",), label, TYPICAL[status], "status", word)
    for turn, (outcome, other) in enumerate(product(OUTCOMES, OUTCOMES)):
        if outcome != other:
            code = nth([s.reason for s in PRESETS.values() if s.outcome == other], turn // 8)
            label = f"{outcome}-for-{code}"
            yield setting(("reason-fits-outcome",), label, TYPICAL[outcome], "reason.code", code)
    yield setting(("reason-fits-outcome", TYPE), "unknown-code", "crash", "reason.code", "flaky")
    yield setting(("reason-fits-outcome", TYPE), "built-in", "crash", "reason.code", "toString")
    rows: dict[tuple[str, str | None], str] = {}
    for name, preset in PRESETS.items():
        if preset.outcome == "unresolved":
            continue
        rows.setdefault((preset.outcome, preset.stage), name)
        # A cancellation has two rows, so either field can be the one that is wrong.
        either = ("stage-fits-outcome",) if preset.reason == "cancelled" else ()
        yield setting(("ran-fits-outcome", *either), name, name, "ran", not preset.ran)
    for (outcome, stage), name in rows.items():
        allowed = ("planned", "launched") if outcome in ("skip", "unsupported") else (stage,)
        either = ("ran-fits-outcome",) if PRESETS[name].reason == "cancelled" else ()
        for wrong in (other for other in STAGES if other not in allowed):
            yield setting(("stage-fits-outcome", *either), f"{name}-{wrong}", name, "stage", wrong)
    for name, key in product(("pass", "missing-tool"), ("ran", "stage")):
        yield setting((OWN_RULE[key], TYPE), f"{name}-null", name, key, None)
    yield setting(("stage-fits-outcome", TYPE), "unknown-stage", "incomplete", "stage", "done")
    for label, candidates in {
        "one": ["fail"], "none": [], "unsorted": ["tool-error", "fail"],
        "in-table-order": ["pass", "fail", "skip"], "repeated": ["fail", "fail"],
        "repeated-among-others": ["fail", "pass", "pass"], "unresolved": ["fail", "unresolved"],
        "claim-state": ["fail", "tested"], "unknown-first": ["error", "fail"],
        "unsorted-at-the-end": ["fail", "skip", "pass"],
    }.items():  # fmt: skip
        yield setting(("candidates-open",), label, "ambiguous-value", "candidates", candidates)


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
    for label, (start, end) in {
        "by-a-microsecond": ("2025-03-01T12:00:00.000502Z", "2025-03-01T12:00:00.000501Z"),
        "hidden-by-a-fraction": ("2025-03-01T12:00:00.5Z", "2025-03-01T12:00:00Z"),
        "hidden-by-a-longer-fraction": ("2025-03-01T12:00:00.5Z", "2025-03-01T12:00:00.25Z"),
        "hidden-by-a-later-day": ("2025-02-28T23:00:00-12:00", "2025-03-01T00:30:00+14:00"),
        "by-a-year": ("2025-01-01T00:00:00Z", "2024-12-31T23:59:59Z"),
        "hidden-by-half-an-hour": ("2025-03-01T08:30:00-03:30", "2025-03-01T11:45:00Z"),
    }.items():
        text = f"A record that starts at {start} and ends at {end}."
        yield Flaw(("time-order",), label, text, "pass", {"startedAt": start, "completedAt": end})
    places = ("outputDigest", "origin.digest", "inputDigests.lockfile")
    for turn, (path, (label, digest)) in enumerate(product(places, _NO_DIGESTS.items())):
        yield setting(("sha256-digest",), f"{path}-{label}", nth(THREE, turn), path, digest)
    facts = ("tool.id", "tool.version", "tool.source", "producer.version", "subject.revision")
    for turn, (path, word) in enumerate(product(facts, ("unknown", ""))):
        rules = ("no-placeholder",) if word else ("no-placeholder", TYPE)
        yield setting(rules, f"{path}-{word or 'empty'}", nth(THREE, turn), path, word)
    zeros = "sha256:" + "0" * 64
    yield setting(("no-placeholder",), "all-zero-revision", "pass", "subject.revision", zeros)


def _text_flaws() -> Iterator[Flaw]:
    for rule, table in (("unique-keys", _REPEATED), ("json-syntax", _NOT_JSON)):
        for label, (old, new) in table.items():
            text = f"A record in which {old} is written as {ascii(new)[1:-1]}."
            yield Flaw((rule,), label, text, "assertion-failure", {}, (old, new))


FLAWS = [*_shape_flaws(), *_outcome_flaws(), *_fact_flaws(), *_text_flaws()]


_BY_NAME = {f"{flaw.rules[0]}/{flaw.name}": flaw for flaw in FLAWS}
# For each rule, a flaw that no other rule describes.
_PLAINEST = {flaw.rules[0]: flaw for flaw in reversed(FLAWS) if len(flaw.rules) == 1}


def _alone(rng: SeededRandom, flaw: Flaw, layout: str, turn: int) -> Scenario:
    text = joined([flaw.text(rng, layout, **traits_in_turn(turn, NOT_REAL))], layout)
    return validate_scenario(rng, text, layout, flaw.rules)


for turn, flaw in enumerate(FLAWS):
    rule = flaw.rules[0]
    layout = "single" if flaw is _PLAINEST[rule] else nth(_LAYOUTS, turn)
    add(
        f"invalid/{rule}/{flaw.name}",
        rule,
        flaw.description,
        _alone,
        flaw=flaw,
        layout=layout,
        turn=turn,
    )


def _among(rng: SeededRandom, flaws: list[Flaw], layout: str, before: int, after: int) -> Scenario:
    texts = list(map(record_text, neighbours(rng, before + after, "real")))
    texts[before:before] = (flaw.text(rng, layout, artifact="real") for flaw in flaws)
    return validate_scenario(rng, joined(texts, layout), layout, *(flaw.rules for flaw in flaws))


for (rule, flaw), layout, (before, place) in product(
    _PLAINEST.items(), SEQUENCES, enumerate(PLACES)
):
    text = f"The {place} of three records is at fault. {flaw.description}"
    add(
        f"invalid/{rule}/{place}-in-{layout}",
        rule,
        text,
        _among,
        flaws=[flaw],
        layout=layout,
        before=before,
        after=2 - before,
    )

for layout, rule, after in (("lines", "ran-fits-outcome", 0), ("array", "unique-keys", 100)):
    text = f"A fault after more than a thousand valid records. {_PLAINEST[rule].description}"
    add(
        f"invalid/{rule}/late-in-long-{layout}",
        rule,
        text,
        _among,
        flaws=[_PLAINEST[rule]],
        layout=layout,
        before=LONG_FILE - after,
        after=after,
    )


def _blanket(rng: SeededRandom, name: str) -> Scenario:
    return _alone(rng, _BY_NAME[name], "single", turn=0)


add(
    "invalid/no-blanket-rejection/one-fault",
    "no-blanket-rejection",
    "One placeholder does not break most of the rules.",
    _blanket,
    name="no-placeholder/tool.version-unknown",
)


def _reused_id(
    rng: SeededRandom, change: Callable[[Json], Json], layout: str, between: int
) -> Scenario:
    original = record(rng, "assertion-failure", artifact="synthetic")
    records = [original, *neighbours(rng, between), change(original)]
    return validate_scenario(rng, file_text(records, layout), layout, ("unique-result-id",))


def _changing(path: str, value: object) -> Callable[[Json], Json]:
    return lambda original: edited(original, {path: value})


_SECOND_RECORDS: dict[str, Callable[[Json], Json]] = {
    "status": lambda original: with_preset(original, "pass"),
    "kind-of-record": lambda original: with_preset(original, "cancellation"),
    "subject": _changing("subject.id", "another"),
    "required": _changing("required", False),
    "duration": _changing("durationMs", 0),
    "artifact-status": _changing("artifactStatus", "test-only"),
    "built-in-key": _changing("configuration.__proto__", {"a": 1}),
    "true-for-1": _changing("configuration.workers", True),
    "null-extension": _changing("configuration.note", None),
    "message": _changing("reason.message", "another"),
    "one-more-limitation": lambda one: one | {"limitations": [*one["limitations"], "more"]},
}
for turn, (label, change) in enumerate(_SECOND_RECORDS.items()):
    text = f"Two records share an id and differ: {label.replace('-', ' ')}."
    add(
        f"invalid/unique-result-id/{label}",
        "unique-result-id",
        text,
        _reused_id,
        change=change,
        layout=nth(SEQUENCES, turn),
        between=turn % 3,
    )
add(
    "invalid/unique-result-id/far-apart",
    "unique-result-id",
    "The first and last of over a thousand records share an id.",
    _reused_id,
    change=_SECOND_RECORDS["status"],
    layout="lines",
    between=LONG_FILE,
)

_SYNTAX, _EMPTY = ("json-syntax",), ("holds-records", "json-syntax")
_DAMAGE: dict[str, tuple[Rules, str, Callable[[str], str]]] = {
    "cut-off-record": (_SYNTAX, "single", lambda text: text[: len(text) // 2]),
    "cut-off-last-line": (_SYNTAX, "lines", lambda text: text[:-2]),
    "cut-off-middle-line": (
        _SYNTAX,
        "lines",
        lambda text: text.replace("}\n", "\n", 2).replace("\n", "}\n", 1),
    ),
    "array-cut-between-records": (_SYNTAX, "array", lambda text: text.removesuffix("]\n")),
    "comma-after-last-record": (_SYNTAX, "array", lambda text: text.replace("\n]", ",\n]")),
    "no-comma-between-records": (_SYNTAX, "array", lambda text: text.replace("},\n", "}\n", 1)),
    "text-after-array": (_SYNTAX, "array", lambda text: f"{text}done\n"),
    "text-after-record": (_SYNTAX, "single", lambda text: f"{text}done\n"),
    "log-line-among-records": (
        _SYNTAX,
        "lines",
        lambda text: text.replace("\n", "\nretrying\n", 1),
    ),
    "bracket-after-array": (_SYNTAX, "array", lambda text: f"{text}]\n"),
    "brace-after-record": (_SYNTAX, "single", lambda text: f"{text}}}\n"),
    "cut-off-after-a-long-line": (
        _SYNTAX,
        "lines",
        lambda text: text.replace("{", "{" + " " * 1_100_000, 1)[:-2],
    ),
    "commas-between-lines": (_SYNTAX, "lines", lambda text: text.replace("}\n", "},\n", 2)),
    "array-in-an-array": (_NO_OBJECT, "array", lambda text: f"[{text}]"),
    "null-as-a-line": (_NO_OBJECT, "lines", lambda text: f"{text}null\n"),
    "only-null": ((*_NO_OBJECT, *_EMPTY), "single", lambda _: "null\n"),
    "empty-file": (_EMPTY, "lines", lambda _: ""),
    "only-white-space": (_EMPTY, "lines", lambda _: " \n\n"),
    "empty-array": (("holds-records",), "array", lambda _: "[]\n"),
    "null-in-array": (_NO_OBJECT, "array", lambda text: text.replace("\n]", ",\nnull\n]")),
    "word-as-a-line": (_NO_OBJECT, "lines", lambda text: f'{text}"pass"\n'),
    "empty-object": (("known-schema", "every-key-present"), "lines", lambda text: text + "{}\n"),
}


def _damaged(
    rng: SeededRandom, rules: Rules, layout: str, damage: Callable[[str], str]
) -> Scenario:
    records = neighbours(rng, 1 if layout == "single" else 3)
    return validate_scenario(rng, damage(file_text(records, layout)), layout, rules)


for label, (rules, layout, damage) in _DAMAGE.items():
    text = f"A damaged file: {label.replace('-', ' ')}."
    add(
        f"invalid/{rules[0]}/{label}",
        rules[0],
        text,
        _damaged,
        rules=rules,
        layout=layout,
        damage=damage,
    )
