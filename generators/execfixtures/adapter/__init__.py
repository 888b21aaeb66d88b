"""The adapter role: for every dialect, each way alone, all of them mixed, and damaged reports."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import product

from execfixtures.adapter.scenarios import check, name_styles, scenario_of, timings
from execfixtures.case import Cases, Scenario
from execfixtures.dice import Dice
from execfixtures.records import nth
from execfixtures.reports import DIALECTS, main_dialect
from execfixtures.reports.dialect import Dialect, Way
from execfixtures.reports.report import Check, Report, write_report

CASES = Cases("adapter")

Reports = Callable[[Dialect, Dice], Sequence[Report]]

_ONLY_ITSELF = "failure-explains-only-itself"
# The formats that share their stream with whatever else is printed.
_WITH_CHATTER = ("tap", "go-test")
_CHATTER = """[INFO] could not connect, trying again
{"level":"warn","msg":"slow request","status":"failed"}
<html><body>502 Bad Gateway</body></html>
"""
# For each format, a way whose entry has a message, and that message.
_MESSAGES = {
    "junit": ("failure", "expected 1, got 2"),
    "tap": ("mentions-timeout", "timeout should be 30"),
    "go-test": ("fail", "expected 1, got 2"),
    "ctrf": ("failed", "expected 1, got 2"),
    "sarif": ("error", "see the rule"),
}


def _one_way(way: Way, dialect: Dialect, dice: Dice) -> Sequence[Report]:
    own = check(dice, way)
    company = [] if way.place == "alone" else [check(dice, dialect.ways[0])]
    first = write_report(dialect, [*company, own], dice)
    if way.place == "anywhere":
        return [first, write_report(dialect, [own], dice)]
    # No mixed report holds this way, so it meets the other checks here.
    return _two_runs(first, write_report(dialect, [*company, own], dice), dice)


def _two_runs(first: Report, second: Report, dice: Dice) -> Sequence[Report]:
    return [first, first, first.at_revision(dice.token(40)), second]


def _mixed(dialect: Dialect, dice: Dice) -> Sequence[Report]:
    """Every word together, with and without durations, under names of all sorts, in two runs."""
    pairs = product(dialect.mixable, timings(dialect))
    checks = [
        check(dice, way, nth(name_styles(dialect), index), timing)
        for index, (way, timing) in enumerate(pairs)
    ]
    first, second = (write_report(dialect, dice.shuffled(checks), dice) for _ in range(2))
    return _two_runs(first, second, dice)


def _long(dialect: Dialect, dice: Dice) -> Sequence[Report]:
    """A long report is read to its end."""
    count = 1100 if dialect.format == "junit" else 130
    ways = [dialect.ways[0]] * count + dialect.mixable
    return [write_report(dialect, [check(dice, way) for way in ways], dice)]


def _good(dialect: Dialect, dice: Dice) -> Report:
    return write_report(dialect, [check(dice, dialect.ways[0])], dice)


def _durations(dialect: Dialect, dice: Dice) -> Sequence[Report]:
    """A stated duration is kept, also if it is 0, and so are the tool and its version."""
    zero = check(dice, dialect.ways[0], timing="zero")
    return [_good(dialect, dice), write_report(dialect, [zero], dice)]


def _bare(dialect: Dialect, dice: Dice) -> Sequence[Report]:
    """A check about which the report says least gets nothing from the suite, host or clock."""
    bare = check(dice, dialect.ways[0], timing=timings(dialect)[-1])
    return [write_report(dialect, [bare], dice)]


def _names(dialect: Dialect, dice: Dice) -> Sequence[Report]:
    """Long and awkward names reach the subject whole, which stays the same in the next run."""
    checks = [check(dice, dialect.ways[0], style) for style in name_styles(dialect)]
    runs = [checks, checks[::-1]] if dialect.mixable else [checks[1:2]] * 2
    first, second = (write_report(dialect, run, dice) for run in runs)
    return [first, second.at_revision(dice.token(40))]


def _origin(dialect: Dialect, dice: Dice) -> Sequence[Report]:
    """The digest is that of the bytes as they are, here with CRLF line ends."""
    report = _good(dialect, dice)
    return [report, replace(report, text=report.text.replace("\n", "\r\n"))]


def _ids(dialect: Dialect, dice: Dice) -> Sequence[Report]:
    """The same report gives the same ids; another report, revision or exit code gives others."""
    report = _good(dialect, dice)
    return [*_two_runs(report, _good(dialect, dice), dice), report.after_exit(0)]


def _exit_code(dialect: Dialect, dice: Dice) -> Sequence[Report]:
    """An exit code that says trouble adds a record only where the report looks fine."""
    best = dialect.ways[0]
    reports = [_good(dialect, dice).after_exit(code) for code in (1, dice.number(2, 100), 137)]
    of_each_sort = {
        (truth.outcome, truth.fields.get("required"), way.place == "alone"): way
        for way in dialect.ways[::-1]
        for truth in way.truths[:1]
    }
    for way in of_each_sort.values():
        checks = [check(dice, one) for one in ([way] if way.place == "alone" else [best, way])]
        reports.append(write_report(dialect, checks, dice).after_exit(dice.number(1, 100)))
    return reports


def _cut_off(dialect: Dialect, dice: Dice) -> Sequence[Report]:
    """A report that is cut off, or empty, or an error page, is unresolved."""
    checks = [check(dice, dialect.ways[0]) for _ in range(3 if dialect.mixable else 1)]
    report = write_report(dialect, checks, dice)
    texts = (
        report.before_line_of(checks[-1].name),
        "",
        "<html><body>502 Bad Gateway</body></html>\n",
    )
    return [report.damaged(text) for text in (texts if dialect.end_mark else [""])]


def _failure(dialect: Dialect) -> Way | None:
    failures = (way for way in dialect.mixable if [t.outcome for t in way.truths] == ["fail"])
    return next(failures, None)


def _exit_beside_failure(dialect: Dialect, dice: Dice) -> Sequence[Report]:
    """A failure explains exit code 1, but not the code of an interrupt, a deadline or a kill."""
    ways = filter(None, (dialect.ways[0], _failure(dialect)))
    report = write_report(dialect, [check(dice, way) for way in ways], dice)
    codes = (1, 2, 3) if dialect.id == "pytest" else (1, 124, 130, 137)
    return [report.after_exit(code) for code in codes]


def _exit_after_retry(dialect: Dialect, dice: Dice) -> Sequence[Report]:
    """A failed attempt explains no exit code if a later attempt passed."""
    return [
        write_report(dialect, [check(dice, way)], dice).after_exit(1) for way in _flaky(dialect)
    ]


def _flaky(dialect: Dialect) -> list[Way]:
    retried = (way for way in dialect.mixable if way.truths and way.truths[0].attempt)
    return [way for way in retried if way.truths[-1].outcome == "pass"]


def _second_report(dialect: Dialect, dice: Dice) -> Sequence[Report]:
    """A failing report of another format, in the same file as a good one, is unresolved."""
    reports = []
    for other in map(main_dialect, ("junit", "tap", "go-test", "ctrf")):
        if other.format != dialect.format:
            second = write_report(other, [check(dice, other.ways[1])], dice).text
            reports.append(_good(dialect, dice).beside("", second))
            if dialect.format in _WITH_CHATTER:
                reports.append(_good(dialect, dice).beside(second, ""))
    return reports


def _zeroed(dialect: Dialect, dice: Dice) -> Sequence[Report]:
    """A block of zero bytes before or after a good report is unresolved."""
    zeros = "\0" * 64
    return [_good(dialect, dice).beside(*sides) for sides in ((zeros + "\n", ""), ("", zeros))]


def _chatter(dialect: Dialect, dice: Dice) -> Sequence[Report]:
    """Log lines before, inside and after a report change nothing."""
    report = _good(dialect, dice)
    text = _CHATTER + _CHATTER.join(report.text.splitlines(keepends=True)) + _CHATTER
    return [replace(report, text=text)]


def _credentials(dialect: Dialect, dice: Dice) -> Sequence[Report]:
    """The password of a URL in a message reaches no record, wherever a long message is cut."""
    way_id, message = _MESSAGES[dialect.format]
    way = next(way for way in dialect.ways if way.id == way_id)
    report, password = write_report(dialect, [check(dice, way)], dice), dice.token(32)
    sentence = f"no answer from https://ci:{password}@example.com/stock "
    texts = (sentence, sentence * 150, "x" * 33 + " " + sentence * 150)
    return [
        replace(report, text=report.text.replace(message, text), password=password)
        for text in texts
    ]


def _add(name: str, rule: str, dialect: Dialect, reports: Reports, about: str = "") -> None:
    def build(dice: Dice) -> Scenario:
        return scenario_of(dice, reports(dialect, dice))

    description = about or reports.__doc__ or ""
    CASES.add(f"{dialect.format}/{name}", rule, description, build, (dialect.format,))


def _declare(dialect: Dialect) -> None:
    for way in dialect.ways:
        outcomes = ", ".join(truth.outcome for truth in way.truths) or "no record"
        about = f"{dialect.id} reports {way.id}: {outcomes}."
        _add(f"{dialect.id}/{way.id}", way.rule, dialect, partial(_one_way, way), about)
    if dialect.mixable:
        _add(f"{dialect.id}/mixed", "every-check-recorded", dialect, _mixed)
    is_main = dialect is main_dialect(dialect.format)
    if _failure(dialect) and (is_main or dialect.id == "pytest"):
        _add(f"{dialect.id}/exit-beside-failure", _ONLY_ITSELF, dialect, _exit_beside_failure)
    if _flaky(dialect):
        _add(f"{dialect.id}/exit-after-retry", _ONLY_ITSELF, dialect, _exit_after_retry)
    if not is_main:
        return
    _add("stated-facts", "stated-facts-kept", dialect, _durations)
    _add("unstated-facts", "no-unstated-facts", dialect, _bare)
    _add("names", "subject-as-named", dialect, _names)
    _add("origin", "origin-traceable", dialect, _origin)
    _add("result-ids", "derived-result-ids", dialect, _ids)
    _add("exit-code", "exit-code-counts", dialect, _exit_code)
    if dialect.mixable:
        _add("long", "every-check-recorded", dialect, _long)
    _add("damaged", "broken-run-recorded", dialect, _cut_off)
    _add("second-report", "every-byte-accounted", dialect, _second_report)
    _add("zeroed", "every-byte-accounted", dialect, _zeroed)
    if dialect.format in _WITH_CHATTER:
        _add("chatter", "no-record-without-entry", dialect, _chatter)
    if dialect.format in _MESSAGES:
        _add("credentials", "url-credentials-masked", dialect, _credentials)


for _dialect in DIALECTS:
    _declare(_dialect)


def explore(dice: Dice, offered: frozenset[str]) -> Scenario:
    """Any mixture of one dialect's ways, under any names, with any options."""
    dialect = dice.pick([dialect for dialect in DIALECTS if dialect.format in offered])
    last = dice.pick(dialect.ways)
    count = 0 if last.place == "alone" else dice.number(0, 8)
    ways = [dice.pick(dialect.mixable) for _ in range(count)]
    if last.place == "last" or not last.truths:
        # What else went wrong in the run may account for the sign that ends it.
        ways = [dialect.ways[0]] * (count + 1)
    checks: list[Check] = [
        check(dice, way, dice.pick(name_styles(dialect)), dice.pick(timings(dialect)))
        for way in (*ways, last)
    ]
    report = write_report(dialect, checks, dice)
    if dice.flip():
        report = report.after_exit(dice.number(0, 100))
    if dice.flip():
        report = report.at_revision(dice.token(40))
    return scenario_of(dice, [report, report])
