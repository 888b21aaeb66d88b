"""Formal summaries, v1 and v2: a status and a reason for each runner, without its output."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from execmatrix.contract.meaning import CONTRADICTORY, Meaning, one_of
from execmatrix.contract.records import Record
from execmatrix.formats.carry import carried_record
from execmatrix.formats.glossary import Glossary, Term
from execmatrix.formats.json_report import JsonReport, Shape, at
from execmatrix.formats.legacy import formal_words as words
from execmatrix.formats.legacy.formal_summary_export import Result, overall, result_of
from execmatrix.formats.legacy.versions import require_version
from execmatrix.formats.source import Format, Source

_CAUSES = (
    *words.CAUSES,
    *(Term(word, "fail", words.FAILED, words.FAILED_SMT) for word in ("failed", "ran", "ok=false")),
    *(Term(word, "fail", one_of("tool-error", "invocation-error")) for word in words.REJECTED),
    Term(words.NOT_FOUND, "skip", one_of()),
)
_UNSUPPORTED = ("unsupported", "run_cmd_unsupported")


def _reasons(*reasons: str) -> dict[str, Meaning]:
    return {
        f"{term.word}, {sign}" if sign else term.word: meaning
        for term in _CAUSES
        if term.word in reasons
        for sign, meaning in [("", term.alone), *term.beside.items()]
        if meaning
    }


GLOSSARY = Glossary(
    Term("ok", "pass", words.NO_VERDICT, words.EXIT_ZERO | {"a reason for trouble": CONTRADICTORY}),
    Term("failed", "fail", None, _reasons(
        "failed", "ran", "ok=false", *words.REJECTED, "error", "out_of_memory", *_UNSUPPORTED,
        "timeout", *words.BAD_INPUT,
    )),
    Term("skipped", "skip", None, _reasons(
        *_UNSUPPORTED, *words.ABSENT[:-1], *words.BAD_INPUT, "no_file", "detected"
    )),
    Term("missing", "skip", None, _reasons(words.NOT_FOUND, "jar_not_found", *words.BAD_INPUT)),
    Term("unknown", "skip", one_of(), _reasons("timeout")),
    Term("overall status", "pass", None, {"at odds with the results": CONTRADICTORY}),
)  # fmt: skip


class _Summary(Shape, frozen=True):
    results: Any
    status: str | None = None
    ok: bool | None = None


def read(source: Source) -> Iterator[Record]:
    statuses: Counter[str] = Counter()

    def result(entry: Result, locator: str) -> Iterator[Record]:
        statuses[entry.status] += 1
        if entry.reason and entry.reason.startswith("{"):
            bare = replace(entry, reason=None)
            yield carried_record(source, entry.reason, bare, result_of, entry.name, locator)
        else:
            yield _legacy_record(source, entry, locator)

    report = JsonReport(source, "results")
    require_version(report, "formal-summary/v1", "formal-summary/v2")
    summary = report.part(report.root, _Summary)
    report.name_revision(at(report.root, "metadata", "gitCommit"))
    yield from report.entries(summary.results, "/results", Result, result)
    report.require_whole()
    stated, derived = summary.status, overall(statuses)
    says_ok = {stated and stated == "ok", summary.ok} - {None}
    if says_ok - {derived == "ok"} or stated == "failed" != derived:
        meaning = GLOSSARY.meaning("overall status", "at odds with the results")
        message = f"status is {stated} and ok is {summary.ok}, but the results make it {derived}"
        yield source.run_record(meaning, message, stated)


def _legacy_record(source: Source, entry: Result, locator: str) -> Record:
    name, word, reason = entry.name, entry.status, entry.reason
    signs = words.signs_of(name, entry.code, entry.duration_ms)
    if word != "ok":
        cause = reason or word
        signs = [*(f"{cause}, {sign}" for sign in signs), cause]
    elif entry.code:
        signs = ["a code other than 0"]
    elif reason != "ran" and any(reason == term.word for term in _CAUSES):
        signs = ["a reason for trouble"]
    meaning = GLOSSARY.meaning(word, *signs)
    facts = words.believed(source, name, name, meaning, entry.code, entry.duration_ms)
    return source.record(name, meaning, word, locator, message=reason, **facts)


FORMAT = Format("formal-summary", "a formal summary", "model-check", read, GLOSSARY.words)
