"""Reports in lines of text."""

from collections.abc import Iterator

from scripts.bench.workloads.entries import FAILURE, REASON, entries, totals


def tap(count: int) -> Iterator[str]:
    yield "TAP version 13\n"
    for e in entries(count):
        point = f"ok {e.number + 1} - adds item {e.number}"
        failure = f"not {point}\n  ---\n  message: '{FAILURE}'\n  ...\n"
        yield e.choose(f"{point}\n", failure, f"{point} # SKIP {REASON}\n")
    yield f"1..{count}\n"


def cargo_test(count: int) -> Iterator[str]:
    yield f"\nrunning {count} tests\n"
    for e in entries(count):
        yield f"test {e.group}::{e.name} ... {e.choose('ok', 'FAILED', f'ignored, {REASON}')}\n"
    failures = [f"{e.group}::{e.name}" for e in entries(count) if e.word == "fail"]
    yield "\nfailures:\n\n"
    for name in failures:
        yield f"---- {name} stdout ----\nthread '{name}' panicked at src/lib.rs:2:9:\n{FAILURE}\n\n"
    yield "\nfailures:\n"
    yield from (f"    {name}\n" for name in failures)
    passed, failed, ignored = totals(count)
    yield f"\ntest result: FAILED. {passed} passed; {failed} failed; {ignored} ignored; "
    yield "0 measured; 0 filtered out; finished in 1.00s\n"
