"""The text of `cargo test`, with Cargo's standard error."""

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
    entry,
    miscounts,
    variant,
    whole_run,
    word_counts,
)

_PROGRAM = "target/debug/deps/stock-0123456789abcdef"
_RERUN = "error: test failed, to rerun pass `--lib`"


def _write(samples: Sequence[SampleEntry], run: Json) -> str:
    tests, around = entries_of(samples, {"name": "$name", "mode": ""})
    counts = word_counts(tests, around)
    lines = [f"     Running unittests src/lib.rs ({_PROGRAM})", ""]
    lines.append(f"running {counts.total()} test{'s' * (counts.total() != 1)}")
    lines += (
        f"test {test['name']}{test['mode']} ... {test.get('shown', test['word'])}" for test in tests
    )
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


def _ends(id: str, rule: str, expected: t.ExpectedRecord, *lines: str) -> Variant:
    says = {"word": "", "shown": "", AROUND: {"instead": lines}}
    return variant(id, rule, says, expected, place="last")


def _exited(how: str) -> tuple[str, ...]:
    return _RERUN, "", "Caused by:", f"  process didn't exit successfully: `{_PROGRAM}` ({how})"


_QUOTED = (
    "test old ... ok\n\ntest result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 0 filtered"
)

# fmt: off
DIALECTS = (
    Dialect("cargo-test", "plain", "test", _write, free_names=False, variants=(
        entry("ok", r.OWN_WORD, "ok", t.PASSED),
        entry("failed", r.OWN_WORD, "FAILED", t.FAILED),
        entry("ignored", r.OWN_WORD, "ignored", t.DECLINED, shown="ignored, needs a database"),
        entry("should-panic", r.OWN_WORD, "ok", t.PASSED, mode=" - should panic"),
        entry("over-time", r.MARKER, "FAILED", t.TIMED_OUT, shown="FAILED (time limit exceeded)"),
        entry("benchmark", r.MEASUREMENT, "bench", t.GAVE_UP, shown="bench:   12 ns/iter (+/- 1)"),
        entry("uncaptured-pass", r.EVERY_CHECK, "ok", t.PASSED, shown="connecting\nok"),
        entry("prints-ok-and-fails", r.EVIDENCE, "FAILED", t.FAILED, shown="ok\nFAILED"),
        entry("quotes-a-run", r.NO_ENTRY, "FAILED", t.FAILED, printed=_QUOTED),
        _ends("exits-mid-test", r.BROKEN_RUN, t.INCOMPLETE),
        _ends("aborts", r.MARKER, t.CRASHED, *_exited("signal: 6, SIGABRT: process abort signal")),
        _ends("killed", r.STOPPED, t.TERMINATED, *_exited("signal: 9, SIGKILL: kill")),
        whole_run("fails-after-its-result", t.PROCESS_ERROR, after=_exited("exit status: 23")),
        whole_run("another-target-does-not-build", t.SETUP_ERROR,
                  after=['error: could not compile `stock` (test "api") due to 1 previous error']),
        *miscounts("FAILED", "ok"),
        NOTHING,
    )),
)
