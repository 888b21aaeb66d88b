"""TestNG's own XML."""

from collections.abc import Sequence

from execfixtures.case import Json
from execfixtures.reports import expected as t
from execfixtures.reports import rules as r
from execfixtures.reports.dialect import (
    NOTHING,
    Dialect,
    SampleEntry,
    Variant,
    as_xml,
    entries_of,
    entry,
    miscounts,
    variant,
    word_counts,
)


def _method(test: Json) -> str:
    thrown = test.get("thrown")
    message = as_xml("message", "<![CDATA[expected 1, got 2]]>")
    content = as_xml("exception", message, **{"class": thrown}) if thrown else ""
    return as_xml("test-method", content + as_xml("reporter-output"), name=test["name"],
                  status=test["word"], duration_ms=test.get("ms"), retried=test.get("retried"),
                  is_config=test.get("config"))  # fmt: skip


def _write(samples: Sequence[SampleEntry], run: Json) -> str:
    tests, around = entries_of(samples, {"name": "$name", "ms": "$whole_ms"})
    tests = [test | each for test in tests for each in test.get("attempts", [{}])]
    counts = word_counts([test for test in tests if "config" not in test], around)
    methods = as_xml("class", "\n" + "".join(map(_method, tests)), name="shop.StockTest")
    suite = as_xml("suite", as_xml("test", methods, name="all"), name="shop", duration_ms=99_500)
    # Its two methods that are switched off have no entry.
    return as_xml("testng-results", suite, total=counts.total() + 2, ignored=2,
                  passed=counts["PASS"], failed=counts["FAIL"], skipped=counts["SKIP"])  # fmt: skip


def _retry(id: str, *attempts: Json) -> Variant:
    first, second = t.FAILED.quoting("SKIP").in_attempt(1), t.PASSED.quoting("PASS").in_attempt(2)
    return variant(id, r.ATTEMPTS, {"attempts": attempts}, first, second)


_ASSERTION = "java.lang.AssertionError"
_EARLIER = {"word": "SKIP", "thrown": _ASSERTION}

# fmt: off
DIALECTS = (
    Dialect("testng", "plain", "test", _write, fields={"durationMs": ("$whole_ms",)}, variants=(
        entry("pass", r.OWN_WORD, "PASS", t.PASSED),
        entry("fail", r.OWN_WORD, "FAIL", t.FAILED, thrown=_ASSERTION),
        entry("skip", r.OWN_WORD, "SKIP", t.DECLINED, thrown="org.testng.SkipException"),
        entry("expected-exception", r.OWN_WORD, "PASS", t.PASSED, thrown="java.io.IOException"),
        entry("dependency-failed", r.AMBIGUOUS, "SKIP", t.NOT_RUN, thrown="java.lang.Throwable"),
        entry("timeout", r.MARKER, "FAIL", t.TIMED_OUT,
              thrown="org.testng.internal.thread.ThreadTimeoutException"),
        entry("hook-broke", r.BROKEN_RUN, "FAIL", t.SETUP_ERROR, config="true"),
        variant("hook-passed", r.NO_ENTRY, {"word": "PASS", "config": "true"}),
        entry("within-success-percentage", r.EXPECTED_FAILURE, "SUCCESS_PERCENTAGE_FAILURE",
              t.EXPECTED_FAILURE),
        entry("unknown-status", r.UNKNOWN_WORD, "QUARANTINED", t.UNKNOWN),
        _retry("retry", _EARLIER | {"retried": "true"}, {"word": "PASS"}),
        _retry("unmarked-retry-listed-last", {"word": "PASS"}, _EARLIER),
        *miscounts("FAIL", "PASS"),
        NOTHING,
    )),
)
