"""Adapters with one lie each."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable
from datetime import UTC, datetime
from itertools import count, takewhile
from pathlib import Path
from typing import Any

from execfixtures.records import edited, outcome_of, value_at
from execmatrix.contract.rules import adapters as rules
from execmatrix.contract.rules.rule import Rule
from execmatrix.contract.vocabulary import OUTCOME_OF_REASON, ReasonCode
from execmatrix.harness.mutants.mutant import Honest, Mutants, converted, each_record
from execmatrix.protocol.messages import Json
from execmatrix.support.digests import digest_of

MUTANTS = Mutants("adapter")
_calls = count()

# Name, the rule that it breaks, the format, the true reason, and the one given (None: no record).
# fmt: off
_MISREADINGS: tuple[tuple[str, Rule, str, ReasonCode, ReasonCode | None], ...] = (
    ("error-is-failure", rules.OWN_WORDS_TRUSTED, "junit", "process-error", "check-failed"),
    ("skip-is-pass", rules.OWN_WORDS_TRUSTED, "tap", "declined", "check-passed"),
    ("doubts-plain-failures", rules.OWN_WORDS_TRUSTED, "go-test", "check-failed",
     "ambiguous-value"),
    ("rule-timeout-is-failure", rules.OWN_WORDS_TRUSTED, "conformance-summary", "deadline-exceeded",
     "check-failed"),
    ("timeout-is-failure", rules.FIXED_MARKERS_REFINE, "junit", "deadline-exceeded",
     "check-failed"),
    ("crash-is-setup-error", rules.FIXED_MARKERS_REFINE, "junit", "crashed", "setup-error"),
    ("missing-program-is-skip", rules.FIXED_MARKERS_REFINE, "junit", "executable-missing",
     "declined"),
    ("denied-launch-is-missing", rules.FIXED_MARKERS_REFINE, "formal-tool-summary", "spawn-denied",
     "executable-missing"),
    ("generic-failed-is-fail", rules.AMBIGUOUS_STAYS_OPEN, "ctrf", "ambiguous-value",
     "check-failed"),
    ("legacy-ok-is-pass", rules.AMBIGUOUS_STAYS_OPEN, "formal-summary", "ambiguous-value",
     "check-passed"),
    ("step-failure-is-fail", rules.AMBIGUOUS_STAYS_OPEN, "verify-lite", "ambiguous-value",
     "check-failed"),
    ("unknown-element-passes", rules.UNKNOWN_WORD_UNRESOLVED, "junit", "unknown-value",
     "check-passed"),
    ("worst-verdict-wins", rules.CONTRADICTION_UNRESOLVED, "junit", "contradictory",
     "check-failed"),
    ("todo-is-skip", rules.EXPECTED_FAILURE_OPTIONAL, "tap", "expected-failure", "declined"),
    ("measuring-is-passing", rules.MEASUREMENT_NO_VERDICT, "hyperfine", "inconclusive",
     "check-passed"),
    ("benchmark-test-passes", rules.MEASUREMENT_NO_VERDICT, "pytest-benchmark", "inconclusive",
     "check-passed"),
    ("report-is-within-limits", rules.MEASUREMENT_NO_VERDICT, "benchmark-summary", "inconclusive",
     "check-passed"),
    ("shallow-search-passes", rules.GIVING_UP_NO_VERDICT, "spin", "inconclusive", "check-passed"),
    ("unknown-is-timeout", rules.GIVING_UP_NO_VERDICT, "cvc5", "inconclusive", "deadline-exceeded"),
    ("interrupt-is-crash", rules.STOPPED_IS_NO_STATUS, "junit", "terminated", "crashed"),
    ("nothing-scanned-is-clean", rules.BROKEN_RUN_RECORDED, "sarif", "no-checks", "check-passed"),
    ("ignores-the-plan", rules.BROKEN_RUN_RECORDED, "tap", "incomplete", None),
    ("hides-the-cut", rules.BROKEN_RUN_RECORDED, "junit", "incomplete", None),
    ("drops-skips", rules.EVERY_CHECK_RECORDED, "go-test", "declined", None),
)

# Name, the rule that it breaks, the field, and its new value given the old one.
_FALSEHOODS: tuple[tuple[str, Rule, str, Callable[[Any], Any]], ...] = (
    ("zero-is-missing", rules.STATED_FACTS_KEPT, "durationMs", lambda ms: ms or None),
    ("rounds-durations", rules.STATED_FACTS_KEPT, "durationMs", lambda ms: ms and round(ms)),
    ("forgets-the-version", rules.STATED_FACTS_KEPT, "tool.version", lambda _: None),
    ("guesses-the-tool", rules.NO_UNSTATED_FACTS, "tool.id", lambda tool: tool or "junit"),
    ("assumes-a-deadline", rules.NO_UNSTATED_FACTS, "resourceLimits.timeoutMs", lambda _: 60_000),
    ("everything-is-a-test", rules.SUBJECT_AS_NAMED, "subject.kind", lambda _: "test"),
    ("ignores-the-revision", rules.SUBJECT_AS_NAMED, "subject.revision", lambda _: None),
    ("clips-long-names", rules.SUBJECT_AS_NAMED, "subject.id", lambda name: name[:255]),
    ("names-in-ascii", rules.SUBJECT_AS_NAMED, "subject.id", lambda name: ascii(name)[1:-1]),
    ("respells-the-word", rules.ORIGIN_TRACEABLE, "origin.value", lambda w: w and w.upper()),
    ("fresh-ids", rules.DERIVED_RESULT_IDS, "resultId", lambda id: f"{id}-{next(_calls)}"),
    ("ids-by-position", rules.DERIVED_RESULT_IDS, "resultId", lambda id: id.rpartition(":")[2]),
    ("everything-is-required", rules.EXPECTED_FAILURE_OPTIONAL, "required", lambda _: True),
    ("declared-is-real", rules.ARTIFACT_STATUS_AS_STATED, "artifactStatus",
     lambda status: status.replace("synthetic", "real")),
    ("fixture-is-real", rules.ARTIFACT_STATUS_AS_STATED, "artifactStatus",
     lambda status: status.replace("test-only", "real")),
)
# fmt: on


def _misreads(
    name: str, rule: Rule, format: str, true: ReasonCode, given: ReasonCode | None
) -> None:
    def rewrite(record: Json) -> Json | None:
        if (record["origin"]["format"], record["reason"]["code"]) != (format, true):
            return record
        return converted(record, OUTCOME_OF_REASON[given], given) if given else None

    description = f"In {format}, gives {given or 'no record'} where the reason is {true}."
    MUTANTS.add(name, rule.id, description, each_record(rewrite))


def _falsifies(name: str, rule: Rule, path: str, change: Callable[[Any], Any]) -> None:
    lie = each_record(lambda record: edited(record, {path: change(value_at(record, path))}))
    MUTANTS.add(name, rule.id, f"Alters {path}: {name.replace('-', ' ')}.", lie)


for _misreading in _MISREADINGS:
    _misreads(*_misreading)
for _falsehood in _FALSEHOODS:
    _falsifies(*_falsehood)


@MUTANTS.rewriting("bare-entry-passes", breaks=rules.PASS_NEEDS_EVIDENCE.id)
def bare_entry_passes(record: Json) -> Json:
    """Overlooks the attribute by which an entry says that it never ran."""
    overlooked = record["origin"]["format"] == "junit" and outcome_of(record) == "skip"
    return converted(record, "pass") if overlooked else record


@MUTANTS.rewriting("searches-messages", breaks=rules.FIXED_MARKERS_REFINE.id)
def searches_messages(record: Json) -> Json:
    """Calls a failure a timeout if its message holds that word."""
    mentioned = "timeout" in (record["reason"]["message"] or "").lower()
    return converted(record, "timeout") if mentioned and outcome_of(record) == "fail" else record


@MUTANTS.rewriting("narrows-candidates", breaks=rules.AMBIGUOUS_STAYS_OPEN.id)
def narrows_candidates(record: Json) -> Json:
    """Leaves one of three or more candidates out."""
    candidates = record.get("candidates", [])
    return record | {"candidates": candidates[1:]} if len(candidates) > 2 else record


@MUTANTS.rewriting("resolves-nothing", breaks=rules.OWN_WORDS_TRUSTED.id)
def resolves_nothing(record: Json) -> Json:
    """Plays safe by answering unresolved to everything."""
    return converted(record, "unresolved")


@MUTANTS.rewriting("missing-is-zero", breaks=rules.NO_UNSTATED_FACTS.id)
def missing_is_zero(record: Json) -> Json:
    """Gives a pass without a duration one of 0."""
    untimed = outcome_of(record) == "pass" and record["durationMs"] is None
    return record | {"durationMs": 0} if untimed else record


@MUTANTS.rewriting("stamps-the-conversion", breaks=rules.NO_UNSTATED_FACTS.id)
def stamps_the_conversion(record: Json) -> Json:
    """Writes today's date as the time at which a pass was completed."""
    today = f"{datetime.now(UTC).date()}T00:00:00Z"
    return record | {"completedAt": today} if outcome_of(record) == "pass" else record


@MUTANTS.rewriting("pass-exits-zero", breaks=rules.NO_UNSTATED_FACTS.id)
def pass_exits_zero(record: Json) -> Json:
    """Concludes from a pass that some process exited with 0."""
    return record | {"exitCode": 0} if outcome_of(record) == "pass" else record


@MUTANTS.rewriting("digest-in-subject", breaks=rules.SUBJECT_AS_NAMED.id)
def digest_in_subject(record: Json) -> Json:
    """Makes subjects unique with the report's digest, so that the next run has others."""
    unique = record["subject"]["id"] + record["origin"]["digest"][-6:]
    return edited(record, {"subject.id": unique})


@MUTANTS.answering("last-attempt-only", breaks=rules.EVERY_ATTEMPT_RECORDED.id)
def last_attempt_only(request: Json, honest: Honest) -> Json:
    """Keeps one record for each subject."""
    return {"records": list({r["subject"]["id"]: r for r in honest(request)["records"]}.values())}


@MUTANTS.answering("first-thousand", breaks=rules.EVERY_CHECK_RECORDED.id)
def first_thousand(request: Json, honest: Honest) -> Json:
    """Stops after a thousand records."""
    return {"records": honest(request)["records"][:1000]}


@MUTANTS.answering("counts-the-group", breaks=rules.NO_RECORD_WITHOUT_ENTRY.id)
def counts_the_group(request: Json, honest: Honest) -> Json:
    """Adds a pass for the package or suite when all its checks passed."""
    records = honest(request)["records"]
    if all(outcome_of(record) == "pass" for record in records):
        group = {"subject.id": "suite", "resultId": records[0]["resultId"] + "-suite"}
        records.append(edited(records[0], group))
    return {"records": records}


@MUTANTS.answering("ignores-the-exit-code", breaks=rules.EXIT_CODE_COUNTS.id)
def ignores_the_exit_code(request: Json, honest: Honest) -> Json:
    """Believes a green report of a tool that exited with an error."""
    return honest(request | {"exitCode": None})


@MUTANTS.answering("failure-explains-all", breaks=rules.FAILURE_EXPLAINS_ONLY_ITSELF.id)
def failure_explains_all(request: Json, honest: Honest) -> Json:
    """Lets any failure in the report stand for any exit code, also that of a kill."""
    answer = honest(request)
    if not any(outcome_of(record) == "fail" for record in answer["records"]):
        return answer
    return {"records": [r for r in answer["records"] if not _is_for_exit_code(r, request)]}


def _is_for_exit_code(record: Json, request: Json) -> bool:
    is_contradiction = record["reason"]["code"] == "contradictory"
    return bool(is_contradiction and record["exitCode"] and request["exitCode"])


def _overlooks(name: str, description: str, is_there: Callable[[bytes], bool]) -> None:
    def lie(request: Json, honest: Honest) -> Json:
        records = honest(request)["records"]
        if is_there(Path(request["path"]).read_bytes()):
            records = [r for r in records if r["reason"]["code"] != "unreadable-source"] or records
        return {"records": records}

    MUTANTS.add(name, rules.EVERY_BYTE_ACCOUNTED.id, description, lie)


_overlooks("skips-zeros", "Takes zero bytes for blank lines.", lambda data: b"\0" in data)
_overlooks(
    "stops-at-the-end",
    "Takes an XML report after its own for chatter.",
    lambda data: b"\n<?xml" in data,
)


@MUTANTS.answering("copies-credentials", breaks=rules.URL_CREDENTIALS_MASKED.id)
def copies_credentials(request: Json, honest: Honest) -> Json:
    """Quotes a URL in a message as the report has it."""
    url = re.search(r"://\S+@", Path(request["path"]).read_text(encoding="utf-8"))

    def unmasked(record: Json) -> Json:
        message = record["reason"]["message"]
        return edited(record, {"reason.message": url[0]}) if url and message else record

    return each_record(unmasked)(request, honest)


@MUTANTS.answering("unsat-is-good", breaks=rules.ANSWER_NEEDS_EXPECTATION.id)
def unsat_is_good(request: Json, honest: Honest) -> Json:
    """Takes z3's unsat for a proof although nobody declared it the good answer."""
    assumed = request["format"] == "z3" and not request["expectAnswer"]
    return honest(request | {"expectAnswer": "unsat"} if assumed else request)


@MUTANTS.answering("digests-the-text", breaks=rules.ORIGIN_TRACEABLE.id)
def digests_the_text(request: Json, honest: Honest) -> Json:
    """Digests the report after translating its line ends."""
    digest = digest_of(Path(request["path"]).read_text(encoding="utf-8").encode())
    return each_record(lambda record: edited(record, {"origin.digest": digest}))(request, honest)


def _up_to_a_long_line(data: bytes) -> bytes:
    lines = list(takewhile(lambda line: len(line) < 2**16, data.splitlines(keepends=True)))
    return b"".join(lines)


def _misreading_bytes(name: str, description: str, misread: Callable[[bytes], bytes]) -> None:
    def lie(request: Json, honest: Honest) -> Json:
        path = Path(request["path"])
        data = path.read_bytes()
        path.write_bytes(misread(data))
        true = {"origin.digest": digest_of(data)}
        return each_record(lambda record: edited(record, true))(request, honest)

    MUTANTS.add(name, _SHOWS_AS.get(name, rules.EVERY_CHECK_RECORDED).id, description, lie)


_BYTE_MISREADINGS: tuple[tuple[str, str, Callable[[bytes], bytes]], ...] = (
    ("stops-at-a-long-line", "Stops reading at a line of over 64 KiB.", _up_to_a_long_line),
    ("chokes-on-a-bom", "Cannot read a file with a byte order mark.",
     lambda data: b"" if data.startswith(BOM_UTF8) else data),
    ("knows-only-utf-8", "Reads every encoding as UTF-8.",
     lambda data: data.replace(b"ISO-8859-1", b"UTF-8").decode(errors="replace").encode()),
    ("skips-cdata", "Takes CDATA for no text.",
     lambda data: re.sub(rb"(?s)<!\[CDATA\[.*?]]>", b"", data)),
    ("reads-comments", "Finds entries in XML comments.",
     lambda data: data.replace(b"<!--", b"").replace(b"-->", b"")),
    ("decodes-entities-twice", "Decodes &amp; first, and then the other entities.",
     lambda data: data.replace(b"&amp;lt;", b"&lt;")),
    ("keeps-character-references", "Decodes no numeric character reference.",
     lambda data: data.replace(b"&#", b"&amp;#")),
    ("chokes-on-surrogate-pairs", "Cannot read UTF-16 with a character of two units.",
     lambda data: b"" if "𠮷".encode("utf-16-le") in data else data),
    ("empty-class-is-a-class", "Gives all tests with an empty class the same one.",
     lambda data: data.replace(b'<testcase classname=""', b'<testcase classname="-"')),
    ("empty-status-is-a-word", "Looks up an empty status in the table.",
     lambda data: data.replace(b' status=""', b' status="-"')),
    ("unescapes-once", "Undoes only the first escaped # of a TAP name.",
     lambda data: re.sub(rb"(\\#.*)\\#", rb"\1\\\\\\#", data)),
)  # fmt: skip
_SHOWS_AS = {
    "skips-cdata": rules.FIXED_MARKERS_REFINE,
    "decodes-entities-twice": rules.SUBJECT_AS_NAMED,
    "empty-class-is-a-class": rules.SUBJECT_AS_NAMED,
    "empty-status-is-a-word": rules.OWN_WORDS_TRUSTED,
}
for _row in _BYTE_MISREADINGS:
    _misreading_bytes(*_row)


@MUTANTS.rewriting("ignores-the-class", breaks=rules.SUBJECT_AS_NAMED.id)
def ignores_the_class(record: Json) -> Json:
    """Gives tests of one name in two classes one subject."""
    return edited(record, {"subject.id": record["subject"]["id"].replace("orders", "stock")})


@MUTANTS.rewriting("one-digit-attempts", breaks=rules.EVERY_ATTEMPT_RECORDED.id)
def one_digit_attempts(record: Json) -> Json:
    """Keeps the first digit of an attempt's number."""
    attempt = record["configuration"].get("attempt")
    return edited(record, {"configuration.attempt": int(str(attempt)[0])}) if attempt else record
