"""The text of `cargo test`, with Cargo's standard error."""

from collections import Counter
from collections.abc import Sequence

from execfixtures.case import Json
from execfixtures.reports import expected as t
from execfixtures.reports import rules as r
from execfixtures.reports.dialect import (
    AROUND,
    NOTHING,
    Dialect,
    SampleEntry,
    Variant,
    entries_of,
    variant,
)

_PROGRAM = "target/debug/deps/stock-0123456789abcdef"
_RERUN = "error: test failed, to rerun pass `--lib`"


def _write(samples: Sequence[SampleEntry], run: Json) -> str:
    tests, around = entries_of(samples, {"name": "$name", "mode": ""})
    counts = Counter(test["word"] for test in tests) + Counter(around.get("counted", {}))
    lines = [f"     Running unittests src/lib.rs ({_PROGRAM})", ""]
    lines.append(f"running {counts.total()} test{'s' * (counts.total() != 1)}")
    lines += (f"test {test['name']}{test['mode']} ... {test['shown']}" for test in tests)
    if "instead" in around:
        return "\n".join([*lines, *around["instead"], ""])
    if failed := [test for test in tests if test["word"] == "FAILED"]:
        lines += ["", "failures:", ""]
        for test in failed:
            panic = f"thread '{test['name']}' panicked at src/lib.rs:9:5:\nexpected 1, got 2"
            lines += [f"---- {test['name']} stdout ----", test.get("printed", ""), panic, ""]
        lines += ["", "failures:", *(f"    {test['name']}" for test in failed)]
    result = (
        f"test result: {'FAILED' if counts['FAILED'] else 'ok'}. {counts['ok']} passed; "
        f"{counts['FAILED']} failed; {counts['ignored']} ignored; {counts['bench']} measured; "
        "0 filtered out; finished in 99.50s"
    )
    after = around.get("after", [_RERUN] if failed else [])
    return "\n".join([*lines, "", result, "", *after, ""])


def _test(id: str, rule: str, word: str, expected: t.ExpectedRecord, **more: str) -> Variant:
    return variant(id, rule, {"word": word, "shown": word, **more}, expected.quoting(word))


def _ends(id: str, rule: str, expected: t.ExpectedRecord, *lines: str) -> Variant:
    says = {"word": "", "shown": "", AROUND: {"instead": lines}}
    return variant(id, rule, says, expected, place="last")


def _run(id: str, expected: t.ExpectedRecord, **around: object) -> Variant:
    return variant(id, r.BROKEN_RUN, {AROUND: around}, expected.of_run(), place="last")


def _exited(how: str) -> tuple[str, ...]:
    return _RERUN, "", "Caused by:", f"  process didn't exit successfully: `{_PROGRAM}` ({how})"


_QUOTED = (
    "test old ... ok\n\ntest result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 0 filtered"
)

# fmt: off
DIALECTS = (
    Dialect("cargo-test", "plain", "test", _write, free_names=False, variants=(
        _test("ok", r.OWN_WORD, "ok", t.PASSED),
        _test("failed", r.OWN_WORD, "FAILED", t.FAILED),
        _test("ignored", r.OWN_WORD, "ignored", t.DECLINED, shown="ignored, needs a database"),
        _test("should-panic", r.OWN_WORD, "ok", t.PASSED, mode=" - should panic"),
        _test("over-time", r.MARKER, "FAILED", t.TIMED_OUT, shown="FAILED (time limit exceeded)"),
        _test("benchmark", r.MEASUREMENT, "bench", t.GAVE_UP, shown="bench:   12 ns/iter (+/- 1)"),
        _test("uncaptured-pass", r.EVERY_CHECK, "ok", t.PASSED, shown="connecting\nok"),
        _test("prints-ok-and-fails", r.EVIDENCE, "FAILED", t.FAILED, shown="ok\nFAILED"),
        _test("quotes-a-run", r.NO_ENTRY, "FAILED", t.FAILED, printed=_QUOTED),
        _ends("exits-mid-test", r.BROKEN_RUN, t.INCOMPLETE),
        _ends("aborts", r.MARKER, t.CRASHED, *_exited("signal: 6, SIGABRT: process abort signal")),
        _ends("killed", r.STOPPED, t.TERMINATED, *_exited("signal: 9, SIGKILL: kill")),
        _run("fails-after-its-result", t.PROCESS_ERROR, after=_exited("exit status: 23")),
        _run("another-target-does-not-build", t.SETUP_ERROR,
             after=['error: could not compile `stock` (test "api") due to 1 previous error']),
        _run("failure-only-counted", t.CONTRADICTORY, counted={"FAILED": 1}),
        _run("test-only-counted", t.INCOMPLETE, counted={"ok": 1}),
        NOTHING,
    )),
)
