"""Holding every field of one adapted record against the truth."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from execfixtures.records import outcome_of, value_at
from execmatrix.contract.rules import adapters as rules
from execmatrix.contract.rules.rule import Rule
from execmatrix.contract.spelling import parse_time
from execmatrix.harness.transcript import Finding
from execmatrix.protocol.messages import Json
from execmatrix.support.text import shorten

# What the format's table gives beside the outcome.
_MEANING = ("reason.code", "candidates", "stage", "ran")
# Each fact's value where the report states none.
UNSTATED: Mapping[str, Any] = {
    "startedAt": None, "completedAt": None, "durationMs": None, "exitCode": None, "signal": None,
    "tool.id": None, "tool.version": None, "tool.source": None, "inputDigests": {},
    "outputDigest": None, "resourceLimits.timeoutMs": None, "assumptions": [],
}  # fmt: skip
_LABELS: Mapping[str, tuple[Rule, Any]] = {
    "required": (rules.EXPECTED_FAILURE_OPTIONAL, True),
    "artifactStatus": (rules.ARTIFACT_STATUS_AS_STATED, "real"),
    "subject.kind": (rules.SUBJECT_AS_NAMED, None),
    "subject.revision": (rules.SUBJECT_AS_NAMED, None),
}
_TOKEN = re.compile(r"\w+")


def label(truth: Json) -> str:
    return shorten(truth["name"] or "the run", 60) + f" ({truth['about']})"


def shown(value: object) -> str:
    return shorten(msgspec.json.encode(value).decode(), 200)


def allowed(truth: Json, path: str, default: object = None) -> list[Any]:
    values: list[Any] = truth["fields"].get(path, [default])
    return values


def field_findings(truth: Json, record: Json, source: str) -> Iterator[Finding]:
    def finding(rule: str, path: str, expected: str, got: object) -> Finding:
        return Finding(rule, f"{path} of {label(truth)}", expected, shown(got))

    def compare(rule: str, path: str, default: object = None) -> Iterator[Finding]:
        values, got = allowed(truth, path, default), value_at(record, path)
        if got not in values and not any(_same(path, value, got) for value in values):
            yield finding(rule, path, " or ".join(map(shown, values)), got)

    if (outcome := outcome_of(record)) != truth["outcome"]:
        yield finding(truth["rule"], "outcome", shown(truth["outcome"]), outcome)
        return
    for path in _MEANING:
        if path != "candidates" or outcome == "unresolved":
            yield from compare(truth["rule"], path)
    for path, (rule, default) in _LABELS.items():
        yield from compare(rule.id, path, default)
    for path, unstated in UNSTATED.items():
        stated = unstated not in allowed(truth, path, unstated)
        rule = rules.STATED_FACTS_KEPT if stated else rules.NO_UNSTATED_FACTS
        yield from compare(rule.id, path, unstated)
    if truth["name"] and truth["name"] not in record["subject"]["id"]:
        expected = f"one that contains {shown(truth['name'])}"
        yield finding(rules.SUBJECT_AS_NAMED.id, "subject.id", expected, record["subject"]["id"])
    attempt = record["configuration"].get("attempt", truth["attempt"])
    if attempt != truth["attempt"] and (truth["attempt"] or attempt != 1):
        rule_id = rules.EVERY_ATTEMPT_RECORDED.id
        yield finding(rule_id, "configuration.attempt", shown(truth["attempt"]), attempt)
    if record["origin"] and not _quotes(word := record["origin"]["value"], truth["words"], source):
        expected = " or ".join(map(shown, truth["words"]))
        yield finding(rules.ORIGIN_TRACEABLE.id, "origin.value", expected, word)


def _same(path: str, expected: Any, got: Any) -> bool:
    """Spellings of one fact: seconds times 1000 in floating point, a time zone, a letter case."""
    if expected is None or got is None:
        return False
    match path:
        case "durationMs" | "resourceLimits.timeoutMs":
            return math.isclose(expected, got, rel_tol=1e-9)
        case "startedAt" | "completedAt":
            return parse_time(expected) == parse_time(got)
        case "tool.id":
            return bool(expected.casefold() == got.casefold())
        case "assumptions":
            return sorted(expected) == sorted(got)
    return False


def _quotes(value: str | None, words: list[str | None], source: str) -> bool:
    """One of the entry's words, alone or within more of the report's own text."""
    if value in words:
        return True
    if value is None:
        return False
    tokens = _TOKEN.findall(value)
    phrase = f" {' '.join(tokens)} "
    holds_word = any(f" {' '.join(_TOKEN.findall(word))} " in phrase for word in words if word)
    negated = tokens[:1] == ["not"] and not any(word and word.startswith("not") for word in words)
    return holds_word and not negated and all(token in source for token in tokens)
