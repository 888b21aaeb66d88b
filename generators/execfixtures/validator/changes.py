"""Ways to alter a record so that it stays valid, and only a comparison can tell."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from execfixtures.case import Json
from execfixtures.records import ABSENT, edited, in_situation, nth, record
from execfixtures.seeded_random import SeededRandom
from execfixtures.situations import NOT_REAL, SITUATIONS, TYPICAL
from execfixtures.validator.parts import Rules

INVENTED, CHANGED, DROPPED = "no-invented-fact", "no-changed-fact", "no-dropped-fact"
_DIGEST = "sha256:" + "5e" * 32


class Change(NamedTuple):
    """`before` and `after` are edits to one record; `becomes` moves it to another situation."""

    rules: Rules
    name: str
    description: str
    situation: str
    before: Json
    after: Json
    becomes: str | None = None

    def pair(self, rng: SeededRandom, artifact: str = "synthetic") -> tuple[Json, Json]:
        original = record(rng, self.situation, artifact=artifact)
        # With facts only where both situations can have them, the outcome is all that moves.
        if self.becomes and not SITUATIONS[self.becomes].has_process:
            original = in_situation(in_situation(original, self.becomes), self.situation)
        later = in_situation(original, self.becomes) if self.becomes else original
        return edited(original, self.before), edited(later, self.after)


def _conversions() -> Iterator[Change]:
    for (was, name), (now, becomes), required in product(
        TYPICAL.items(), TYPICAL.items(), (True, False)
    ):
        if was != now:
            need = "required" if required else "optional"
            text = f"{was} becomes {now} in a record that is {need}, and valid before and after."
            same = {"required": required}
            yield Change(
                ("no-conversion",), f"{was}-to-{now}-{need}", text, name, same, same, becomes
            )
    for name, becomes in (
        ("no-checks", "pass"), ("crash", "assertion-failure"), ("expected-failure", "pass"),
        ("cancellation", "timeout-after-launch"), ("unexplained-signal", "crash"),
        ("inconclusive", "counterexample"), ("unsupported-after-launch", "declined"),
    ):  # fmt: skip
        text = f"A tempting conversion, from {name} to {becomes}."
        yield Change(("no-conversion",), f"{name}-as-{becomes}", text, name, {}, {}, becomes)


# Each fact that may be null, with a value that no generated record has.
_NULLABLE: Json = {
    "producer.version": "99.0.0", "subject.revision": "f" * 40, "reason.message": "looks fine",
    "startedAt": "2023-01-01T00:00:00Z", "completedAt": "2030-01-01T00:00:00Z", "durationMs": 0,
    "exitCode": 0, "signal": "SIGINT", "tool.id": "tox", "tool.version": "99.0.0",
    "tool.source": "bin/tox", "outputDigest": _DIGEST, "resourceLimits.timeoutMs": 1,
    "origin.locator": "/other", "origin.value": "ok", "stage": "checked", "ran": False,
}  # fmt: skip
_EMPTY: Json = {
    "inputDigests": {}, "configuration": {}, "assumptions": [], "limitations": [], "origin": None,
}  # fmt: skip
_OTHER_VALUES: dict[str, tuple[str, object, object]] = {
    "producer.id": ("producer.id", "one", "another"),
    "subject.id": ("subject.id", "größe", "grosse"),
    "subject.kind": ("subject.kind", "test", "proof"),
    "made-optional": ("required", True, False),
    "made-required": ("required", False, True),
    "reason.code": ("reason.code", "assertion-failed", "check-failed"),
    "origin.format": ("origin.format", "junit", "tap"),
    "origin.digest": ("origin.digest", "sha256:" + "a1" * 32, _DIGEST),
    "inputDigests": ("inputDigests.lockfile", "sha256:" + "a1" * 32, _DIGEST),
    "true-for-1": ("configuration.workers", 1, True),
    "text-for-number": ("configuration.workers", 1, "1"),
    "deep-in-configuration": ("configuration.jobs", [{"os": "linux"}], [{"os": "macos"}]),
    "rounded-duration": ("durationMs", 12.0004, 12),
    "trimmed-message": ("reason.message", "expected 2\n", "expected 2"),
    "respelled-time": ("startedAt", "2023-01-01T01:00:00+01:00", "2023-01-01T00:00:00Z"),
    "reordered-list": ("limitations", ["b", "a"], ["a", "b"]),
    "test-only-for-synthetic": ("artifactStatus", "synthetic", "test-only"),
}


def _facts() -> Iterator[Change]:
    either = ("assertion-failure", "ambiguous-value")
    for turn, (path, unobserved) in enumerate((dict.fromkeys(_NULLABLE) | _EMPTY).items()):
        name = {"signal": "cancellation", "stage": either[1], "ran": either[1]}.get(
            path, nth(either, turn)
        )
        without = {path: unobserved}
        yield Change((INVENTED,), path, f"{path} was not observed, and appears.", name, without, {})
        yield Change((DROPPED,), path, f"{path} was observed, and vanishes.", name, {}, without)
        if path in _NULLABLE:
            yield Change(
                (CHANGED,), path, f"{path} gets another value.", name, {}, {path: _NULLABLE[path]}
            )
    for path in ("durationMs", "exitCode"):
        null, zero = {path: None}, {path: 0}
        yield Change((INVENTED,), f"zero-{path}", f"A null {path} becomes 0.", "pass", null, zero)
        yield Change((DROPPED,), f"zero-{path}", f"A {path} of 0 becomes null.", "pass", zero, null)
    for label, (path, was, now) in _OTHER_VALUES.items():
        text = f"{path} gets another value: {label.replace('-', ' ')}."
        yield Change((CHANGED,), label, text, either[0], {path: was}, {path: now})
    grown: dict[str, tuple[str, object, object]] = {
        "one-assumption": ("assumptions", ["bounded"], ["bounded", "weak fairness"]),
        "one-input": ("inputDigests.lockfile", ABSENT, _DIGEST),
        "one-null-extension": ("configuration.note", ABSENT, None),
    }
    for label, (path, less, more) in grown.items():
        shorter, longer = ({} if less is ABSENT else {path: less}), {path: more}
        yield Change((INVENTED, CHANGED), label, f"{path} is added to.", "pass", shorter, longer)
        yield Change((DROPPED, CHANGED), label, f"{path} is taken from.", "pass", longer, shorter)
    for path, (was, now) in {
        "assumptions": ("bounded", "unbounded"),
        "limitations": ("a", "b"),
    }.items():
        text = f"An item of {path} is replaced."
        yield Change((CHANGED, INVENTED, DROPPED), path, text, "pass", {path: [was]}, {path: [now]})
    two, three = {"candidates": ["fail", "pass"]}, {"candidates": ["fail", "pass", "timeout"]}
    rules = (CHANGED, INVENTED, DROPPED, "no-conversion")
    yield Change(rules, "candidates-narrowed", "A candidate is ruled out.", either[1], three, two)
    yield Change(rules, "candidates-widened", "A candidate is added.", either[1], two, three)


def _raised() -> Iterator[Change]:
    for turn, (artifact, (outcome, name)) in enumerate(product(NOT_REAL, TYPICAL.items())):
        text = f"A {artifact} {outcome} becomes real."
        before = {"artifactStatus": artifact, "required": turn % 3 != 2}
        after = before | {"artifactStatus": "real"}
        yield Change(("never-raised-to-real",), f"{artifact}-{outcome}", text, name, before, after)


CHANGES = [*_conversions(), *_facts(), *_raised()]
