"""Cases for adapters: each dialect's variants, alone and mixed, and damaged reports."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import product, zip_longest

from execfixtures.case import FOLDER, Cases, Scenario
from execfixtures.levels import MARKERS
from execfixtures.records import URLS_WITH_PASSWORDS, nth
from execfixtures.reports import DIALECTS, main_dialect
from execfixtures.reports.dialect import Dialect, Variant
from execfixtures.reports.recorded import RecordedReport, recorded_reports
from execfixtures.reports.report import SampleCheck, SampleReport, Timing, write_report
from execfixtures.reports.spellings import as_saved, ill_formed, in_other_spelling
from execfixtures.seeded_random import SeededRandom

_PLAIN_NAMES = ("checkStock_{}", "Prüft_größe_{}_検査𠮷", "timeout_error_skipped_{}_failed")
_FREE_NAMES = (
    """keeps <b> & "{}" [it's 1/2] 🙂""",
    "keeps &lt; and  %s in 2 - {}",
    "spells out " + "one more step, " * 20 + "{}",
)

CASES = Cases("adapter")
Reports = Callable[[Dialect, SeededRandom], Sequence[SampleReport]]
_ONLY_ITSELF = "failure-explains-only-itself"
_WINDOWS_CRASH = 0xC000_0005
# The formats that share their stream with whatever else is printed.
_WITH_CHATTER = ("tap", "go-test")
_CHATTER = """[INFO] could not connect, trying again
{"level":"warn","msg":"slow request","status":"failed"}
<html><body>502 Bad Gateway</body></html>
okay, retrying: the cache is not ok
not okay: 1..3 workers may Bail out!

1..3 workers are idle
"""
# For each format, a variant whose entry has a message, and that message.
_MESSAGES = {
    "junit": ("failure", "expected 1, got 2"),
    "tap": ("mentions-timeout", "timeout should be 30"),
    "go-test": ("fail", "expected 1, got 2"),
    "ctrf": ("failed", "expected 1, got 2"),
    **dict.fromkeys(
        ("cargo-test", "trx", "nunit", "jest", "playwright", "rspec", "cucumber"),
        ("failed", "expected 1, got 2"),
    ),
    **dict.fromkeys(("xunit-net", "testng", "robot"), ("fail", "expected 1, got 2")),
    "mocha": ("failure", "expected 1, got 2"),
    "sarif": ("error", "see the rule"),
}
# Further places for a message: by variant, its words.
_OTHER_MESSAGES = {
    "junit": {
        "failure-with-text-only": "more", "error": "no database", "skipped": "not ready",
        "flaky-failure": "not yet", "suite-error": "the suite did not load",
    },
    "tap": {"skip": "not ready", "failing-to-do": "later", "bail-out": "no database"},
}  # fmt: skip


def name_styles(dialect: Dialect) -> tuple[str, ...]:
    return _PLAIN_NAMES + (_FREE_NAMES if dialect.free_names else ())


def timings(dialect: Dialect) -> tuple[Timing, ...]:
    return ("stated", "zero") if dialect.always_timed else ("stated", "zero", "absent")


def check(
    rng: SeededRandom, variant: Variant, style: str = _PLAIN_NAMES[0], timing: Timing = "stated"
) -> SampleCheck:
    return SampleCheck(variant, style.format(rng.token(10)), timing)


def scenario_of(rng: SeededRandom, reports: Sequence[SampleReport]) -> Scenario:
    """The request is the first step's. Neither the path nor the files' names tell anything."""
    path = f"{FOLDER}/{rng.token(12)}"
    files = {report.content: rng.token(12) for report in reports}
    steps = [
        {
            "file": files[report.content],
            "request": {
                "type": "adapt",
                "format": report.dialect.format,
                "path": path,
                "exitCode": report.exit_code,
                "expectAnswer": report.dialect.expect_answer,
                "revision": report.revision,
            },
            "encoding": report.encoding,
            "host": report.host,
            "password": report.password,
            "records": report.records,
        }
        for report in reports
    ]
    contents = {name: content for content, name in files.items()}
    return Scenario(steps[0]["request"], {"steps": steps}, contents)  # type: ignore[arg-type]


def _one_variant(variant: Variant, dialect: Dialect, rng: SeededRandom) -> Sequence[SampleReport]:
    own = check(rng, variant)
    company = [] if variant.place == "alone" else [check(rng, dialect.variants[0])]
    first = write_report(dialect, [*company, own], rng)
    if variant.place == "anywhere":
        return [first, _with_crlf(write_report(dialect, [own], rng))]
    # No mixed report holds this variant, so it meets the other checks here.
    return _two_runs(first, _with_crlf(write_report(dialect, [*company, own], rng)), rng)


def _two_runs(
    first: SampleReport, second: SampleReport, rng: SeededRandom
) -> Sequence[SampleReport]:
    return [first, first, first.at_revision(rng.token(40)), second]


def _mixed(dialect: Dialect, rng: SeededRandom) -> Sequence[SampleReport]:
    """Every word together, with and without durations, under names of all sorts, in two runs."""
    pairs = product(dialect.mixable, timings(dialect))
    checks = [
        check(rng, variant, nth(name_styles(dialect), index), timing)
        for index, (variant, timing) in enumerate(pairs)
    ]
    first, second = (write_report(dialect, rng.shuffled(checks), rng) for _ in range(2))
    return _two_runs(first, _with_crlf(second), rng)


def _with_crlf(report: SampleReport) -> SampleReport:
    return replace(report, text=report.text.replace("\n", "\r\n"))


def _long(dialect: Dialect, rng: SeededRandom) -> Sequence[SampleReport]:
    """A long report is read to its end."""
    count = 1100 if dialect.format == "junit" else 130
    variants = [dialect.variants[0]] * count + dialect.mixable
    return [write_report(dialect, [check(rng, variant) for variant in variants], rng)]


def _good(dialect: Dialect, rng: SeededRandom) -> SampleReport:
    return write_report(dialect, [check(rng, dialect.variants[0])], rng)


def _durations(dialect: Dialect, rng: SeededRandom) -> Sequence[SampleReport]:
    """A stated duration is kept, also if it is 0, and so are the tool and its version."""
    zero = check(rng, dialect.variants[0], timing="zero")
    return [_good(dialect, rng), write_report(dialect, [zero], rng)]


def _bare(dialect: Dialect, rng: SeededRandom) -> Sequence[SampleReport]:
    """A check about which the report says least gets nothing from the suite, host or clock."""
    bare = check(rng, dialect.variants[0], timing=timings(dialect)[-1])
    return [write_report(dialect, [bare], rng)]


def _names(dialect: Dialect, rng: SeededRandom) -> Sequence[SampleReport]:
    """Long and awkward names reach the subject whole, which stays the same in the next run."""
    checks = [check(rng, dialect.variants[0], style) for style in name_styles(dialect)]
    runs = [checks, checks[::-1]] if dialect.mixable else [checks[1:2]] * 2
    first, second = (write_report(dialect, run, rng) for run in runs)
    return [first, second.at_revision(rng.token(40))]


def _origin(dialect: Dialect, rng: SeededRandom) -> Sequence[SampleReport]:
    """The digest is that of the bytes as they are, here with CRLF line ends."""
    report = _good(dialect, rng)
    return [report, _with_crlf(report)]


def _ids(dialect: Dialect, rng: SeededRandom) -> Sequence[SampleReport]:
    """The same report gives the same ids; another report, revision or exit code gives others."""
    report = _good(dialect, rng)
    return [*_two_runs(report, _good(dialect, rng), rng), report.after_exit(0)]


def _exit_code(dialect: Dialect, rng: SeededRandom) -> Sequence[SampleReport]:
    """An exit code that says trouble adds a record only where the report looks fine."""
    best = dialect.variants[0]
    codes = (1, rng.number(2, 100), 137, 256, -9, _WINDOWS_CRASH)
    reports = list(map(_good(dialect, rng).after_exit, codes))
    of_each_sort = {
        (expected.outcome, expected.fields.get("required"), variant.place == "alone"): variant
        for variant in dialect.variants[::-1]
        for expected in variant.expectations[:1]
    }
    for variant in of_each_sort.values():
        checks = [
            check(rng, one) for one in ([variant] if variant.place == "alone" else [best, variant])
        ]
        reports.append(write_report(dialect, checks, rng).after_exit(rng.number(1, 100)))
    return reports


def _cut_off(dialect: Dialect, rng: SeededRandom) -> Sequence[SampleReport]:
    """A report that is cut off, or empty, or an error page, is unresolved."""
    checks = [check(rng, dialect.variants[0]) for _ in range(3 if dialect.mixable else 1)]
    report = write_report(dialect, checks, rng)
    texts = (
        report.before_line_of(checks[-1].name),
        "",
        " \n\n",
        "<html><body>502 Bad Gateway</body></html>\n",
        *(ill_formed(report.text).values() if dialect.format == "junit" else ()),
    )
    return [report.damaged(text) for text in (texts if dialect.end_mark else [""])]


def _failure(dialect: Dialect) -> Variant | None:
    failures = (
        variant
        for variant in dialect.mixable
        if [t.outcome for t in variant.expectations] == ["fail"]
    )
    return next(failures, None)


def _exit_beside_failure(dialect: Dialect, rng: SeededRandom) -> Sequence[SampleReport]:
    """A failure explains exit code 1, but not the code of an interrupt, a deadline or a kill."""
    variants = filter(None, (dialect.variants[0], _failure(dialect)))
    report = write_report(dialect, [check(rng, variant) for variant in variants], rng)
    codes = (1, 2, 3) if dialect.id == "pytest" else (0, 1, 124, 130, 137, 255, _WINDOWS_CRASH)
    return [report.after_exit(code) for code in codes]


def _exit_after_retry(dialect: Dialect, rng: SeededRandom) -> Sequence[SampleReport]:
    """A failed attempt explains no exit code if a later attempt passed."""
    return [
        write_report(dialect, [check(rng, variant)], rng).after_exit(1)
        for variant in _flaky(dialect)
    ]


def _flaky(dialect: Dialect) -> list[Variant]:
    retried = (
        variant
        for variant in dialect.mixable
        if variant.expectations and variant.expectations[0].attempt
    )
    return [variant for variant in retried if variant.expectations[-1].outcome == "pass"]


def _second_report(dialect: Dialect, rng: SeededRandom) -> Sequence[SampleReport]:
    """A failing report of another format, in the same file as a good one, is unresolved."""
    reports = []
    for other in map(main_dialect, ("junit", "tap", "go-test", "ctrf")):
        if other.format != dialect.format:
            second = write_report(other, [check(rng, other.variants[1])], rng).text
            reports.append(_good(dialect, rng).beside("", second))
            if dialect.format in _WITH_CHATTER:
                reports.append(_good(dialect, rng).beside(second, ""))
    return reports


def _zeroed(dialect: Dialect, rng: SeededRandom) -> Sequence[SampleReport]:
    """A block of zero bytes before or after a good report is unresolved."""
    zeros = "\0" * 64
    return [_good(dialect, rng).beside(*sides) for sides in ((zeros + "\n", ""), ("", zeros))]


def _chatter(dialect: Dialect, rng: SeededRandom) -> Sequence[SampleReport]:
    """Log lines before, inside and after a report change nothing."""
    report = _good(dialect, rng)
    text = _CHATTER + _CHATTER.join(report.text.splitlines(keepends=True)) + _CHATTER
    return [replace(report, text=text)]


def _credentials(dialect: Dialect, rng: SeededRandom) -> Sequence[SampleReport]:
    """The password of a URL in a message reaches no record, wherever a long message is cut."""
    variant_id, message = _MESSAGES[dialect.format]
    variant = _variant(dialect, variant_id)
    report, password = write_report(dialect, [check(rng, variant)], rng), rng.token(32)
    sentence = f"no answer from https://ci:{password}@example.com/stock "
    urls = (url.format(password) for url in URLS_WITH_PASSWORDS)
    texts = (sentence, sentence * 150, "x" * 33 + " " + sentence * 150, *urls)
    written = [report.text.replace(message, text) for text in texts]
    reports = [replace(report, text=text, password=password) for text in written]
    for other_id, words in _OTHER_MESSAGES.get(dialect.format, {}).items():
        other = write_report(dialect, [check(rng, _variant(dialect, other_id))], rng)
        reports.append(replace(other, text=other.text.replace(words, sentence), password=password))
    return reports


def _variant(dialect: Dialect, id: str) -> Variant:
    return next(variant for variant in dialect.variants if variant.id == id)


def _saved(dialect: Dialect, rng: SeededRandom) -> Sequence[SampleReport]:
    """A byte order mark, no final line break, packed JSON and XML's encodings change nothing."""
    variants = [dialect.variants[0], *dialect.mixable[1:2]]
    checks = [check(rng, variant, _PLAIN_NAMES[1]) for variant in variants]
    return as_saved(write_report(dialect, checks, rng))


def _other_xml(dialect: Dialect, rng: SeededRandom) -> Sequence[SampleReport]:
    """CDATA, comments, character references and the order of attributes change nothing."""
    checks = [
        check(rng, variant, nth(name_styles(dialect), index))
        for index, variant in enumerate(dialect.mixable)
    ]
    report = write_report(dialect, checks, rng)
    return [replace(report, text=in_other_spelling(report.text))]


def _long_messages(dialect: Dialect, rng: SeededRandom) -> Sequence[SampleReport]:
    """The checks after a line of over 1 MiB, or after a message of many lines, are read too."""
    variant_id, message = _MESSAGES[dialect.format]
    variant = _variant(dialect, variant_id)
    variants = (variant, *dialect.mixable[:2])
    report = write_report(dialect, [check(rng, one, _PLAIN_NAMES[1]) for one in variants], rng)
    line_break = "&#10;" if dialect.format == "junit" else "\\n"
    texts = ("検査 " * 160_000, line_break.join(["first", "ok 7 - second", "", "  third"]))
    return [replace(report, text=report.text.replace(message, text, 1)) for text in texts]


def _namesakes(dialect: Dialect, rng: SeededRandom) -> Sequence[SampleReport]:
    """Tests of one name in two classes, packages or suites are two subjects, and no retry."""
    checks = [check(rng, variant) for variant in (dialect.variants[1], dialect.variants[0])]
    first, second = (one.name for one in checks)
    if dialect.format == "go-test":
        report, other = (write_report(dialect, [one], rng) for one in checks)
        moved = other.text.replace("example.com/stock", "example.com/orders")
        # The events of packages that run side by side take turns.
        turns = zip_longest(report.text.splitlines(True), moved.splitlines(True), fillvalue="")
        text, records = "".join(map("".join, turns)), report.records + other.records
    else:
        report = write_report(dialect, checks, rng)
        text = report.text.replace(f'"stock" name="{second}"', f'"orders" name="{second}"')
        for name, suite in ((first, "stock"), (second, "orders")):
            text = text.replace(f'"name": "{name}"', f'"suite": ["{suite}"], "name": "{name}"')
        records = report.records
    records = [record | {"name": first, "group": record["name"]} for record in records]
    return [replace(report, text=text.replace(second, first), records=records)]


def _namesakes_in_groups(dialect: Dialect, rng: SeededRandom) -> Sequence[SampleReport]:
    """Tests of one name are two subjects in two suites without a class, or under two parents."""
    one = check(rng, dialect.variants[0], timing="absent")
    report, groups = write_report(dialect, [one], rng), ("stock", "orders")
    records = [report.records[0] | {"group": group} for group in groups]
    if dialect.format == "junit":
        suites = (
            f'<testsuite name="{g}"><testcase name="{one.name}"/></testsuite>' for g in groups
        )
        text = f"<testsuites>{''.join(suites)}</testsuites>\n"
        texts = [text, text.replace("<testcase", '<testcase classname=""')]
    else:
        blocks = (f"# Subtest: {g}\n    ok 1 - {one.name}\n    1..1\nok - {g}\n" for g in groups)
        texts = [f"TAP version 14\n{''.join(blocks)}1..2\n"]
        records += (report.records[0] | {"name": None, "mayBeAbsent": True} for _ in groups)
    return [replace(report, text=text, records=records) for text in texts]


def _cut_in_a_line(dialect: Dialect, rng: SeededRandom) -> Sequence[SampleReport]:
    """A last `ok` line without its line break is whole only if the tool exited 0."""
    report = _good(dialect, rng)
    whole = replace(report, text=report.text.rstrip())
    cut = report.damaged(whole.text)
    damage = [record | {"words": [None, "ok"]} for record in cut.records if not record["name"]]
    return [replace(cut, records=damage), whole.after_exit(0)]


def _recorded(report: RecordedReport, rng: SeededRandom) -> Scenario:
    file = rng.token(12)
    request = {
        "type": "adapt",
        "format": report.format,
        "path": f"{FOLDER}/{rng.token(12)}",
        "exitCode": None,
        "expectAnswer": report.label.get("expectAnswer"),
        "revision": None,
    }
    labels = [
        {"name": one["name"], "accept": one["accept"], "isShared": "entries" in one}
        for one in report.label["checks"]
    ]
    steps = [{"file": file, "request": request}]
    return Scenario(request, {"steps": steps, "labels": labels}, {file: report.path.read_bytes()})


def _needs(format: str, is_plain: bool) -> tuple[str, ...]:
    return (format,) if is_plain or format != "junit" else (format, MARKERS)


def _dialect_needs(dialect: Dialect) -> tuple[str, ...]:
    return _needs(dialect.format, dialect is main_dialect(dialect.format))


def _add(name: str, rule: str, dialect: Dialect, reports: Reports, about: str = "") -> None:
    def build(rng: SeededRandom) -> Scenario:
        return scenario_of(rng, reports(dialect, rng))

    description = about or reports.__doc__ or ""
    CASES.add(f"{dialect.format}/{name}", rule, description, build, _dialect_needs(dialect))


def _declare(dialect: Dialect) -> None:
    for variant in dialect.variants:
        outcomes = ", ".join(expected.outcome for expected in variant.expectations) or "no record"
        about = f"{dialect.id} reports {variant.id}: {outcomes}."
        _add(
            f"{dialect.id}/{variant.id}",
            variant.rule,
            dialect,
            partial(_one_variant, variant),
            about,
        )
    if dialect.mixable:
        _add(f"{dialect.id}/mixed", "every-check-recorded", dialect, _mixed)
    is_main = dialect is main_dialect(dialect.format)
    if _failure(dialect) and (is_main or dialect.id == "pytest"):
        _add(f"{dialect.id}/exit-beside-failure", _ONLY_ITSELF, dialect, _exit_beside_failure)
    if _flaky(dialect):
        _add(f"{dialect.id}/exit-after-retry", _ONLY_ITSELF, dialect, _exit_after_retry)
    if dialect.format == "junit":
        rule = "every-check-recorded" if is_main else "fixed-markers-refine"
        _add(f"{dialect.id}/other-xml", rule, dialect, _other_xml)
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
    _add("as-saved", "every-check-recorded", dialect, _saved)
    if dialect.format in ("junit", "go-test", "ctrf"):
        _add("namesakes", "subject-as-named", dialect, _namesakes)
    if dialect.format in ("junit", "tap"):
        _add("namesakes-in-groups", "subject-as-named", dialect, _namesakes_in_groups)
    if dialect.format == "tap":
        _add("cut-in-a-line", "broken-run-recorded", dialect, _cut_in_a_line)
    _add("damaged", "broken-run-recorded", dialect, _cut_off)
    _add("second-report", "every-byte-accounted", dialect, _second_report)
    _add("zeroed", "every-byte-accounted", dialect, _zeroed)
    if dialect.format in _WITH_CHATTER:
        _add("chatter", "no-record-without-entry", dialect, _chatter)
    if dialect.format in _MESSAGES:
        _add("credentials", "url-credentials-masked", dialect, _credentials)
        _add("long-messages", "every-check-recorded", dialect, _long_messages)


for _dialect in DIALECTS:
    _declare(_dialect)

for _report in recorded_reports():
    if any(dialect.format == _report.format for dialect in DIALECTS):
        CASES.add(
            f"{_report.format}/recorded/{_report.name}",
            "every-check-recorded",
            f"As {_report.label['tool']} wrote it: {_report.label['scenario']}",
            partial(_recorded, _report),
            _needs(_report.format, is_plain=False),
        )


def explore(rng: SeededRandom, offered: frozenset[str]) -> Scenario:
    """Any mixture of one dialect's variants, under any names, with any options."""
    dialect = rng.pick(
        [dialect for dialect in DIALECTS if offered.issuperset(_dialect_needs(dialect))]
    )
    last = rng.pick(dialect.variants)
    count = 0 if last.place == "alone" else rng.number(0, 8)
    variants = [rng.pick(dialect.mixable) for _ in range(count)]
    if last.place == "last" or not last.expectations:
        # What else went wrong in the run may account for the sign that ends it.
        variants = [dialect.variants[0]] * (count + 1)
    checks: list[SampleCheck] = [
        check(rng, variant, rng.pick(name_styles(dialect)), rng.pick(timings(dialect)))
        for variant in (*variants, last)
    ]
    report = write_report(dialect, checks, rng)
    if rng.flip():
        report = report.after_exit(rng.number(0, 100))
    if rng.flip():
        report = report.at_revision(rng.token(40))
    return scenario_of(rng, [report, report])
