"""Writing a sample report from a list of checks, with the records that it must yield."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

from execfixtures.case import Json
from execfixtures.records import time_at
from execfixtures.reports.dialect import Dialect, SampleEntry, Variant, filled
from execfixtures.reports.expected import CONTRADICTORY, NO_CHECKS, UNREADABLE, ExpectedRecord
from execfixtures.seeded_random import SeededRandom
from execfixtures.tables import PROCESS_FACTS

Timing = Literal["stated", "zero", "absent"]
# The start of 2024, from which `time_at` counts.
_EPOCH_MS = 1_704_067_200_000
_IN_THE_HEAD = ("tool.id", "tool.version", "subject.revision")
# The codes of timeout(1), of a shell that cannot launch a program, and of signals.
_FIRST_RESERVED_CODE = 124
DAMAGE = "the damage"
CALM = frozenset({"pass", "skip", "unsupported"})


class SampleCheck(NamedTuple):
    """One check to write into a sample report."""

    variant: Variant
    name: str
    timing: Timing = "stated"


@dataclass(frozen=True)
class SampleReport:
    """A report's text and the records that it must yield.

    `records` are ExpectedRecords in plain JSON, with every value filled in.
    """

    dialect: Dialect
    text: str
    records: list[Json]
    host: str
    # What the report says that each check took, also where no record can hold it.
    durations: list[float]
    exit_code: int | None = None
    revision: str | None = None
    # A credential in the text, which no record may repeat.
    password: str | None = None
    encoding: str = "utf-8"

    @property
    def content(self) -> bytes:
        """The file's bytes. Only XML is written in an encoding that lacks some characters."""
        return self.text.encode(self.encoding, "xmlcharrefreplace")

    def at_revision(self, revision: str) -> Self:
        """The user names the revision, which counts where the report states none."""
        records = [
            record | {"fields": {"subject.revision": [revision]} | record["fields"]}
            for record in self.records
        ]
        return replace(self, records=records, revision=revision)

    def after_exit(self, code: int) -> Self:
        """The user gives the tool's exit code, which a record for the whole run may repeat."""
        records = []
        for record in self.records:
            codes = {"exitCode": [*record["fields"].get("exitCode", [None]), code]}
            records.append(
                record if record["name"] else record | {"fields": record["fields"] | codes}
            )
        if expected := self._exit_code_record(code):
            expected = expected.stating("exitCode", code).quoting(None, str(code))
            records.append(_expected(expected, "the exit code", self._run_fields(), {}))
        return replace(self, records=records, exit_code=code)

    def _exit_code_record(self, code: int) -> ExpectedRecord | None:
        """Tools differ in their codes, so between the clear cases the record is optional."""
        trouble = [r for r in self.records if is_required(r) and r["outcome"] not in CALM]
        if not trouble:
            return CONTRADICTORY.of_run().under("exit-code-counts") if code else None
        expected = CONTRADICTORY.of_run().under("failure-explains-only-itself")
        last_attempts = {r["name"]: r["attempt"] for r in self.records if r["attempt"]}
        final = [r for r in trouble if r["attempt"] in (None, last_attempts.get(r["name"]))]
        tools = self._run_fields().get("tool.id", [])
        if code == 0 or (code == 1 and final and "cargo-nextest" not in tools):
            return None
        is_other_trouble = code >= _FIRST_RESERVED_CODE or tools == ["pytest"]
        only_failures = all(record["outcome"] == "fail" for record in final)
        return expected if not final or (is_other_trouble and only_failures) else expected.at_most()

    @property
    def is_damaged(self) -> bool:
        return any(record["about"] == DAMAGE for record in self.records)

    def place_of(self, name: str) -> int:
        """Where the name is first mentioned; the middle, if the format has fixed names."""
        return self.text.index(name) if name in self.text else len(self.text) // 2

    def before_line_of(self, name: str) -> str:
        return self.text[: self.text.rfind("\n", 0, self.place_of(name)) + 1]

    def damaged(self, text: str) -> Self:
        """Only this text arrived. A reader may keep the checks in it, or give up at once."""
        kept = [record for record in self.records if record["name"] and record["name"] in text]
        return self._with_damage(text, kept, "broken-run-recorded")

    def beside(self, before: str, after: str) -> Self:
        """The whole report, in one file with bytes that are not its own."""
        return self._with_damage(before + self.text + after, self.records, "every-byte-accounted")

    def _with_damage(self, text: str, kept: list[Json], rule: str) -> Self:
        kept = [
            record | {"mayBeAbsent": True, "fields": _partly_read(record["fields"])}
            for record in kept
        ]
        expected = (
            UNREADABLE.of_run()
            .under(rule)
            .stating("reason.code", "unreadable-source", "incomplete")
            .stating("subject.kind", self.dialect.kind, "other")
        )
        damage = _expected(expected, DAMAGE, _partly_read(self._run_fields()), {})
        # One cut can show twice, as an entry with no end and as a count that is not met.
        return replace(self, text=text, records=[*kept, damage, damage | {"mayBeAbsent": True}])

    def _run_fields(self) -> Json:
        """What a record that stands for the run, and for no entry, shares with the others."""
        fields = self.records[0]["fields"]
        return {path: fields[path] for path in _IN_THE_HEAD if path in fields} | {
            "subject.kind": list(dict.fromkeys([self.dialect.kind, *fields["subject.kind"]])),
            "artifactStatus": list(dict.fromkeys(["real", *fields.get("artifactStatus", [])])),
        }


def _partly_read(fields: Json) -> Json:
    """What a report says of the whole run may lie behind the damage."""
    return fields | {path: [*fields[path], None] for path in _IN_THE_HEAD if path in fields}


def is_required(record: Json) -> bool:
    return True in record["fields"].get("required", [True])


def write_report(
    dialect: Dialect, checks: Sequence[SampleCheck], rng: SeededRandom
) -> SampleReport:
    began = rng.number(0, 10**10)
    run = {
        "host": f"runner-{rng.token(8)}",
        "commit": rng.token(40),
        "version": f"{rng.number(1, 30)}.{rng.number(0, 30)}.{rng.number(0, 30)}",
        "stamp": time_at(began),
    }
    samples = [
        SampleEntry(check.variant, run | _values(check, began + 100_000 * place, rng))
        for place, check in enumerate(checks, 1)
    ]
    shared = {"subject.kind": (dialect.kind,), **dialect.fields}
    records = [
        _expected(expected.under(expected.rule or variant.rule), variant.id, shared, values)
        for variant, values in samples
        for expected in variant.expectations
    ]
    if dialect.when_clean and all(record["outcome"] == "pass" for record in records):
        records.append(_expected(dialect.when_clean, "a clean run", shared, run))
    elif not records:
        expected = NO_CHECKS.of_run().under("broken-run-recorded")
        records.append(_expected(expected, "no-checks", shared, run))
    durations = [values["ms"] for _, values in samples if values["ms"] is not None]
    return SampleReport(dialect, dialect.write(samples, run), records, run["host"], durations)


def _values(check: SampleCheck, start: int, rng: SeededRandom) -> Json:
    # With a fraction, so that rounding to whole milliseconds shows.
    micros = {"stated": rng.number(1, 99_000) * 1000 + 250, "zero": 0}.get(check.timing)
    whole = (micros or 0) // 1000
    return {
        "name": check.name,
        "ms": None if micros is None else micros / 1000,
        "whole_ms": None if micros is None else whole,
        "seconds": None if micros is None else micros / 1_000_000,
        "start": time_at(start),
        "end": time_at(start + whole + 2),
        "start_epoch": _EPOCH_MS + start,
        "end_epoch": _EPOCH_MS + start + whole + 2,
    }


def _expected(expected: ExpectedRecord, about: str, shared: Json, values: Json) -> Json:
    fields = {**shared, **expected.fields}
    if fields["stage"][0] in ("planned", "attempted"):
        fields |= dict.fromkeys(PROCESS_FACTS, (None,))
    return {
        "about": about,
        "rule": expected.rule,
        "name": filled(expected.name, values),
        "outcome": expected.outcome,
        "fields": {k: filled(v, values) for k, v in fields.items() if list(v) != [None]},
        "words": filled(expected.words, values),
        "attempt": expected.attempt,
        "mayBeAbsent": expected.may_be_absent,
    }
