"""JUnit XML: its writer, and the dialects of the format itself and of pytest."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial
from html import escape
from itertools import product

from execfixtures.case import Json
from execfixtures.reports import expected as t
from execfixtures.reports import rules as r
from execfixtures.reports.dialect import (
    NOTHING,
    TIMED,
    Dialect,
    Place,
    SampleEntry,
    Variant,
    filled,
    variant,
)

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>'
_COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
_SUITE = '<testsuite name="stock" $counters time="99.5" timestamp="$stamp" hostname="$host">'

_BARE = t.PASSED.quoting(None, "testcase")
_FAILED = t.FAILED.quoting("failure")
_HIDDEN = t.CONTRADICTORY.of_run()
_OLD = '<testcase name="old"><failure/></testcase>'
_QUOTED = f"<system-out><![CDATA[a[b[0]] [1]> <br> {_OLD}]]></system-out>"
_TRIMMINGS = (
    '<properties><property name="status" value="failed"/></properties>'
    "<system-err>Error: 1 failure, skipped</system-err>"
)
_FINE_TIME = "2024-05-01T00:10:00.123456+05:45"
_SECOND_SUITE = '</testsuite><testsuite name="orders" tests="1" failures="1">'
_SECOND_DOCUMENT = f'</testsuite></testsuites>{DECLARATION}<testsuites><testsuite name="orders">'
_STATUS_WORDS = {
    word: expected
    for words, expected in (
        ("passed pass success successful succeeded", t.PASSED),
        ("failed fail failure", t.FAILED),
        ("errored error", t.PROCESS_ERROR),
        ("skipped skip notrun ignored", t.DECLINED),
        ("disabled suppressed", t.exactly("disabled")),
        ("constructor passed-on not-failed", t.UNKNOWN),
    )
    for word in words.split()
}
# An attribute that says a verdict by being true, and the status word that it stands for.
_FLAGS = (
    ("failures", "failed", t.FAILED),
    ("errors", "errored", t.PROCESS_ERROR),
    ("skipped", "skipped", t.DECLINED),
    ("ignored", "ignored", t.DECLINED),
    ("disabled", "disabled", t.exactly("disabled")),
)
_DURATIONS = {
    ".5": 500, "3": 3000, "1.5E+2": 150_000, "0.000": 0,
    "": None, "NaN": None, "-1": None, "Infinity": None, "undefined": None,
}  # fmt: skip
_LOOKALIKES = 'filename="a.py" runtime="7" laststatus="failed" xml:lang="en" data-x.y="0"'
_WESTERN_TIME = "2024-12-31T23:59:59-03:30"
_PYTEST_TIMEOUT = "Failed: Timeout (>2.0s) from pytest-timeout."
_PYTEST_SUITE = (
    '<testsuite name="pytest" $counters time="99.5" timestamp="$stamp" hostname="$host">'
)


def element(tag: str, text: str = "", **attributes: str) -> str:
    head = "".join(f' {key}="{escape(value)}"' for key, value in attributes.items())
    head = head.replace("\n", "&#10;")
    return f"<{tag}{head}>{escape(text, quote=False)}</{tag}>" if text else f"<{tag}{head}/>"


def case(body: str = "", name: str = "$name", classname: str = "stock", **more: str) -> str:
    time = "" if "time" in more else "$time"
    head = element("testcase", classname=classname, name=name, **more).removesuffix("/>") + time
    return f"{head}>{body}</testcase>" if body else f"{head}/>"


def entries(
    id: str,
    rule: str,
    xml: str,
    *expectations: t.ExpectedRecord,
    place: Place = "anywhere",
    **miscounted: int,
) -> Variant:
    """`miscounted` is by how much a counter differs from what the entries show."""
    return variant(id, rule, [xml, miscounted], *expectations, place=place)


def whole_file(id: str, rule: str, xml: str, *expectations: t.ExpectedRecord) -> Variant:
    """A report that has no suite around it, or brings its own."""
    return variant(id, rule, [xml, None], *expectations, place="alone")


def verdict(
    id: str,
    expected: t.ExpectedRecord,
    tag: str = "failure",
    text: str = "",
    *,
    rule: str = r.MARKER,
    entry: Json | None = None,
    **attributes: str,
) -> Variant:
    """One entry with one element. `entry` holds the attributes of the <testcase>."""
    markers = [*attributes.values(), *filter(None, [(entry or {}).get("status")])]
    xml = case(element(tag, text, **attributes), **(entry or {}))
    return entries(id, rule, xml, expected.quoting(tag, *markers))


def dialect(
    id: str, *variants: Variant, root: str | None = "", suite: str = _SUITE, status: str = ""
) -> Dialect:
    """A root with a name names the tool; others can only be guessed. None is for a bare suite."""
    bare = case(status=status) if status else case()
    # The table calls an entry with the status run a bare one, so that word is not demanded.
    passed = t.PASSED.quoting(None, "testcase", *filter(None, [status]))
    tools = (id,) if root else (None,) if id == "plain" else (None, id)
    variants = (entries("passed", r.OWN_WORD, bare, passed), *variants)
    write = partial(_write, root, suite)
    return Dialect("junit", id, "test", write, variants, {**TIMED, "tool.id": tools})


def _write(root: str | None, suite: str, samples: Sequence[SampleEntry], run: Json) -> str:
    lines, counts = [], Counter[str]()
    for (_, _, says, _, _), values in samples:
        if says:
            time = "" if values["seconds"] is None else f' time="{values["seconds"]}"'
            xml, miscounted = filled(says, values | {"name": escape(values["name"]), "time": time})
            if miscounted is None:
                return f"{DECLARATION}\n{xml}\n"
            lines += [f"    {xml}"] if xml else []
            counts.update(miscounted)
            markup = re.sub(r"<!\[CDATA\[.*?]]>", "", xml)
            counts.update(
                {key: len(re.findall(rf"<{tag}\b", markup)) for key, tag in _COUNTED.items()}
            )
    counters = " ".join(f'{key}="{counts[key]}"' for key in _COUNTED)
    lines = ["  " + filled(suite, run | {"counters": counters}), *lines, "  </testsuite>"]
    if root is not None:
        lines = [f'<testsuites name="{root}">' if root else "<testsuites>", *lines, "</testsuites>"]
    return "\n".join([DECLARATION, *lines, ""])


_FAILURE = element("failure", message="expected 1, got 2")


def _status(
    word: str, expected: t.ExpectedRecord, rule: str = r.EVIDENCE, key: str = "status"
) -> Variant:
    return entries(f"{key}-{word}", rule, case(**{key: word}), expected.quoting(word))


def _every_word(key: str) -> Variant:
    """One entry for each word of the table, with a capital in every third."""
    spelled = [
        (word.capitalize() if turn % 3 == 2 else word, expected)
        for turn, (word, expected) in enumerate(_STATUS_WORDS.items(), len(key))
    ]
    return _several(f"every-{key}", [({key: word}, one.quoting(word)) for word, one in spelled])


def _every_flag() -> Variant:
    raised = [
        ({key: value}, expected.quoting(None, key, value, word))
        for (key, word, expected), value in product(_FLAGS, ("true", "1", "10"))
    ]
    lowered = [({key: value for key, _, _ in _FLAGS}, _BARE) for value in ("false", "0", "")]
    return _several("every-flag", raised + lowered)


def _every_duration() -> Variant:
    stated = [({"time": text}, _BARE.stating("durationMs", ms)) for text, ms in _DURATIONS.items()]
    return _several("spelled-durations", stated, r.STATED)


def _several(
    id: str, each: Sequence[tuple[Json, t.ExpectedRecord]], rule: str = r.EVIDENCE
) -> Variant:
    """An entry for each set of attributes."""
    names = [f"$name ({number})" for number in range(len(each))]
    xml = "".join(case(name=name, **more) for name, (more, _) in zip(names, each, strict=True))
    expected = (one.named(name) for name, (_, one) in zip(names, each, strict=True))
    return entries(id, rule, xml, *expected, place="last")


def _attempt(tag: str, expected: t.ExpectedRecord, number: int) -> t.ExpectedRecord:
    return expected.quoting(tag).untimed().in_attempt(number)


# fmt: off
DIALECTS = (
    dialect(
        "plain",
        verdict("failure", t.FAILED, rule=r.OWN_WORD, message="expected 1, got 2"),
        verdict("error", t.PROCESS_ERROR, "error", rule=r.OWN_WORD, message="no database"),
        verdict("skipped", t.DECLINED, "skipped", rule=r.OWN_WORD, message="not ready"),
        verdict("empty-failure", t.FAILED, rule=r.OWN_WORD),
        verdict("empty-skipped", t.DECLINED, "skipped", rule=r.OWN_WORD),
        verdict("warning", t.one_of("pass", "fail", "tool-error"), "warning", "deprecated",
                rule=r.AMBIGUOUS),
        verdict("unknown-element", t.UNKNOWN, "quarantined", rule=r.UNKNOWN_WORD),
        verdict("mentions-timeout", t.FAILED,
                message="timeout should be 30, but the worker crashed"),
        verdict("skip-mentions-failure", t.DECLINED, "skipped",
                message="xfail: error, not supported"),
        _status("passed", t.PASSED, r.OWN_WORD),
        _status("failed", t.FAILED),
        _status("errored", t.PROCESS_ERROR),
        _status("disabled", t.exactly("disabled")),
        _status("skipped", t.DECLINED, key="result"),
        _status("postponed", t.UNKNOWN, r.UNKNOWN_WORD),
        _every_word("status"),
        _every_word("result"),
        _every_flag(),
        _every_duration(),
        verdict("failure-with-text-only", t.FAILED, text="at <main> & more", rule=r.OWN_WORD),
        verdict("empty-error", t.PROCESS_ERROR, "error", rule=r.OWN_WORD),
        verdict("error-of-an-assertion", t.PROCESS_ERROR, "error", type="AssertionError"),
        verdict("built-in-element", t.UNKNOWN, "constructor", rule=r.UNKNOWN_WORD),
        verdict("failed-and-failure", t.FAILED, rule=r.OWN_WORD, entry={"status": "failed"}),
        verdict("run-and-failure", t.FAILED, rule=r.OWN_WORD, entry={"status": "run"}),
        entries("run-and-completed", r.OWN_WORD, case(status="run", result="completed"),
                t.PASSED.quoting(None, "testcase", "run", "completed")),
        entries("two-failures", r.OWN_WORD, case(_FAILURE + element("failure")), _FAILED,
                failures=-1),
        entries("other-attributes", r.OWN_WORD,
                case().replace("<testcase", f"<testcase {_LOOKALIKES}"), _BARE),
        entries("only-white-space", r.OWN_WORD, case("\n    "), _BARE),
        entries("empty-attributes", r.OWN_WORD,
                case(classname="", status="", result="", timestamp=""), _BARE),
        entries("passed-and-failed", r.CONTRADICTION, case(status="passed", result="failed"),
                t.CONTRADICTORY.quoting(None, "passed", "failed")),
        entries("error-and-skipped", r.CONTRADICTION, case("<error/><skipped/>"),
                t.CONTRADICTORY.quoting(None, "skipped", "error")),
        entries("skipped-and-failure", r.CONTRADICTION, case("<skipped/>" + _FAILURE),
                t.CONTRADICTORY.quoting(None, "skipped", "failure")),
        entries("passed-and-failure", r.CONTRADICTION, case(_FAILURE, status="passed"),
                t.CONTRADICTORY.quoting(None, "passed", "failure")),
        entries("flaky-failure", r.ATTEMPTS, case(element("flakyFailure", message="not yet")),
                _attempt("flakyFailure", t.FAILED, 1), _BARE.in_attempt(2)),
        entries("flaky-error", r.ATTEMPTS, case(element("flakyError", message="not up") * 2),
                _attempt("flakyError", t.PROCESS_ERROR, 1),
                _attempt("flakyError", t.PROCESS_ERROR, 2),
                _BARE.in_attempt(3)),
        entries("eleven-flaky-failures", r.ATTEMPTS, case(element("flakyFailure") * 11),
                *(_attempt("flakyFailure", t.FAILED, number) for number in range(1, 12)),
                _BARE.in_attempt(12), place="last"),
        entries("rerun-failure", r.ATTEMPTS,
                case(_FAILURE + element("rerunFailure", message="again")),
                _FAILED.in_attempt(1), _attempt("rerunFailure", t.FAILED, 2)),
        entries("rerun-error", r.ATTEMPTS, case("<error/><rerunError/><rerunFailure/>"),
                t.PROCESS_ERROR.quoting("error").in_attempt(1),
                _attempt("rerunError", t.PROCESS_ERROR, 2), _attempt("rerunFailure", t.FAILED, 3)),
        entries("timed-attempts", r.ATTEMPTS,
                case('<flakyError time="0.5"><stackTrace>at a</stackTrace></flakyError>'
                     "<flakyFailure><system-out>again</system-out></flakyFailure>"),
                _attempt("flakyError", t.PROCESS_ERROR, 1).stating("durationMs", 500),
                _attempt("flakyFailure", t.FAILED, 2), _BARE.in_attempt(3)),
        entries("uncounted-attempt", r.ATTEMPTS, case() * 2,
                t.one_of("fail", "timeout", "tool-error").quoting(None, "testcase").in_attempt(1),
                _BARE.in_attempt(2), place="last", tests=-1),
        entries("failure-then-namesake", r.EVERY_CHECK, case(_FAILURE) + case(), _FAILED, _BARE,
                place="last"),
        entries("no-class", r.EVERY_CHECK, case().replace(' classname="stock"', ""), _BARE),
        entries("no-name", r.EVIDENCE, "<testcase/>", t.INCOMPLETE.of_run(), place="last"),
        entries("empty-name", r.EVIDENCE, '<testcase classname="" name=""/>', t.INCOMPLETE.of_run(),
                place="last"),
        entries("deeply-nested-suite", r.EVERY_CHECK,
                "<testsuite>" * 12 + case(_FAILURE) + "</testsuite>" * 12, _FAILED),
        entries("beside-an-empty-suite", r.NO_ENTRY,
                '<testsuite name="idle" tests="0" failures="0"/>' + case(), _BARE),
        entries("suite-output", r.NO_ENTRY, _TRIMMINGS + _QUOTED + case(), _BARE),
        whole_file("bare-suite", r.EVERY_CHECK, f"<testsuite>{case(_FAILURE)}</testsuite>",
                   _FAILED),
        whole_file("no-suite", r.EVERY_CHECK, f"<testsuites>{case(_FAILURE)}</testsuites>",
                   _FAILED),
        whole_file("empty-root", r.BROKEN_RUN, "<testsuites/>", t.NO_CHECKS.of_run()),
        whole_file("failure-only-counted-in-the-root", r.BROKEN_RUN,
                   f'<testsuites failures="1"><testsuite>{case()}</testsuite></testsuites>',
                   _BARE, _HIDDEN),
        entries("same-name-twice", r.EVERY_CHECK, case() * 2, _BARE, _BARE, place="last"),
        entries("nested-suite", r.EVERY_CHECK,
                f'<testsuite name="inner" tests="1" failures="1">{case(_FAILURE)}</testsuite>',
                _FAILED),
        entries("second-suite", r.EVERY_CHECK, _SECOND_SUITE + case(_FAILURE), _FAILED,
                place="last", tests=-1, failures=-1),
        entries("second-document", r.EVERY_CHECK, case() + _SECOND_DOCUMENT + case(_FAILURE),
                _BARE, _FAILED, place="last", tests=-1, failures=-1),
        entries("empty-second-document", r.BROKEN_RUN, case() + _SECOND_DOCUMENT,
                _BARE, t.NO_CHECKS.of_run(), place="last"),
        entries("quoted-output", r.NO_ENTRY, case(_QUOTED), _BARE),
        entries("properties-and-output", r.OWN_WORD, case(_TRIMMINGS), _BARE),
        entries("failure-after-output", r.OWN_WORD, case(_TRIMMINGS + _FAILURE), _FAILED),
        entries("microseconds", r.STATED, case(time="4.2e-05"), _BARE.stating("durationMs", 0.042)),
        entries("a-month-long", r.STATED, case(time="2678400"),
                _BARE.stating("durationMs", 2_678_400_000)),
        entries("time-in-another-zone", r.STATED, case(timestamp=_FINE_TIME),
                _BARE.stating("startedAt", _FINE_TIME)),
        entries("own-time", r.STATED, case(timestamp="$start"),
                _BARE.stating("startedAt", "$start")),
        entries("time-west-of-greenwich", r.STATED, case(timestamp=_WESTERN_TIME),
                _BARE.stating("startedAt", _WESTERN_TIME)),
        entries("disabled-with-a-time", r.STATED, case(status="disabled", timestamp=_FINE_TIME),
                t.exactly("disabled").quoting("disabled")),
        entries("time-without-zone", r.STATED, case(timestamp="2024-05-01T10:00:00"), _BARE),
        entries("suite-error", r.BROKEN_RUN, element("error", message="the suite did not load"),
                t.PROCESS_ERROR.of_run().quoting("error"), place="last"),
        entries("suite-failure", r.BROKEN_RUN, _FAILURE, _FAILED.of_run(), place="last"),
        entries("suite-warning", r.BROKEN_RUN, "<warning/>",
                t.one_of("pass", "fail", "tool-error").of_run().quoting("warning"), place="last"),
        entries("suite-skipped", r.BROKEN_RUN, "<skipped/>",
                t.DECLINED.of_run().quoting("skipped"), place="last"),
        entries("second-failure-only-counted", r.BROKEN_RUN, case(_FAILURE), _FAILED, _HIDDEN,
                place="last", failures=1, tests=1),
        entries("error-counted-beside-a-skip", r.BROKEN_RUN, case("<skipped/>"),
                t.DECLINED.quoting("skipped"), _HIDDEN, place="last", errors=1, tests=1),
        entries("failure-only-counted", r.BROKEN_RUN, "", _HIDDEN, place="last", failures=1,
                tests=1),
        entries("error-only-counted", r.BROKEN_RUN, "", _HIDDEN, place="alone", errors=1),
        entries("skip-only-counted", r.BROKEN_RUN, "", _HIDDEN, place="last", skipped=1, tests=1),
        entries("tests-only-counted", r.BROKEN_RUN, "", t.INCOMPLETE.of_run(), place="alone",
                tests=3),
        entries("suite-counts-no-test", r.EVIDENCE, case(), t.CONTRADICTORY, place="alone",
                tests=-1),
        NOTHING,
    ),
    dialect(
        "pytest",
        verdict("timeout", t.TIMED_OUT, message=_PYTEST_TIMEOUT),
        verdict("fixture-timeout", t.TIMED_OUT, "error",
                message=f'failed on setup with "{_PYTEST_TIMEOUT}"'),
        verdict("worker-crashed", t.CRASHED, "error",
                message="failed on setup with \"worker 'gw0' crashed while running 'a.py::test'\""),
        verdict("setup-error", t.SETUP_ERROR, "error",
                message='failed on setup with "OSError: no database"'),
        verdict("teardown-error", t.SETUP_ERROR, "error",
                message='failed on teardown with "OSError"'),
        verdict("collection-error", t.SETUP_ERROR, "error", "E   ImportError",
                message="collection failure"),
        verdict("internal-error", t.PROCESS_ERROR, "error", rule=r.OWN_WORD,
                message="internal error"),
        verdict("skip", t.DECLINED, "skipped", rule=r.OWN_WORD, type="pytest.skip",
                message="not ready"),
        verdict("xfail", t.EXPECTED_FAILURE, "skipped", rule=r.EXPECTED_FAILURE,
                type="pytest.xfail", message="known"),
        verdict("strict-xpass", t.FAILED, rule=r.OWN_WORD, message="[XPASS(strict)] was a bug"),
        verdict("quotes-the-marker", t.FAILED,
                message=f"AssertionError: assert '{_PYTEST_TIMEOUT}' in log"),
        entries("rerun", r.ATTEMPTS, case() * 2,
                t.one_of("fail", "timeout", "tool-error").quoting(None, "testcase").in_attempt(1),
                _BARE.in_attempt(2), tests=-1),
        entries("rerun-with-a-file", r.ATTEMPTS, case(file="test_stock.py", line="4") * 2,
                t.one_of("fail", "timeout", "tool-error").quoting(None, "testcase").in_attempt(1),
                _BARE.in_attempt(2), tests=-1),
        entries("interrupted", r.BROKEN_RUN, '<testcase time="0.000"/>',
                t.INCOMPLETE.named(None).stating("durationMs", None, 0), place="last", tests=-1),
        root="pytest tests", suite=_PYTEST_SUITE,
    ),
)
