import pytest

from formats.json_samples import COMMIT, ctrf, read, said, says

FAILED = "fail|invocation-error|timeout|tool-error"


@pytest.mark.parametrize(
    ("tool", "status", "raw", "expected"),
    [
        ("runner", "passed", None, "check-passed"),
        ("runner", "passed", "flaky", "check-passed"),
        ("runner", "passed", "failed", "contradictory"),
        ("runner", "passed", "todo", "contradictory"),
        ("playwright", "passed", "failed", "expected-failure"),
        ("runner", "failed", "failed", FAILED),
        ("runner", "failed", "timedOut", "deadline-exceeded"),
        ("runner", "failed", "TIMED_OUT", "deadline-exceeded"),
        ("runner", "failed", "interrupted", "cancelled"),
        ("pytest", "failed", "teardown_failed", "setup-error"),
        ("pytest", "skipped", "xfailed", "expected-failure"),
        ("runner", "skipped", None, "declined"),
        ("runner", "skipped", "failed", "contradictory"),
        ("runner", "pending", None, "invocation-error|skip"),
        ("jest", "pending", "pending", "declined"),
        ("jest", "other", "todo", "declined"),
        ("runner", "other", None, "any"),
        ("runner", "success", None, "unknown-value"),
        ("runner", "passed (rawStatus xfailed)", None, "unknown-value"),
    ],
)  # fmt: skip
def test_statuses(tool, status, raw, expected):
    (record,) = read(ctrf({"status": status, "rawStatus": raw}, tool=tool))
    assert (said(record), record.origin.value) == (expected, status)
    assert record.required == (expected != "expected-failure")


def test_an_unknown_status_is_named():
    (record,) = read(ctrf({"status": "PASSED"}))
    assert record.reason.message == "'PASSED' is not in the table of ctrf"


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ('Error: thrown: "Exceeded timeout of 200 ms for a hook.\nAdd', "deadline-exceeded"),
        ("\x1b[31mTest timeout of 30000ms exceeded.\x1b[39m", "deadline-exceeded"),
        ("Expected: Timeout of 10ms exceeded.", FAILED),
        ("timeout", FAILED),
    ],
)
def test_only_a_runners_own_message_means_a_timeout(message, expected):
    assert says(ctrf({"status": "failed", "message": message})) == [expected]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"retries": 2}, [FAILED, FAILED]),
        ({"flaky": True}, [FAILED]),
        ({"retries": 1, "retryAttempts": [{"status": "skipped"}]}, ["declined"]),
        ({"retries": 2, "retryAttempts": [{"status": "other"}]}, ["any", FAILED]),
    ],
)
def test_each_attempt_is_a_record(keys, expected):
    records = read(ctrf({"status": "passed"} | keys))
    assert list(map(said, records)) == [*expected, "check-passed"]
    assert [r.configuration for r in records] == [{"attempt": n + 1} for n in range(len(records))]
    assert {record.subject.id for record in records} == {"adds"}


def test_an_absurd_count_of_retries_stays_small():
    assert len(read(ctrf({"status": "passed", "retries": 10**15}))) == 101


@pytest.mark.parametrize(
    ("summary", "added"),
    [
        ({"tests": 1, "passed": 1, "failed": 0}, []),
        ({"tests": "1", "failed": "0"}, []),
        ({"failed": "many"}, ["unreadable-source"]),
        ({"tests": 2, "failed": 1}, ["contradictory"]),
        ({"tests": 1, "pending": 1}, ["contradictory"]),
        ({"tests": 2, "passed": 2}, ["incomplete"]),
    ],
)
def test_totals_that_no_entry_shows(summary, added):
    assert says(ctrf({"status": "passed"}, summary=summary)) == ["check-passed", *added]


def test_no_tests():
    assert says(ctrf()) == ["no-checks"]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"suite": ["cart.js", "Cart"]}, "cart.js > Cart > adds"),
        ({"suite": "cart.js", "filePath": "/builds/17/cart.js"}, "cart.js > adds"),
        ({"filePath": "/builds/17/cart.js"}, "adds"),
        ({"filePath": "test/cart.js"}, "test/cart.js > adds"),
        ({"suite": "add"}, "add > adds"),
        ({"name": "a.py::test_b", "filePath": "a.py"}, "a.py::test_b"),
    ],
)
def test_subject_ids_are_the_same_in_every_checkout(keys, expected):
    assert read(ctrf({"status": "passed"} | keys))[0].subject.id == expected


def test_only_real_times_are_kept():
    times = [(1900000000123, 1900000000200), (1900000000, 1900000001), (0, 0), (2e12, 1.9e12)]
    records = read(ctrf(*({"status": "passed", "start": a, "stop": b} for a, b in times)))
    assert [r.started_at for r in records] == ["2030-03-17T17:46:40.123+00:00", None, None, None]


@pytest.mark.parametrize(
    ("stated", "given", "expected"),
    [(COMMIT, "feedbee", COMMIT), (COMMIT[:7], COMMIT, COMMIT), ("unknown", "feedbee", "feedbee")],
)
def test_a_stale_report_keeps_its_own_revision(stated, given, expected):
    document = ctrf({"status": "passed"}, environment={"commit": stated})
    assert read(document, revision=given)[0].subject.revision == expected


@pytest.mark.parametrize(
    ("status", "retries", "listed", "expected"),
    [
        ("passed", 2, {1: "failed", 2: "failed", 3: "passed"}, [1, 2, 3]),
        ("passed", 2, {1: "failed", 2: "failed"}, [1, 2, 3]),
        ("passed", 2, {1: "failed", 2: "passed"}, [1, 2]),
        ("passed", 2, {2: "failed", 3: "passed"}, [1, 2, 3]),
        ("passed", 1, {1: "passed"}, [1, 2]),
        ("passed", 0, {1: "passed"}, [None]),
        ("passed", None, {0: "failed", 1: "passed"}, [1, 2]),
        ("failed", 1, {1: "failed", 2: "failed"}, [1, 2]),
        ("failed", 2, {1: "failed", 2: "failed"}, [1, 2, 3]),
    ],
)
def test_each_attempt_counts_once_whether_or_not_the_last_is_listed(
    status, retries, listed, expected
):
    attempts = [{"attempt": number, "status": word} for number, word in listed.items()]
    records = read(ctrf({"status": status, "retries": retries, "retryAttempts": attempts}))
    assert [record.configuration.get("attempt") for record in records] == expected
    passes = [record.outcome == "pass" for record in records]
    assert passes == [False] * (len(expected) - 1) + [status == "passed"]


def test_file_and_line_are_kept_in_every_attempt():
    test = {"status": "passed", "filePath": "a.js", "line": 7}
    assert [r.configuration for r in read(ctrf(test, test | {"retries": 1, "line": 0}))] == [
        {"file": "a.js", "line": 7},
        {"file": "a.js", "attempt": 1},
        {"file": "a.js", "attempt": 2},
    ]
