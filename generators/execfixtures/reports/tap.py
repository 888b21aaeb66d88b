"""TAP streams: the protocol's own words, and those of node:test, Vitest, Mocha and bats."""

import re
from collections.abc import Sequence
from functools import partial

from execfixtures.case import Json
from execfixtures.reports import expected as t
from execfixtures.reports import rules as r
from execfixtures.reports.dialect import (
    TIMED,
    Dialect,
    Place,
    SampleEntry,
    Variant,
    filled,
    variant,
)
from execfixtures.reports.junit_tools import (
    MOCHA_TIMEOUT,
    NODE_LATE_ERROR,
    NODE_LOW_COVERAGE,
    VITEST_TIMEOUT,
)

_OK, _NOT_OK = "ok $n - $name", "not ok $n - $name"
_PASSED, _FAILED = t.PASSED.quoting("ok"), t.FAILED.quoting("not ok")
_CHILD = "$name inner"
_SKIPPED = t.DECLINED.quoting("ok", "SKIP")
_DIRECTIVES_AS_WORDS = " is not ok to SKIP, TODO Range#skip"
_CRASH_SIGNALS = ("SIGABRT", "SIGBUS", "SIGFPE", "SIGILL")
_BATS_HOOKS = ("teardown", "setup_file", "teardown_suite")
_MOCHA_HOOKS = ("before each", "after each", "after all")
_QUOTING_YAML = """
  ---
  output: |
    ---
    ...

    not ok 1 - old
    1..9
    # fail 1
  ..."""
_NESTED = """# Subtest: $name
    # Subtest: middle
        not ok 1 - $name inner
        1..1
    not ok 1 - middle
    1..1
"""
_SELFTEST = "# selftests: mm: $name\n"


def _write(head: str, plan_first: bool, samples: Sequence[SampleEntry], run: Json) -> str:
    lines, count, unmet = [], 0, 0
    for (_, _, (text, missing), _, _), values in samples:
        lines += filled(text, values | {"n": count + 1}).splitlines()
        count += len(re.findall("^(?:not )?ok", text, re.MULTILINE))
        unmet = missing
    plan = [] if unmet is None else [f"1..{count + unmet}"]
    body = [*plan, *lines] if plan_first else [*lines, *plan]
    return head + "".join(f"{line}\n" for line in body)


def _lines(
    id: str,
    rule: str,
    text: str,
    *expectations: t.ExpectedRecord,
    place: Place = "anywhere",
    unmet: int | None = 0,
) -> Variant:
    """`unmet` is how many more tests the plan promises than there are; None leaves it out."""
    return variant(id, rule, [text, unmet], *expectations, place=place)


def _sign(
    id: str, text: str, expected: t.ExpectedRecord, place: Place = "last", unmet: int | None = 0
) -> Variant:
    return _lines(id, r.BROKEN_RUN, text, expected.of_run(), place=place, unmet=unmet)


def _marked(
    id: str, text: str, expected: t.ExpectedRecord, *markers: str, rule: str = r.MARKER
) -> Variant:
    return _lines(id, rule, text, expected.quoting("not ok", *markers))


def _node(line: str, **keys: str) -> str:
    block = "".join(f"  {key}: {value}\n" for key, value in ({"duration_ms": "$ms"} | keys).items())
    return f"# Subtest: $name\n{line}\n  ---\n{block}  ..."


def _node_failure(
    id: str, expected: t.ExpectedRecord, kind: str, rule: str = r.MARKER, **keys: str
) -> Variant:
    return _marked(id, _node(_NOT_OK, failureType=f"'{kind}'", **keys), expected, kind, rule=rule)


def _node_file(
    id: str, expected: t.ExpectedRecord, code: str, signal: str, rule: str = r.MARKER
) -> Variant:
    keys = {"exitCode": code, "signal": signal, "error": "'test failed'"}
    return _node_failure(id, expected, "testCodeFailure", rule, **keys)


def _vitest(name: str, message: str) -> str:
    error = f'    error:\n        name: "Error"\n        message: "{message}"'
    return f"not ok $n - {name} # time=${{ms}}ms\n    ---\n{error}\n    ..."


def _group(child: str, parent: str) -> str:
    return f"# Subtest: $name\n    {child} 1 - {_CHILD}\n    1..1\n{parent}"


def _kernel(word: str, directive: str, expected: t.ExpectedRecord) -> Variant:
    text = f"{_SELFTEST}{word} $n selftests: mm: $name # {directive}"
    id = f"{word} {directive}".lower().replace(" ", "-")
    return _lines(id, r.MARKER, text, expected.quoting(word, directive))


def _dialect(
    id: str,
    passed: str,
    *variants: Variant,
    head: str = "TAP version 13\n",
    plan_first: bool = True,
) -> Dialect:
    fields = {
        **(TIMED if "ms" in passed else {}),
        "tool.id": (None,) if id == "plain" else (None, id),
    }
    variants = (_lines("ok", r.OWN_WORD, passed, _PASSED), *variants)
    write = partial(_write, head, plan_first)
    # kselftest names a test after its program.
    free_names = id != "kselftest"
    return Dialect(
        "tap", id, "test", write, variants, fields, always_timed=True, free_names=free_names
    )


# fmt: off
DIALECTS = (
    _dialect(
        "plain", _OK,
        _lines("not-ok", r.OWN_WORD, _NOT_OK, _FAILED),
        _lines("skip", r.OWN_WORD, _OK + " # SKIP not ready", t.DECLINED.quoting("ok", "SKIP")),
        _lines("lower-case-skip", r.EVIDENCE, _OK + " # skip", t.DECLINED.quoting("ok", "skip")),
        _lines("failing-to-do", r.EXPECTED_FAILURE, _NOT_OK + " # TODO later",
               t.EXPECTED_FAILURE.quoting("not ok", "TODO")),
        _lines("passing-to-do", r.EXPECTED_FAILURE, _OK + " # TODO later",
               t.TO_DO.quoting("ok", "TODO")),
        _lines("failing-skip", r.CONTRADICTION, _NOT_OK + " # SKIP",
               t.CONTRADICTORY.quoting("not ok", "SKIP")),
        _lines("escaped-directive", r.MARKER, _NOT_OK + r" \# TODO \# TODO",
               _FAILED.named("$name # TODO # TODO")),
        _lines("escaped-skip", r.MARKER, _OK + r" C:\\new\\\\ \d \\\# SKIP \# SKIP",
               _PASSED.named(r"$name C:\new\\ \d \# SKIP # SKIP")),
        _lines("directive-after-a-backslash", r.EVIDENCE, _OK + r" \\ # SKIP",
               _SKIPPED.named("$name \\")),
        _lines("directives-as-words", r.MARKER, _OK + _DIRECTIVES_AS_WORDS,
               _PASSED.named("$name" + _DIRECTIVES_AS_WORDS)),
        _lines("to-do-as-a-longer-word", r.MARKER, _NOT_OK + " # todos are listed", _FAILED),
        _lines("failure-that-says-ok", r.OWN_WORD, _NOT_OK + " ok 1 # not a TODO", _FAILED),
        _lines("skip-without-a-space", r.EVIDENCE, _OK + " #SKIP", _SKIPPED),
        _lines("skip-as-a-longer-word", r.EVIDENCE, _OK + " # Skipped: not ready",
               t.DECLINED.quoting("ok", "Skipped")),
        _lines("skip-that-mentions-to-do", r.EVIDENCE, _OK + " # SKIP see the TODO list", _SKIPPED),
        _lines("lower-case-to-do", r.EXPECTED_FAILURE, _NOT_OK + " # todo skip it",
               t.EXPECTED_FAILURE.quoting("not ok", "todo")),
        _lines("xfail", r.EXPECTED_FAILURE, _OK + " # XFAIL",
               t.EXPECTED_FAILURE.quoting("ok", "XFAIL")),
        _lines("unnumbered", r.EVERY_CHECK, "not ok - $name", _FAILED),
        _lines("without-a-dash", r.EVERY_CHECK, "ok $n 404 $name", _PASSED.named("404 $name")),
        _lines("unnamed", r.EVERY_CHECK, "not ok", _FAILED.named(None), place="last"),
        _lines("same-name-twice", r.EVERY_CHECK, "not ok - $name\nok - $name", _FAILED, _PASSED,
               place="last"),
        _lines("quoted-in-comments", r.NO_ENTRY,
               _OK + "\n# not ok 1 - old\n# Bail out!\n# 1..9\n# fail 0\n", _PASSED),
        _lines("block-in-yaml", r.NO_ENTRY, _OK + _QUOTING_YAML, _PASSED),
        _lines("mentions-timeout", r.MARKER, _NOT_OK + "\n# timeout should be 30", _FAILED),
        _lines("quoted-in-yaml", r.NO_ENTRY,
               _OK + "\n  ---\n  output: |\n    not ok 1 - old\n    Bail out!\n  ...", _PASSED),
        _lines("subtest", r.EVERY_CHECK, _group("ok", _OK), _PASSED.named(_CHILD),
               _PASSED.at_most()),
        _lines("failing-subtest", r.EVERY_CHECK, _group("not ok", _NOT_OK), _FAILED.named(_CHILD),
               _FAILED.at_most()),
        _lines("failure-under-ok-parent", r.EVIDENCE, _group("not ok", _OK), _FAILED.named(_CHILD),
               t.CONTRADICTORY.quoting(None, "ok").at_most()),
        _lines("group-broke", r.AMBIGUOUS, _group("ok", _NOT_OK), _PASSED.named(_CHILD),
               t.one_of("fail", "timeout", "tool-error").quoting("not ok")),
        _lines("nested-subtests", r.EVERY_CHECK, _NESTED + _NOT_OK, _FAILED.named(_CHILD),
               _FAILED.at_most(), _FAILED.at_most()),
        _lines("subtest-of-a-to-do", r.EXPECTED_FAILURE, _group("not ok", _NOT_OK + " # TODO"),
               t.EXPECTED_FAILURE.quoting("not ok", "TODO").named(_CHILD),
               t.EXPECTED_FAILURE.quoting("not ok", "TODO").at_most()),
        _lines("unmet-plan-of-subtests", r.BROKEN_RUN, _group("ok", _OK).replace("1..1", "1..2"),
               _PASSED.named(_CHILD), t.INCOMPLETE.of_run().quoting(None, "ok"),
               _PASSED.of_run().at_most(), t.CONTRADICTORY.of_run().quoting(None, "ok").at_most(),
               place="last"),
        _lines("cut-inside-subtests", r.BROKEN_RUN, _group("ok", ""), _PASSED.named(_CHILD),
               t.INCOMPLETE.of_run(), t.INCOMPLETE.of_run().at_most(), place="last"),
        _lines("cut-inside-yaml", r.BROKEN_RUN, _NOT_OK + "\n  ---\n  at: 1", _FAILED.at_most(),
               t.INCOMPLETE.of_run().quoting(None, "not ok"), place="last"),
        _lines("repeated-number", r.BROKEN_RUN, "ok 1 - $name\nok 1 - $name", _PASSED, _PASSED,
               t.CONTRADICTORY.of_run(), place="alone"),
        _lines("number-beyond-the-plan", r.BROKEN_RUN, "ok 7 - $name", _PASSED,
               t.CONTRADICTORY.of_run(), place="alone"),
        _lines("second-plan", r.BROKEN_RUN, _OK + "\n1..1", _PASSED, t.CONTRADICTORY.of_run(),
               place="alone"),
        _sign("bail-out-in-subtests", "# Subtest: all\n    Bail out!",
              t.PROCESS_ERROR.quoting("Bail out!"), unmet=1),
        _sign("lower-case-bail-out", "bail out!",
              t.PROCESS_ERROR.quoting("bail out!", "Bail out!")),
        _sign("one-short-of-the-plan", "", t.INCOMPLETE, unmet=1),
        _sign("only-a-plan", "", t.INCOMPLETE, "alone", unmet=12),
        _sign("bail-out", "Bail out! no database", t.PROCESS_ERROR.quoting("Bail out!"), unmet=1),
        _sign("bail-out-after-the-plan", "Bail out!", t.PROCESS_ERROR.quoting("Bail out!")),
        _sign("unmet-plan", "", t.INCOMPLETE, unmet=2),
        _sign("no-plan", "", t.INCOMPLETE, unmet=None),
        _lines("more-than-planned", r.BROKEN_RUN, _OK, _PASSED, t.CONTRADICTORY.of_run(),
               place="last", unmet=-1),
        _sign("no-checks", "", t.NO_CHECKS, "alone"),
        _sign("skip-all", "1..0 # SKIP no database", t.NO_CHECKS.quoting(None, "SKIP"), "alone",
              None),
    ),
    _dialect(
        "node", _node(_OK),
        _node_failure("failure", t.FAILED, "testCodeFailure", r.OWN_WORD,
                      error="'timeout should be 30'"),
        _node_failure("timeout", t.TIMED_OUT, "testTimeoutFailure"),
        _node_failure("hook-error", t.SETUP_ERROR, "hookFailed"),
        _node_failure("never-started", t.exactly("cancelled", "planned"), "cancelledByParent",
                      r.STOPPED, duration_ms="0"),
        _node_failure("aborted", t.CANCELLED, "testAborted", r.STOPPED),
        _node_file("crash", t.CRASHED.stating("signal", None, "SIGSEGV"), "~", "'SIGSEGV'"),
        *(_node_file(name.lower(), t.CRASHED.stating("signal", None, name), "~", f"'{name}'")
          for name in _CRASH_SIGNALS),
        _lines("cancelled-midway", r.STOPPED,
               _node(_NOT_OK, failureType="'cancelledByParent'", duration_ms="0.25"),
               t.CANCELLED.stating("durationMs", 0.25).quoting("not ok", "cancelledByParent")),
        _node_failure("quotes-a-marker", t.FAILED, "testCodeFailure",
                      error="\"expected failureType: 'testTimeoutFailure'\""),
        _node_file("killed", t.TERMINATED.stating("signal", None, "SIGKILL"), "~", "'SIGKILL'",
                   r.STOPPED),
        _node_file("import-error", t.PROCESS_ERROR.stating("exitCode", None, 1), "1", "~"),
        _lines("expected-failure", r.EXPECTED_FAILURE, _node(_OK + " # EXPECTED FAILURE"),
               t.EXPECTED_FAILURE.quoting("ok", "EXPECTED FAILURE")),
        _sign("late-exception", f"# {NODE_LATE_ERROR}", t.PROCESS_ERROR),
        _sign("coverage-too-low", f"# {NODE_LOW_COVERAGE}", t.BELOW_THRESHOLD),
        _sign("failure-only-counted", "# tests 2\n# fail 1", t.CONTRADICTORY),
        _sign("cancellation-only-counted", "# tests 2\n# fail 0\n# cancelled 1", t.CONTRADICTORY),
        _sign("skip-only-counted", "# tests 2\n# skipped 10", t.CONTRADICTORY),
        plan_first=False,
    ),
    _dialect(
        "vitest", _OK + " # time=${ms}ms",
        _marked("timeout", _vitest("$name", VITEST_TIMEOUT), t.TIMED_OUT),
        _marked("hook-timeout", _vitest("$name", VITEST_TIMEOUT.replace("Test", "Hook", 1)),
                t.TIMED_OUT),
        _marked("failure", _vitest("$name", "expected no timeout"), t.FAILED),
        _lines("braced-subtests", r.EVERY_CHECK,
               "not ok $n - $name # time=1ms {\n    1..1\n"
               f"    not ok 1 - {_CHILD} # time=${{ms}}ms\n}}",
               _FAILED.named(_CHILD), _FAILED.stating("durationMs", 1).at_most()),
        _lines("cut-after-a-brace", r.BROKEN_RUN, "ok $n - stock.test.js # time=1ms {",
               _PASSED.named("stock.test.js").stating("durationMs", 1).at_most(),
               t.INCOMPLETE.of_run().quoting(None, "ok"), place="last"),
        _lines("import-error", r.MARKER, _vitest("stock.test.js", "Cannot find module"),
               t.SETUP_ERROR.named("stock.test.js").quoting("not ok"), place="last"),
    ),
    _dialect(
        "mocha", "ok $n $name",
        _marked("timeout", f"not ok $n $name\n  {MOCHA_TIMEOUT}", t.TIMED_OUT),
        _marked("hook-error", 'not ok $n "before all" hook for "$name"\n  not up', t.SETUP_ERROR),
        *(_marked(hook.replace(" ", "-"), f'not ok $n "{hook}" hook for "$name"', t.SETUP_ERROR)
          for hook in _MOCHA_HOOKS),
        head="", plan_first=False,
    ),
    _dialect(
        "bats", "ok $n $name",
        _marked("timeout", "not ok $n $name # timeout after 1s",
                t.TIMED_OUT.stating("resourceLimits.timeoutMs", None, 1000), "timeout"),
        _marked("interrupted", "not ok $n $name\n# Received SIGINT, aborting ...", t.CANCELLED,
                rule=r.STOPPED),
        _marked("setup-error",
                "not ok $n $name\n# (from function `setup' in test file a.bats, line 1)",
                t.SETUP_ERROR),
        *(_marked(f"in-{hook.replace('_', '-')}",
                  f"not ok $n $name\n# (from function `{hook}' in test file a.bats, line 1)",
                  t.SETUP_ERROR) for hook in _BATS_HOOKS),
        _marked("in-a-helper",
                "not ok $n $name\n# (from function `setup_db' in file a.bash, line 1,", t.FAILED),
        _lines("teardown-suite", r.MARKER, "not ok $n teardown_suite failed",
               t.SETUP_ERROR.named("teardown_suite").quoting("not ok"), place="last"),
        _lines("setup-file", r.MARKER, "not ok $n setup_file failed",
               t.SETUP_ERROR.named("setup_file").quoting("not ok"), place="last"),
        head="",
    ),
    _dialect(
        "kselftest", _SELFTEST + "ok $n selftests: mm: $name",
        _lines("nested-failure", r.EVIDENCE,
               _SELFTEST + f"# TAP version 13\n# 1..1\n# not ok 1 {_CHILD}\n"
               "ok $n selftests: mm: $name",
               _FAILED.named(_CHILD), t.CONTRADICTORY.quoting(None, "ok").at_most()),
        _marked("timeout", _SELFTEST + "not ok $n selftests: mm: $name # TIMEOUT 45 seconds",
                t.TIMED_OUT.stating("resourceLimits.timeoutMs", None, 45_000), "TIMEOUT"),
        _kernel("not ok", "SKIP", t.DECLINED),
        _kernel("not ok", "XFAIL", t.EXPECTED_FAILURE),
        _kernel("ok", "XPASS", t.TO_DO),
        _kernel("not ok", "XPASS", t.FAILED),
        _kernel("ok", "TIMEOUT", t.CONTRADICTORY),
        _kernel("ok", "ERROR", t.CONTRADICTORY),
        _kernel("not ok", "ERROR", t.PROCESS_ERROR),
    ),
    _dialect(
        "perl", _OK,
        _sign("died", "# Looks like your test exited with 255 just after 1.",
              t.PROCESS_ERROR.stating("exitCode", None, 255)),
        head="",
    ),
)
