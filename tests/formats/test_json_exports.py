import pytest
from hypothesis import given
from hypothesis import strategies as st

from execmatrix.contract.records import ResourceLimits
from execmatrix.contract.vocabulary import OUTCOME_OF_REASON
from formats.json_samples import COMMIT, exported, read, said
from helpers import make_record, save_records

both = pytest.mark.parametrize("to", ["ctrf", "formal-summary", "formal-evidence"])


def entries(document):
    results = document["results"]
    return results["tests"] if isinstance(results, dict) else results


@both
@given(
    st.lists(
        st.builds(
            make_record,
            st.sampled_from(sorted(OUTCOME_OF_REASON)),
            st.text(min_size=1) | st.just("tla"),
            required=st.booleans(),
            artifact_status=st.sampled_from(["real", "synthetic", "test-only"]),
        ),
        min_size=1,
        max_size=4,
    )
)
def test_reading_an_export_gives_the_same_records(to, records):
    assert read(exported(to, *records)) == records


@both
def test_export_adapt_compare(to, cli, tmp_path):
    timed = {
        "duration_ms": 1.5,
        "resource_limits": ResourceLimits(60),
        "exit_code": 0,
        "started_at": "2031-05-06T07:08:09+02:00",
    }
    records = [
        make_record(**timed, configuration={"n": 1e300}),
        *map(make_record, OUTCOME_OF_REASON),
    ]
    save_records(tmp_path / "before.jsonl", *records)
    after = cli("adapt", "-", input=cli("export", "--to", to, "before.jsonl").stdout).stdout
    assert cli("compare", "before.jsonl", "-", input=after).returncode == 0


@pytest.mark.parametrize(
    ("record", "in_ctrf", "in_formal"),
    [
        (make_record(), "passed", "ok"),
        (make_record(artifact_status="synthetic"), "failed", "unknown"),
        (make_record("assertion-failed"), "failed", "failed"),
        (make_record("declined"), "skipped", "skipped"),
        (make_record("capability-unavailable"), "skipped", "skipped"),
        (make_record("deadline-exceeded"), "failed", "unknown"),
        (make_record("crashed"), "failed", "unknown"),
        (make_record("executable-missing"), "failed", "missing"),
        (make_record("inconclusive"), "failed", "unknown"),
        (make_record("expected-failure"), "other", "unknown"),
    ],
)
def test_nothing_looks_greener_than_it_is(record, in_ctrf, in_formal):
    results = exported("ctrf", record)["results"]
    assert (results["tests"][0]["status"], results["summary"][in_ctrf]) == (in_ctrf, 1)
    summary = exported("formal-summary", record)
    assert summary["results"][0]["status"] == summary["status"] == in_formal
    assert summary["ok"] == (in_formal == "ok")


@pytest.mark.parametrize("reason", sorted(OUTCOME_OF_REASON))
def test_ctrf_without_the_carried_record_still_converts_nothing(reason):
    record = make_record(reason)
    document = exported("ctrf", record)
    del entries(document)[0]["extra"]
    (again,) = read(document)
    assert again.outcome == record.outcome or again.outcome == "unresolved"
    assert record.outcome in (again.outcome, *getattr(again, "candidates", ()))


@both
@pytest.mark.parametrize("change", [{"status": "failed"}, {"name": "other"}])
def test_a_carried_record_is_not_believed_against_its_entry(to, change):
    document = exported(to, make_record())
    entries(document)[0].update(change)
    assert said(read(document)[0]) == "contradictory"


@both
def test_a_dropped_entry_is_missed(to):
    document = exported(to, make_record(), make_record("crashed"))
    entries(document).pop()
    assert list(map(said, read(document))) == ["check-passed", "contradictory"]


def test_a_formal_summary_never_has_a_bare_tool_name():
    summary = exported("formal-summary", make_record(subject="smt", revision=COMMIT))
    assert (summary["tool"], summary["results"][0]["name"]) == ("aggregate", "smt:result")
    assert summary["metadata"]["gitCommit"] == COMMIT


def test_no_results_are_not_ok():
    assert (exported("formal-summary")["status"], exported("formal-summary")["ok"]) == (
        "unknown",
        False,
    )
