"""One <testsuite>: its counters against its entries, and what that means for each entry."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import repeat

from msgspec.structs import replace

from execmatrix.contract.classification import (
    CONTRADICTORY,
    INCOMPLETE,
    NO_CHECKS,
    PASSED,
    Classification,
    one_of,
)
from execmatrix.formats.base.markers import EXPECTED_FAILURE, SKIPPED
from execmatrix.formats.base.pending import PendingEntries, PendingEntry, as_attempt, with_attempts
from execmatrix.formats.junit import markers

HIDDEN_TO_DO = one_of("pass", "skip")
# Writers that have two of these may count one test under both.
_SKIP_COUNTERS = ("skipped", "skips", "skip", "disabled", "ignored")
_ENGINES = ("JUnit Jupiter", "JUnit Vintage", "JUnit Platform Suite")
LISTED = {"name", "tests"}
# pytest writes an attempt that it repeated as a bare entry, whatever went wrong.
RETRIED = one_of("fail", "timeout", "tool-error")
_WORDS_OF_TROUBLE = ("failure", "error")
_COUNTERS = frozenset(("tests", "failures", "errors", *_SKIP_COUNTERS))


class OpenSuite:
    """A <testsuite> that is being read.

    `path` is the names of the suites from the outermost to this one, each followed by `::`.
    """

    def __init__(self, attributes: Mapping[str, str], path: str, tool: str | None) -> None:
        # node:test's totals, in comments, are added later.
        self.counters = {
            name: int(text)
            for name in _COUNTERS.intersection(attributes)
            if (text := attributes[name].strip().removesuffix(".0")).isdecimal() and len(text) < 20
        }
        # Surefire counts 0 tests for a class that has a nested one, and a repeated name once.
        self._counts_every_test = "surefire-test-report" not in " ".join(attributes.values())
        self.path = path
        self.tool = tool
        self.file = attributes.get("file", "")
        self.properties: dict[str, str] = {}
        # GoogleTest, asked only to list its tests, writes no counter but `tests`.
        self.is_listing = attributes.get("name") == "AllTests" and attributes.keys() == LISTED
        self.is_mypy = attributes.get("name") == "mypy" and "skips" in attributes
        # `cargo test` writes a suite for each program, and JUnit 5 for each engine, even if empty.
        self.is_cargo = attributes.get("name") == attributes.get("package") == "test"
        self.is_engine = attributes.get("name") in _ENGINES
        self.entries = self.passes = self.troubles = self.skips = self.expected_failures = 0
        # By the name of each of Vitest's groups: whether all its tests were skipped.
        self.all_skipped: dict[str, bool] = {}

    def _total(self, one: str, other: str) -> int:
        return self.counters.get(one, 0) + self.counters.get(other, 0)

    @property
    def is_dry_run(self) -> bool:
        return self.is_listing or markers.is_dry_run(self.properties)

    @property
    def counts_no_pass(self) -> bool:
        tests = self.counters.get("tests") if self._counts_every_test else None
        # Without their call phase, pytest's tests are counted only if they skip or break.
        if self.tool == "pytest" and not self.counters.get("failures"):
            return tests is not None and tests <= self._total("skipped", "errors")
        # node:test writes an empty group as a bare entry.
        return tests == 0 or self.counters.get("node-pass") == 0

    @property
    def may_hold_retries(self) -> bool:
        # pytest counts subtests, which may make up for the attempts that it does not count.
        if self.tool:
            return self.tool == "pytest"
        return self._counts_every_test and 0 < self.counters.get("tests", 0) < self.entries

    def count(self, tags: list[str], meaning: Classification | None = None) -> None:
        """Notes what an entry with these elements shows; `meaning` is its last attempt's."""
        troubles = skips = 0
        for tag in tags:
            troubles += tag.endswith(("failure", "error"))
            skips += tag == "skipped"
        self.passes += meaning is PASSED
        self.expected_failures += troubles * (meaning is EXPECTED_FAILURE)
        if meaning and not troubles and not skips:  # An attribute may have said it.
            troubles = meaning.outcome not in ("pass", "skip") and meaning is not INCOMPLETE
            skips = meaning.outcome == "skip"
        self.troubles += troubles
        self.skips += skips

    def run_findings(self) -> Iterator[tuple[Classification, str]]:
        """What the suite says of the run beside its entries."""
        yield from self._discrepancies()
        if self.is_dry_run and self.passes:
            yield NO_CHECKS, "this was a dry run, which runs no test"
        elif ending := markers.ending(self.properties, shows_trouble=self.troubles > 0):
            self.entries = max(self.entries, 1)
            yield ending

    def _discrepancies(self) -> Iterator[tuple[Classification, str]]:
        """What only the counters show. It then counts as shown, so no outer suite repeats it."""
        troubles = self._total("failures", "errors")
        # node:test's totals also count each test that fails because its subtests do.
        if self.troubles == self.expected_failures and self._total("node-fail", "node-cancelled"):
            troubles = max(troubles, self.troubles + 1)
        skips = max(map(self.counters.get, _SKIP_COUNTERS, repeat(0)))
        tests = self.counters.get("tests")
        if troubles > self.troubles:
            yield CONTRADICTORY, "the counters show a failure or error that no entry shows"
        elif skips > self.skips:
            yield CONTRADICTORY, "the counters show a skipped test that no entry shows"
        elif tests and not self.entries:
            yield INCOMPLETE, "the suite counts tests, but holds no entry"
        elif self.tool == "vitest" and self.path and not self.entries:
            yield INCOMPLETE, "the file has no entry, as when its worker crashed"
        elif self.tool == "jest" and self.path and self._uncounted_passes(tests):
            yield HIDDEN_TO_DO, "a bare entry is not counted, so it is a to-do that never ran"
        else:
            return
        self.entries = max(self.entries, 1)
        self.troubles = max(self.troubles, troubles)
        self.skips = max(self.skips, skips)

    def _uncounted_passes(self, tests: int | None) -> bool:
        return bool(tests) and self.passes > (tests or 0) - self._total("failures", "skipped")

    def absorb(self, inner: "OpenSuite") -> None:
        self.is_cargo |= inner.is_cargo
        self.is_engine |= inner.is_engine
        self.entries += inner.entries
        self.troubles += inner.troubles
        self.skips += inner.skips
        self.expected_failures += inner.expected_failures


def in_context(pending: PendingEntries, suite: OpenSuite) -> Iterator[PendingEntry]:
    if suite.is_dry_run:
        return map(_never_run, pending)
    if suite.counts_no_pass:
        return map(_never_passed, pending)
    if "go.version" in suite.properties:
        return with_attempts(pending)
    repeats = pending.repeats() if suite.may_hold_retries else None
    retried = _retried(pending, repeats, suite) if repeats else {}
    return _numbered(pending, retried) if retried else iter(pending)


def _never_run(entry: PendingEntry) -> PendingEntry:
    if entry.meaning.outcome != "pass":
        return entry
    message = "a dry run only lists the test"
    return replace(entry, meaning=SKIPPED, duration_ms=None, message=message)


def _never_passed(entry: PendingEntry) -> PendingEntry:
    if entry.meaning.outcome != "pass" or entry.word:
        return entry
    problem = "the entry is bare, but its suite counts no test that passed"
    return replace(entry, meaning=CONTRADICTORY, message=problem)


def _is_teardown(entry: PendingEntry, words_before: list[str | None]) -> bool:
    """pytest gives a second entry to a test that failed and then broke in its teardown."""
    return words_before[-1:] == ["failure"] and (entry.message or "").startswith(
        "failed on teardown"
    )


def _retried(pending: PendingEntries, repeats: set[int], suite: OpenSuite) -> dict[str, int]:
    """The number of attempts of each check that was retried."""
    words: dict[str, list[str | None]] = {}
    teardowns = 0
    for entry in pending:
        if hash(entry.name) in repeats and not (
            entry.carried or "configuration" in (entry.facts or ())
        ):
            before = words.setdefault(entry.name, [])
            if _is_teardown(entry, before):
                teardowns += 1
            else:
                before.append(entry.word)
    # Where every entry is counted, names repeat for another reason, as under `--dist each`.
    all_counted = suite.entries - teardowns == suite.counters.get("tests")

    def is_retry(words: list[str | None]) -> bool:
        return not any(words[:-1]) and (not all_counted or words[-1] in _WORDS_OF_TROUBLE)

    return {name: len(each) for name, each in words.items() if len(each) > 1 and is_retry(each)}


def _numbered(pending: PendingEntries, retried: dict[str, int]) -> Iterator[PendingEntry]:
    seen: Counter[str] = Counter()
    for entry in pending:
        name = entry.name
        if name not in retried:
            yield entry
            continue
        number = seen[name] = min(seen[name] + 1, retried[name])
        if number < retried[name] and entry.meaning.outcome == "pass":
            message = "the test was run again after this attempt"
            entry = replace(entry, meaning=RETRIED, message=message)
        yield as_attempt(entry, number)
