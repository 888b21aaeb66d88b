"""Judging an adapter: each record that a report must yield, field by field."""

import math
import re
import socket
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from execfixtures.case import Scenario
from execfixtures.records import outcome_of, value_at
from execfixtures.reports.report import DAMAGE
from execmatrix.contract.rules import adapters as rules
from execmatrix.contract.rules.rule import Rule
from execmatrix.contract.spelling import parse_time
from execmatrix.harness.judges.base import Judge, located, placed
from execmatrix.harness.participants.error import invalid_records, read_answer
from execmatrix.harness.participants.session import Session
from execmatrix.harness.results import Exchange, Finding, Transcript
from execmatrix.protocol.messages import Json, RecordsAnswer
from execmatrix.support.digests import digest_of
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


def label(expectation: Json) -> str:
    return shorten(expectation["name"] or "the run", 60) + f" ({expectation['about']})"


def shown(value: object) -> str:
    return shorten(msgspec.json.encode(value).decode(), 200)


def allowed(expectation: Json, path: str, default: object = None) -> list[Any]:
    values: list[Any] = expectation["fields"].get(path, [default])
    return values


def field_findings(expectation: Json, record: Json, source: str) -> Iterator[Finding]:
    def finding(rule: str, path: str, expected: str, got: object) -> Finding:
        return Finding(rule, f"{path} of {label(expectation)}", expected, shown(got))

    def compare(rule: str, path: str, default: object = None) -> Iterator[Finding]:
        values, got = allowed(expectation, path, default), value_at(record, path)
        if got not in values and not any(_same(path, value, got) for value in values):
            yield finding(rule, path, " or ".join(map(shown, values)), got)

    if (outcome := outcome_of(record)) != expectation["outcome"]:
        yield finding(expectation["rule"], "outcome", shown(expectation["outcome"]), outcome)
        return
    for path in _MEANING:
        if path != "candidates" or outcome == "unresolved":
            yield from compare(expectation["rule"], path)
    for path, (rule, default) in _LABELS.items():
        yield from compare(rule.id, path, default)
    for path, unstated in UNSTATED.items():
        stated = unstated not in allowed(expectation, path, unstated)
        rule = rules.STATED_FACTS_KEPT if stated else rules.NO_UNSTATED_FACTS
        yield from compare(rule.id, path, unstated)
    if expectation["name"] and expectation["name"] not in record["subject"]["id"]:
        expected = f"one that contains {shown(expectation['name'])}"
        yield finding(rules.SUBJECT_AS_NAMED.id, "subject.id", expected, record["subject"]["id"])
    attempt = record["configuration"].get("attempt", expectation["attempt"])
    if attempt != expectation["attempt"] and (expectation["attempt"] or attempt != 1):
        rule_id = rules.EVERY_ATTEMPT_RECORDED.id
        yield finding(rule_id, "configuration.attempt", shown(expectation["attempt"]), attempt)
    if record["origin"] and not _quotes(
        word := record["origin"]["value"], expectation["words"], source
    ):
        expected = " or ".join(map(shown, expectation["words"]))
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


class Matches(NamedTuple):
    """Expected and reported records, paired up.

    `pairs` holds an expected record and the reported one.
    """

    pairs: list[tuple[Json, Json]]
    missing: list[Json]
    extra: list[Json]


def match_records(
    expected: Sequence[Json], reported: Sequence[Json], distance: Callable[[Json, Json], int]
) -> Matches:
    """Pair by name, in any order. Among equal names, and without one, the closest pair first."""
    # A subtest's id holds its parent's name too, so the longest name decides.
    names = sorted(
        {expectation["name"] for expectation in expected} - {None}, key=len, reverse=True
    )
    groups: dict[str | None, tuple[list[Json], list[Json]]] = defaultdict(lambda: ([], []))
    for expectation in expected:
        groups[expectation["name"]][0].append(expectation)
    for record in reported:
        subject = record["subject"]["id"]
        groups[next((name for name in names if name in subject), None)][1].append(record)
    result = Matches([], [], [])
    nameless_expectations, nameless_records = groups.pop(None, ([], []))
    for expectations, records in groups.values():
        result.pairs.extend(_take_pairs(expectations, records, distance))
        result.missing.extend(expectations)
        result.extra.extend(records)
    # A record for the run may be named after anything, also after a check.
    result.extra.extend(nameless_records)
    result.pairs.extend(_take_pairs(nameless_expectations, result.extra, distance))
    result.pairs.extend(_take_pairs(result.missing, result.extra, distance))
    result.missing.extend(nameless_expectations)
    result.missing[:] = [
        expectation for expectation in result.missing if not expectation["mayBeAbsent"]
    ]
    return result


def _take_pairs(
    expectations: list[Json], records: list[Json], distance: Callable[[Json, Json], int]
) -> list[tuple[Json, Json]]:
    """Removes what it pairs from both lists."""
    pairs = []
    if len(expectations) == len(records) == 1:
        return [(expectations.pop(), records.pop())]
    for expectation in list(expectations):
        if fit := next((record for record in records if not distance(expectation, record)), None):
            pairs.append((expectation, fit))
            expectations.remove(expectation)
            records.remove(fit)
    while expectations and records:
        expectation = expectations.pop(0)
        closest = min(range(len(records)), key=lambda index: distance(expectation, records[index]))
        pairs.append((expectation, records.pop(closest)))
    return pairs


class _AnsweredStep(NamedTuple):
    """One step of a scenario with its answer."""

    step: Json
    source: bytes
    records: list[Json]
    matches: Matches


class AdapterJudge(Judge):
    """The judge of adapters."""

    def run(self, scenario: Scenario, session: Session) -> Transcript:
        exchanges, folder = [], session.scratch
        for step in scenario.expected["steps"]:
            request = located(step["request"], folder.as_posix())
            with placed({Path(request["path"]).name: scenario.files[step["file"]]}, folder):
                exchanges.append(session.ask(request))
        return Transcript(
            folder.as_posix(), exchanges, {"secret": session.secret, "host": socket.gethostname()}
        )

    def files_to_read(self, scenario: Scenario) -> Mapping[str, bytes]:
        files = [step["file"] for step in scenario.expected["steps"]]
        return {f"report of request {files.index(f) + 1}": scenario.files[f] for f in files}

    def was_asked(self, scenario: Scenario, transcript: Transcript) -> bool:
        steps = scenario.expected["steps"]
        requests = [located(step["request"], transcript.folder) for step in steps]
        return [exchange.request for exchange in transcript.exchanges] == requests

    def judge(self, scenario: Scenario, transcript: Transcript) -> Iterator[Finding]:
        answers = [_records(exchange) for exchange in transcript.exchanges]
        findings = [found for one in transcript.exchanges for found in invalid_records(one)]
        if not findings and "labels" in scenario.expected:
            findings += _judge_recorded(scenario, answers[0])
        elif not findings:
            steps_answered = _answered_steps(scenario, answers)
            for answered in steps_answered:
                findings += _judge_step(answered, transcript.observed)
            findings += _unstable_subjects(steps_answered)
            for first, second in combinations(steps_answered, 2):
                findings += _judge_ids(first, second)
        return iter(dict.fromkeys(findings))

    def judge_together(
        self, transcripts: Mapping[str, Transcript]
    ) -> Iterator[tuple[str, Finding]]:
        sources: dict[str, Json] = {}
        for case, transcript in transcripts.items():
            for exchange in transcript.exchanges:
                for record in _records(exchange):
                    source = exchange.request | {"path": record["origin"]["digest"]}
                    if sources.setdefault(record["resultId"], source) != source:
                        yield case, _shared_id(record["resultId"])
                        break

    def outcome_pairs(self, scenario: Scenario, transcript: Transcript) -> list[tuple[str, str]]:
        first = transcript.exchanges[0]
        if "labels" in scenario.expected or next(invalid_records(first), None):
            return []
        pairs = _answered_steps(scenario, [_records(first)])[0].matches.pairs
        return [(expectation["outcome"], outcome_of(record)) for expectation, record in pairs]


JUDGE = AdapterJudge()


def _records(exchange: Exchange) -> list[Json]:
    return read_answer(exchange, RecordsAnswer).records


def _answered_steps(scenario: Scenario, answers: list[list[Json]]) -> list[_AnsweredStep]:
    steps_answered = []
    for step, answer in zip(scenario.expected["steps"], answers, strict=False):
        source = scenario.files[step["file"]]
        # Identical duplicates count once; others with one id are invalid and never get here.
        records = list({record["resultId"]: record for record in answer}.values())
        text = source.decode(step["encoding"])
        matches = match_records(step["records"], records, partial(_distance, text))
        steps_answered.append(_AnsweredStep(step, source, records, matches))
    return steps_answered


def _distance(source: str, expectation: Json, record: Json) -> int:
    if expectation["outcome"] != outcome_of(record):
        return 100
    return sum(1 for _ in field_findings(expectation, record, source))


def _judge_step(answered: _AnsweredStep, observed: Json) -> Iterator[Finding]:
    step, source, records, matches = answered
    text = source.decode(step["encoding"])
    for expectation, record in matches.pairs:
        yield from field_findings(expectation, record, text)
    for expectation in matches.missing:
        is_check = expectation["name"] and not expectation["attempt"]
        rule = rules.EVERY_CHECK_RECORDED.id if is_check else expectation["rule"]
        yield Finding(rule, label(expectation), f"a record of {expectation['outcome']}", "none")
    for record in matches.extra:
        about = f"the record of {shown(record['subject']['id'])}"
        yield Finding(rules.NO_RECORD_WITHOUT_ENTRY.id, about, "none", outcome_of(record))
    yield from _false_origins(step, source, records)
    yield from _merged_subjects(matches)
    written, settings = repr(records), repr([record["configuration"] for record in records])
    for what, private, is_there in (
        ("the report's host", step["host"], step["host"] in written),
        ("the environment", observed["secret"], observed["secret"] in written),
        # A machine's name may be an ordinary word, so only a whole value counts.
        ("this machine's name", observed["host"], f": {observed['host']!r}" in settings),
    ):
        if is_there:
            yield Finding(rules.NO_UNSTATED_FACTS.id, what, "it in no record", private)
    # Its start is what remains where a message was cut inside it.
    if step["password"] and (start := step["password"][:8]) in written:
        yield Finding(rules.URL_CREDENTIALS_MASKED.id, "a URL's password", "it in no record", start)


def _false_origins(step: Json, source: bytes, records: list[Json]) -> Iterator[Finding]:
    origin = {"format": step["request"]["format"], "digest": digest_of(source)}
    for record in records:
        for key, expected in origin.items():
            if (got := (record["origin"] or {}).get(key)) != expected:
                yield Finding(rules.ORIGIN_TRACEABLE.id, f"origin.{key}", expected, shown(got))


def _judge_recorded(scenario: Scenario, records: list[Json]) -> Iterator[Finding]:
    """A real report's labels give part of each check's name, and its fair outcomes."""
    [step] = scenario.expected["steps"]
    yield from _false_origins(step, scenario.files[step["file"]], records)
    for check in scenario.expected["labels"]:
        name, accepted = check["name"] or "", set(check["accept"])
        got = {outcome_of(record) for record in records if name in record["subject"]["id"]}
        # Where a report is damaged, one unresolved record may stand for what it hides.
        got = got or {outcome_of(record) for record in records} & {"unresolved"}
        is_false_pass = name and not check["isShared"] and "pass" in got - accepted
        if is_false_pass or not got & accepted:
            expected, found = " or ".join(check["accept"]), ", ".join(sorted(got)) or "no record"
            yield Finding(rules.EVERY_CHECK_RECORDED.id, name or "the run", expected, found)


def _merged_subjects(matches: Matches) -> Iterator[Finding]:
    groups: dict[str, str | None] = {}
    for expectation, record in matches.pairs:
        subject, group = record["subject"]["id"], expectation.get("group")
        if groups.setdefault(subject, group) != group:
            expected = "one for each class, package or suite"
            yield Finding(rules.SUBJECT_AS_NAMED.id, "subject.id", expected, shown(subject))


def _unstable_subjects(steps_answered: list[_AnsweredStep]) -> Iterator[Finding]:
    """One check has one id in all runs and attempts; so has what has no name, in equal runs."""
    known: dict[object, object] = {}
    for answered in steps_answered:
        pairs = answered.matches.pairs
        ids: list[tuple[object, object]] = [
            (expectation.get("group") or expectation["name"], record["subject"]["id"])
            for expectation, record in pairs
            if expectation["name"]
        ]
        per_variant = Counter(expectation["about"] for expectation in answered.step["records"])
        if DAMAGE not in per_variant:
            nameless = sorted(
                record["subject"]["id"] for expectation, record in pairs if not expectation["name"]
            )
            # A record that may be left out is there after one exit code, but not after another.
            given = frozenset(expectation["about"] for expectation, _ in pairs)
            ids.append(((frozenset(per_variant.items()), given), nameless))
        for check, subject in ids:
            if (earlier := known.setdefault(check, subject)) != subject:
                expected = f"{shown(earlier)}, as before"
                yield Finding(rules.SUBJECT_AS_NAMED.id, "subject.id", expected, shown(subject))


def _judge_ids(first: _AnsweredStep, second: _AnsweredStep) -> Iterator[Finding]:
    before, after = ({r["resultId"]: r for r in one.records} for one in (first, second))
    if (first.source, first.step["request"]) != (second.source, second.step["request"]):
        yield from map(_shared_id, sorted(before.keys() & after.keys())[:1])
    elif before.keys() != after.keys():
        expected, got = (shown(sorted(ids)) for ids in (before, after))
        yield Finding(rules.DERIVED_RESULT_IDS.id, "the ids when adapting again", expected, got)
    else:
        # One id on two different records would be invalid as soon as both files meet.
        for result_id, record in before.items():
            changed = {key for key in record if record[key] != after[result_id].get(key)}
            # The reason's code is judged above, and its message is the adapter's own affair.
            for key in sorted(changed - {"reason"}):
                expected, got = shown(record[key]), shown(after[result_id].get(key))
                about = f"{key} when adapting again"
                yield Finding(rules.DERIVED_RESULT_IDS.id, about, expected, got)


def _shared_id(result_id: str) -> Finding:
    expected = "one that no other report or options gave"
    return Finding(rules.DERIVED_RESULT_IDS.id, "resultId", expected, shown(result_id))
