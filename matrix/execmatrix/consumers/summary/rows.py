"""The records that a summary lists, each with its part in the verdict."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, product
from math import ceil
from typing import Literal, TypeAlias

from msgspec import Struct, msgpack

from execmatrix.consumers.gate.run_log import label_of, source_line
from execmatrix.consumers.gate.verdict import Group, Place, Verdict
from execmatrix.consumers.listing import TROUBLE_FIRST
from execmatrix.consumers.pytest_ids import current_spelling
from execmatrix.contract.records import Record
from execmatrix.contract.vocabulary import ArtifactStatus, Outcome, ReasonCode
from execmatrix.support.secrets import mask_urls
from execmatrix.support.spool import Spool
from execmatrix.support.text import shorten

Effect = Literal["blocking", "flaky", "optional", "tolerated", "passed"]
_SectionKey: TypeAlias = tuple[Outcome, ArtifactStatus, bool]

_REAL_PASS = "pass", "real"
MAX_ROWS = 5000
MAX_TROUBLE = 10_000
_MAX_KEPT = 4 * MAX_TROUBLE
# Messages are whole until they add up to this many characters, and then cut to the width.
_MESSAGE_ROOM = 8_000_000
_MESSAGE_WIDTH = 300


class SummaryRow(Struct, gc=False, rename="camel"):
    """One record. `effect` is its part in the verdict, or None if the verdict does not tell."""

    outcome: Outcome
    code: ReasonCode
    subject: str
    message: str | None
    required: bool
    artifact_status: ArtifactStatus
    job: str | None = None
    file: str | None = None
    line: int | None = None
    effect: Effect | None = None
    # Why it blocks, where its outcome and marks do not say.
    objection: str | None = None

    @property
    def marks(self) -> list[str]:
        marks: list[str] = [] if self.artifact_status == "real" else [self.artifact_status]
        return marks if self.required else [*marks, "optional"]

    @property
    def labels(self) -> list[str]:
        """The marks, and what the gate made of the record."""
        effect = self.effect if self.effect in ("flaky", "tolerated") else None
        return [*self.marks, *filter(None, [effect, self.objection])]


# A row with its file's number, and its subject as a base would spell it.
_Kept: TypeAlias = tuple[SummaryRow, int, str]


class Section(Struct):
    """Records that are alike in outcome and marks. `rows` has the first of them."""

    outcome: Outcome
    artifact_status: ArtifactStatus
    required: bool
    count: int
    rows: list[SummaryRow]

    @property
    def is_trouble(self) -> bool:
        """Whether these are no real passes, and not all are known to be tolerated."""
        if self.outcome == "pass" and self.artifact_status == "real":
            return False
        return sum(row.effect == "tolerated" for row in self.rows) < self.count


class RowCollector:
    """Counts records as the gate reads them, and keeps a bounded number."""

    def __init__(self) -> None:
        self._sections: dict[_SectionKey, Section] = {}
        self._kept: list[_Kept] = []
        self._room = _MESSAGE_ROOM
        # The verdict may yet name some of the records that are past the limit.
        self._overflow = Spool[list[_Kept]](0, msgpack.encode, msgpack.Decoder(list[_Kept]).decode)

    def add(self, batch: list[Record], file: int) -> None:
        sections = self._sections
        limit = min(MAX_TROUBLE, _MAX_KEPT // max(1, len(sections)))
        overflow = []
        for record in batch:
            key = record.outcome, record.artifact_status, record.required
            section = sections.get(key) or sections.setdefault(key, Section(*key, 0, []))
            section.count += 1
            if section.count <= limit and (section.count <= MAX_ROWS or key[:2] != _REAL_PASS):
                section.rows.append(row := _row(record))
                # Passes and skips must not use up the room that a failure needs.
                self._fit(row, is_minor=record.outcome in ("pass", "skip", "unsupported"))
                self._kept.append((row, file, current_spelling(record)))
            elif key[:2] != _REAL_PASS:
                overflow.append((_row(record), file, current_spelling(record)))
        if overflow:
            self._overflow.append(overflow, len(overflow))

    def _fit(self, row: SummaryRow, *, is_minor: bool) -> None:
        if row.message:
            room = self._room - is_minor * _MESSAGE_ROOM * 3 // 4
            row.message = shorten(mask_urls(row.message), max(room, _MESSAGE_WIDTH))
            self._room -= len(row.message)

    def _recover(self, verdict: Verdict) -> None:
        """Keep the blockers and flaky records that came past the limit, too."""
        wanted = Counter(
            (place.subject, group.code, place.job)
            for group in [*verdict.blockers, *verdict.flaky]
            for place in group.places
        )
        for row, file, spelling in chain.from_iterable(self._overflow) if wanted else ():
            jobs = row.job or verdict.input_jobs.get(file), None
            keys = product((row.subject, spelling), [row.code], jobs)
            if key := next((key for key in keys if wanted.get(key)), None):
                wanted[key] -= 1
                self._fit(row, is_minor=False)
                self._kept.append((row, file, spelling))

    def sections(self) -> list[Section]:
        return sorted(
            self._sections.values(),
            key=lambda s: (
                (s.outcome, s.artifact_status) == _REAL_PASS,
                not s.required,
                TROUBLE_FIRST.index(s.outcome),
                s.artifact_status,
            ),
        )

    def rows(self, verdict: Verdict) -> list[SummaryRow]:
        """The rows whose effect is known. A blocker that came too late to be kept is among them."""
        jobs = set(verdict.jobs)
        self._recover(verdict)
        waiting: dict[object, deque[SummaryRow]] = defaultdict(deque)
        # Of two records with one name, the verdict means the one that is more likely to block.
        kept = sorted(self._kept, key=lambda k: (not k[0].required, k[0].artifact_status == "real"))
        for row, file, spelling in kept:
            row.job = row.job or verdict.input_jobs.get(file)
            job = row.job if row.job in jobs else None
            is_real_pass = (row.outcome, row.artifact_status) == _REAL_PASS
            for subject in {row.subject, spelling}:
                waiting[subject, row.outcome, row.code, job, is_real_pass].append(row)

        def row_at(place: Place, group: Group) -> SummaryRow:
            sorts = [False] if group.objection == "not-real" else [False, True]
            for job, is_real_pass in product((place.job, None), sorts):
                alike = waiting.get((place.subject, group.outcome, group.code, job, is_real_pass))
                while alike:
                    if (row := alike.popleft()).effect is None:
                        return row
            return _row_of(place, group)

        named: dict[Effect, list[Group]] = {
            "blocking": verdict.blockers,
            "flaky": verdict.flaky,
            "tolerated": verdict.tolerated,
            "optional": verdict.optional,
        }
        rows = []
        # The effects that have records beyond those that the verdict names.
        unnamed: dict[object, set[tuple[Effect, str | None]]] = defaultdict(set)
        for effect, groups in named.items():
            for group in groups:
                is_plain = group.objection in ("not-a-pass", "not-real")
                objection = None if is_plain else group.objection
                for place in group.places:
                    rows.append(row := row_at(place, group))
                    row.effect, row.objection, row.job = effect, objection, place.job
                if group.count > len(group.places):
                    unnamed[group.outcome, group.code].add((effect, objection))
        for row, _, _ in self._kept:
            if row.effect is None:
                _infer_effect(row, unnamed[row.outcome, row.code])
                rows += [row] if row.effect else []
        return rows


def _row(record: Record) -> SummaryRow:
    return SummaryRow(
        record.outcome,
        record.reason.code,
        record.subject.id,
        record.reason.message,
        record.required,
        record.artifact_status,
        label_of(record) or None,
        *source_line(record),
    )


def _infer_effect(row: SummaryRow, possible: set[tuple[Effect, str | None]]) -> None:
    if row.outcome == "pass" and row.artifact_status == "real":
        if not any(objection for _, objection in possible):
            row.effect = "passed"
        return
    if len(possible) > 1:
        possible = {each for each in possible if (each[0] == "optional") != row.required}
    if len(possible) == 1:
        [(row.effect, row.objection)] = possible


def _row_of(place: Place, group: Group) -> SummaryRow:
    status: ArtifactStatus = "real"
    if group.objection == "not-real":
        status = "test-only" if group.detail == "test-only" else "synthetic"
    return SummaryRow(
        group.outcome,
        group.code,
        place.subject,
        place.message,
        group.code != "expected-failure",
        status,
        file=place.file,
        line=place.line,
    )


def share_rows(rows: Iterable[SummaryRow], limit: int) -> list[SummaryRow]:
    """At most `limit` rows, failures first. No reason is cut while a commoner one gets more."""
    by_reason = defaultdict(list)
    for row in sorted(rows, key=lambda row: TROUBLE_FIRST.index(row.outcome)):
        by_reason[row.outcome, row.code].append(row)
    return list(_shares(list(by_reason.values()), max(limit, 0)))


def _shares(lists: Sequence[list[SummaryRow]], limit: int) -> Iterator[SummaryRow]:
    allowed = {}
    for position, rows in enumerate(sorted(lists, key=len)):
        allowed[id(rows)] = min(len(rows), ceil(limit / (len(lists) - position)))
        limit -= allowed[id(rows)]
    for rows in lists:
        yield from rows[: allowed[id(rows)]]
