import pytest

from formats.json_samples import COMMIT, comparison, hyperfine, pytest_benchmark, read, says


@pytest.mark.parametrize("report", [hyperfine, pytest_benchmark])
@pytest.mark.parametrize(
    ("mean", "threshold", "expected"),
    [
        (0.25, None, "inconclusive"),
        (0.25, 250, "check-passed"),
        (0.25, 249.9, "threshold-exceeded"),
        (0.25, 0, "threshold-exceeded"),
        (float("nan"), 250, "inconclusive"),
        (-1, 250, "inconclusive"),
        (None, 250, "unreadable-source"),
    ],
)
def test_a_mean_is_a_verdict_only_against_a_threshold(report, mean, threshold, expected):
    assert says(report(mean), threshold_ms=threshold) == [expected]


@pytest.mark.parametrize("codes", [[0, 3, 0], [127], [None]])
def test_a_fast_command_that_failed_is_no_pass(codes):
    assert says(hyperfine(exit_codes=codes), threshold_ms=999) == [
        "fail|invocation-error|tool-error"
    ]


def test_a_pass_needs_the_exit_codes():
    assert says(hyperfine(exit_codes=None), threshold_ms=999) == ["incomplete"]


@pytest.mark.parametrize("document", [{"results": []}, pytest_benchmark(benchmarks=[])])
def test_no_measurement(document):
    assert says(document) == ["no-checks"]


@pytest.mark.parametrize(
    ("commit", "dirty", "expected"),
    [(COMMIT, False, COMMIT), (COMMIT, True, None), ("unversioned", False, None)],
)
def test_only_a_clean_commit_is_a_revision(commit, dirty, expected):
    (record,) = read(pytest_benchmark(commit_info={"id": commit, "dirty": dirty}))
    assert (record.subject.id, record.subject.revision) == ("test_a.py::test_sum", expected)
    assert "build-host" not in repr(record)


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        (comparison("pass", {"p95": True, "coldStartReference": False}), "check-passed"),
        (comparison("pass", p95Ratio=None), "inconclusive"),
        (comparison("pass", {"p95": False}), "contradictory"),
        (comparison("pass", {"checksum": False}), "contradictory"),
        (comparison("fail", {"peakRss": False, "p95Cv": False}), "threshold-exceeded"),
        (comparison("fail", {"p95Cv": False}), "inconclusive"),
        (
            {"schemaVersion": "benchmark-report/v1", "summary": [{"name": "a", "meanMs": 1}]},
            "inconclusive",
        ),
    ],
)
def test_legacy_benchmarks(document, expected):
    assert says(document, threshold_ms=999) == [expected]
