"""What an entry means in the light of its whole suite: retries, and entries that never ran."""

from collections import Counter
from collections.abc import Iterator

from execmatrix.contract.meaning import CONTRADICTORY, one_of
from execmatrix.formats.backlog import Backlog, Entry, attempt, with_attempts
from execmatrix.formats.junit.suite import Suite
from execmatrix.formats.signs import SKIPPED

# pytest writes an attempt that it repeated as a bare entry, whatever went wrong.
RETRIED = one_of("fail", "timeout", "tool-error")
_WORDS_OF_TROUBLE = ("failure", "error")


def in_context(backlog: Backlog, suite: Suite) -> Iterator[Entry]:
    if suite.is_dry_run:
        return map(_never_run, backlog)
    if suite.counts_no_pass:
        return map(_never_passed, backlog)
    if "go.version" in suite.properties:
        return with_attempts(backlog)
    repeats = backlog.repeats() if suite.may_hold_retries else None
    retried = _retried(backlog, repeats, suite) if repeats else {}
    return _numbered(backlog, retried) if retried else iter(backlog)


def _never_run(entry: Entry) -> Entry:
    name, meaning, word, locator, _, _, facts = entry
    if meaning.outcome != "pass":
        return entry
    return name, SKIPPED, word, locator, None, "a dry run only lists the test", facts


def _never_passed(entry: Entry) -> Entry:
    name, meaning, word, locator, duration, _, facts = entry
    if meaning.outcome != "pass" or word:
        return entry
    problem = "the entry is bare, but its suite counts no test that passed"
    return name, CONTRADICTORY, word, locator, duration, problem, facts


def _is_teardown(entry: Entry, words_before: list[str | None]) -> bool:
    """pytest gives a second entry to a test that failed and then broke in its teardown."""
    return words_before[-1:] == ["failure"] and (entry[5] or "").startswith("failed on teardown")


def _retried(backlog: Backlog, repeats: set[int], suite: Suite) -> dict[str, int]:
    """The number of attempts of each check that was retried."""
    words: dict[str, list[str | None]] = {}
    teardowns = 0
    for entry in backlog:
        if hash(entry[0]) in repeats and not (entry[6] or {}).keys() & {"carried", "configuration"}:
            before = words.setdefault(entry[0], [])
            if _is_teardown(entry, before):
                teardowns += 1
            else:
                before.append(entry[2])
    # Where every entry is counted, names repeat for another reason, as under `--dist each`.
    all_counted = suite.entries - teardowns == suite.counters.get("tests")

    def is_retry(words: list[str | None]) -> bool:
        return not any(words[:-1]) and (not all_counted or words[-1] in _WORDS_OF_TROUBLE)

    return {name: len(each) for name, each in words.items() if len(each) > 1 and is_retry(each)}


def _numbered(backlog: Backlog, retried: dict[str, int]) -> Iterator[Entry]:
    seen: Counter[str] = Counter()
    for entry in backlog:
        name, meaning, word, locator, duration, message, facts = entry
        if name not in retried:
            yield entry
            continue
        number = seen[name] = min(seen[name] + 1, retried[name])
        if number < retried[name] and meaning.outcome == "pass":
            meaning, message = RETRIED, "the test was run again after this attempt"
        yield name, meaning, word, locator, duration, message, (facts or {}) | attempt(number)
