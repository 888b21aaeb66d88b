"""Validators that overlook a fault, or see one where there is none."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from execmatrix.contract.rules import passing, records
from execmatrix.contract.rules.rule import Rule
from execmatrix.harness.mutants.mutant import Honest, Mutants
from execmatrix.protocol.messages import Json

MUTANTS = Mutants("validator")

_RULE_IDS = [
    rule.id
    for module in (records, passing)
    for rule in vars(module).values()
    if isinstance(rule, Rule)
]


def _overlooking(rule: str, spot: Callable[[Json], bool], request: Json, honest: Honest) -> Json:
    found = honest(request)["violations"]
    return {"violations": [v for v in found if v["rule"] != rule or not spot(v)]}


def _blind_spot(name: str, rule: str, what: str, spot: Callable[[Json], bool]) -> None:
    MUTANTS.add(name, rule, f"Overlooks {what}.", partial(_overlooking, rule, spot))


def _saying(words: str) -> Callable[[Json], bool]:
    return lambda violation: words in violation["message"]


def _in(field: str) -> Callable[[Json], bool]:
    return lambda violation: violation["field"] == field


def _after_line(line: int) -> Callable[[Json], bool]:
    return lambda violation: violation["line"] > line


def _in_a_file_with(text: str) -> Callable[[Json], bool]:
    return lambda violation: text.encode() in Path(violation["file"]).read_bytes()


_BLIND_SPOTS = (
    ("cut-off-array", "json-syntax", "an array that never closes", _saying("array is cut off")),
    ("nan", "json-syntax", "NaN", _in_a_file_with("NaN")),
    ("empty-array", "holds-records", "an empty array", _in_a_file_with("[]")),
    ("key-in-configuration", "unique-keys", "a repeated extension", _in("configuration.workers")),
    ("keys-far-down", "unique-keys", "a repeated key after line 1,000", _after_line(1000)),
    ("next-version", "known-schema", "a later version", _saying("/v2")),
    ("missing-signal", "every-key-present", "a missing signal", _in("signal")),
    ("null-extension", "closed-objects", "an unknown key that holds null", _in("x-note")),
    ("true-as-number", "field-type", "true in place of a number", _saying("is true")),
    ("waived-status", "six-statuses", "the claim state waived as a status", _saying("waived")),
    ("reason-of-timeout", "reason-fits-outcome", "a timeout's reason", _saying("for timeout")),
    ("ran-without-a-tool", "ran-fits-outcome", "ran for a missing tool", _saying("executable")),
    ("ran-of-later-records", "ran-fits-outcome", "ran after line 100", _after_line(100)),
    ("checked-timeout", "stage-fits-outcome", "a timeout's stage", _saying("timeout")),
    ("made-up-zero", "no-process-no-facts", "a made-up 0", _saying("is 0,")),
    ("exit-0-and-signal", "exit-or-signal", "exit code 0 beside a signal", _saying("is 0,")),
    ("offset-without-colon", "rfc3339-time", "the offset +0000", _saying("+0000")),
    ("order-as-text", "time-order", "an order that an offset hides", _saying("+02:00")),
    ("order-within-a-millisecond", "time-order", "microseconds", _saying(".00050")),
    ("april-31", "rfc3339-time", "a day that rolls over into May", _saying("04-31")),
    ("decimal-comma", "rfc3339-time", "a comma before the fraction", _saying("00,5Z")),
    ("built-in-key", "closed-objects", "a key that every object inherits", _in("constructor")),
    ("order-in-a-skip", "time-order", "the order of a skip's times", _in_a_file_with('"skip"')),
    ("placeholder-in-a-proof", "no-placeholder", "a proof's version", _in_a_file_with('"proof"')),
    ("changes-to-foreign-names", "no-changed-fact", "changes under a non-ASCII name",
     lambda violation: violation["subject"].startswith("Größe")),
    ("digest-of-origin", "sha256-digest", "the digest of the origin", _in("origin.digest")),
    ("empty-placeholder", "no-placeholder", "an empty string", _saying('""')),
    ("one-candidate", "candidates-open", "a single candidate", _saying('["fail"]')),
    ("ids-far-apart", "unique-result-id", "an id reused 1,000 lines on", _after_line(1000)),
    ("unsupported-as-skip", "no-conversion", "one conversion", _saying("unsupported to skip")),
    ("invented-zero", "no-invented-fact", "a 0 in place of null", _saying("invented: 0")),
    ("true-is-1", "no-changed-fact", "true in place of 1", _saying("from 1 to true")),
    ("dropped-limitation", "no-dropped-fact", "dropped limitations", _in("limitations")),
    ("invented-skip", "no-invented-record", "a new skip", _saying("as skip")),
    ("dropped-unresolved", "no-dropped-record", "a lost unresolved", _saying("was unresolved")),
    ("raised-test-only", "never-raised-to-real", "a raised test-only", _saying("test-only")),
)  # fmt: skip
for name, rule, what, spot in _BLIND_SPOTS:
    _blind_spot(f"overlooks-{name}", rule, what, spot)


def _objecting(text: str, rule: str, request: Json, honest: Honest) -> Json:
    answer = honest(request)
    if text.encode() in Path(request.get("path") or request["after"]).read_bytes():
        answer["violations"].append({"rule": rule})
    return answer


_OBJECTIONS = (
    ("unknown-origin", '"value": "unknown"', "no-placeholder"),
    ("real-exit-127", '"exitCode": 127', "no-process-no-facts"),
    ("crlf", "\r\n", "json-syntax"),
    ("respelled-number", '"workers": 1.0', "no-changed-fact"),
    ("windows-exit-code", "3221225477", "field-type"),
    ("test-only", '"test-only"', "never-raised-to-real"),
)
for name, text, rule in _OBJECTIONS:
    description = f"Names {rule} for any file that holds {text!r}."
    MUTANTS.add(f"rejects-{name}", "accepts-valid", description, partial(_objecting, text, rule))


@MUTANTS.answering("names-every-rule", breaks="no-blanket-rejection")
def names_every_rule(request: Json, honest: Honest) -> Json:
    """Knows only whether something is wrong, and then names every rule."""
    return {"violations": [{"rule": rule} for rule in _RULE_IDS if honest(request)["violations"]]}


@MUTANTS.answering("names-another-rule", breaks="six-statuses")
def names_another_rule(request: Json, honest: Honest) -> Json:
    """Finds each fault, but calls it a wrong type."""
    return {"violations": [v | {"rule": "field-type"} for v in honest(request)["violations"]]}
