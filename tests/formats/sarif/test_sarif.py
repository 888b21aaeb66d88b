import pytest

from execmatrix.support.errors import InputError
from formats.json_samples import COMMIT, finding, read, sarif, says

FOUND, CLEAN, BROKEN = "findings-reported", "check-passed", "process-error"


def suppressed(*statuses):
    return {"suppressions": [{"kind": "external", "status": status} for status in statuses]}


def notified(*notifications, **keys):
    invocation = {"executionSuccessful": True, "toolExecutionNotifications": list(notifications)}
    return [invocation | keys]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, [FOUND]),
        ({"level": "note"}, [FOUND]),
        ({"kind": "fail", "level": "none"}, [FOUND]),
        ({"kind": "pass"}, [CLEAN, CLEAN]),
        ({"kind": "pass", "level": "error"}, ["contradictory"]),
        ({"kind": "informational", "level": "note"}, [CLEAN]),
        ({"kind": "notApplicable"}, ["declined"]),
        ({"kind": "open"}, ["inconclusive"]),
        ({"kind": "review"}, ["inconclusive"]),
        ({"kind": "fine"}, ["unknown-value"]),
        ({"kind": ""}, ["unknown-value"]),
        ({"baselineState": "unchanged"}, [FOUND]),
        ({"baselineState": "absent"}, [CLEAN]),
        (suppressed(), [FOUND]),
        (suppressed(None, "accepted"), [CLEAN]),
        (suppressed("underReview"), [FOUND]),
        (suppressed("accepted", "rejected"), [FOUND]),
        ({"suppressions": [{"kind": "external", "state": "rejected"}]}, [FOUND]),
        (suppressed("maybe"), ["unknown-value"]),
        ({"suppressions": "yes"}, ["unreadable-source"]),
    ],
)
def test_results(keys, expected):
    assert says(sarif(finding(**keys))) == expected


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        ({}, [CLEAN]),
        ({"results": None}, ["incomplete"]),
        ({"results": None, "invocations": [{"executionSuccessful": False}]}, [BROKEN]),
        (
            {"results": [finding()], "invocations": [{"executionSuccessful": False}]},
            [FOUND, BROKEN],
        ),
        (
            {"invocations": [{"executionSuccessful": True}, {"executionSuccessful": False}]},
            [BROKEN],
        ),
        ({"invocations": [{}]}, ["incomplete"]),
        ({"invocations": [{"executionSuccessful": "false"}]}, ["unreadable-source"]),
        ({"invocations": notified(exitSignalName="SIGKILL")}, ["contradictory"]),
        ({"invocations": notified(processStartFailureMessage="no such file")}, ["spawn-failed"]),
        ({"invocations": notified({"level": "error"}, {"level": "warning"})}, [BROKEN]),
        ({"invocations": notified(toolConfigurationNotifications=[{"level": "error"}])}, [BROKEN]),
        ({"invocations": notified({"level": "note"})}, [CLEAN]),
        ({"invocations": notified({"level": "fatal"})}, ["unknown-value"]),
        ({"invocations": notified({})}, ["incomplete"]),
        ({"invocations": notified({}), "results": [finding()]}, [FOUND]),
        ({"externalPropertyFileReferences": {"results": [{"guid": "1"}]}}, ["incomplete"]),
        (
            {
                "tool": "Semgrep OSS",
                "invocations": notified({"descriptor": {"id": "Syntax error"}}),
            },
            [BROKEN],
        ),
        ({"tool": "ruff", "results": [finding("invalid-syntax")]}, [BROKEN]),
        ({"tool": "ruff", "results": [finding("E902"), finding("F401")]}, [BROKEN, FOUND]),
        ({"tool": "ESLint"}, ["no-checks"]),
        ({"tool": "ESLint", "artifacts": [{}]}, [CLEAN]),
        ({"tool": "Bandit", "properties": {"metrics": {"_totals": {"loc": 0}}}}, ["no-checks"]),
        ({"tool": "Bandit", "properties": {"metrics": {"_totals": {}, "a.py": {}}}}, [CLEAN]),
    ],
)
def test_runs(run, expected):
    assert says(sarif(**run)) == expected


@pytest.mark.parametrize(("files", "expected"), [(1, ["declined"]), (2, ["declined", CLEAN])])
def test_a_file_that_eslint_ignored_is_a_skip(files, expected):
    notice = {"descriptor": {"id": "ESL0999"}, "message": {"text": "File ignored because of it"}}
    assert (
        says(sarif(tool="ESLint", artifacts=[{}] * files, invocations=notified(notice))) == expected
    )


@pytest.mark.parametrize("reference", [{"id": "N1"}, {"index": 0}])
@pytest.mark.parametrize(("override", "expected"), [(None, BROKEN), ("note", CLEAN)])
def test_a_notification_takes_its_level_from_its_descriptor(reference, override, expected):
    overrides = [{"descriptor": {"index": 0}, "configuration": {"level": override}}]
    invocations = notified({"descriptor": reference}, notificationConfigurationOverrides=overrides)
    document = sarif(invocations=invocations)
    described = {"id": "N1", "defaultConfiguration": {"level": "error"}}
    document["runs"][0]["tool"]["driver"]["notifications"] = [described]
    assert says(document) == [expected]


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        ([], ["no-checks"]),
        (None, ["incomplete"]),
        ([{"results": []}], ["unreadable-source"]),
        (sarif(finding())["runs"] + sarif()["runs"], [FOUND, CLEAN]),
        (sarif(7)["runs"] + sarif()["runs"], ["unreadable-source", CLEAN]),
    ],
)
def test_logs(runs, expected):
    assert says({"version": "2.1.0", "runs": runs}) == expected


def test_another_version_is_refused():
    with pytest.raises(InputError, match=r"its version is 1\.0\.0"):
        read(sarif() | {"version": "1.0.0"})


def test_a_subject_survives_a_moved_line():
    first, moved = read(sarif(finding(line=4), finding(line=9)))
    assert first.subject.id == moved.subject.id == "scan R1 src/app.py"
    assert (moved.reason.message, moved.origin.locator) == ("line 9: eval", "/runs/0/results/1")


def test_a_rule_may_be_named_by_its_index():
    document = sarif({"ruleIndex": 1}, {"rule": {"id": "R3"}}, {"ruleIndex": -1})
    document["runs"][0]["tool"]["driver"]["rules"] = [{"id": "R1"}, {"id": "R2"}]
    assert [record.subject.id for record in read(document)] == ["scan R2", "scan R3", "scan"]


def test_a_clean_run_keeps_its_facts_and_says_what_it_left_out():
    invocations = notified(exitCode=0, startTimeUtc="yesterday", endTimeUtc="2031-05-06T07:08:09Z")
    history = [{"revisionId": COMMIT}]
    (run,) = read(
        sarif(
            finding(**suppressed(None)), invocations=invocations, versionControlProvenance=history
        )
    )
    assert (run.subject.id, run.subject.revision, run.tool.version) == ("scan run", COMMIT, "1.2")
    assert (run.exit_code, run.started_at, run.completed_at) == (0, None, "2031-05-06T07:08:09Z")
    assert "results left out as suppressed: 1" in run.limitations


GUID = "0f8fad5b-d9cb-469f-a165-70867728950e"
OWN = {
    "id": "X1",
    "guid": GUID,
    "defaultConfiguration": {"level": "error"},
    "messageStrings": {"own": {"text": "{{{1}}} before {0}, not {2}"}},
}
REMARK = {"id": "D1", "defaultConfiguration": {"level": "note"}}
PACK = {"name": "pack", "guid": GUID, "globalMessageStrings": {"shared": {"text": "see {0}"}}}
EXTENDED = {
    "driver": {"name": "scan", "rules": [REMARK], "notifications": [REMARK]},
    "extensions": [{"name": "other"}, PACK | {"rules": [OWN], "notifications": [OWN]}],
}


def extended(*results, **run):
    return {"version": "2.1.0", "runs": [{"tool": EXTENDED, "results": list(results)} | run]}


@pytest.mark.parametrize("component", [{"index": 1}, {"guid": GUID.upper()}, {"name": "pack"}])
@pytest.mark.parametrize("key", [{"index": 0}, {"guid": GUID}, {"id": "X1", "index": -1}])
@pytest.mark.parametrize(("id", "text"), [("own", "{b} before a, not {2}"), ("shared", "see a")])
def test_references_lead_into_extensions(component, key, id, text):
    reference, message = key | {"toolComponent": component}, {"id": id, "arguments": ["a", "b"]}
    invocations = notified({"descriptor": reference, "message": message})
    records = read(extended({"rule": reference, "message": message}, invocations=invocations))
    assert [(r.subject.id, r.reason.code, r.reason.message) for r in records] == [
        ("scan X1", FOUND, text),
        ("scan run", BROKEN, text),
    ]


@pytest.mark.parametrize(
    ("reference", "expected"),
    [
        ({"index": 0}, [FOUND]),
        ({"id": "X1/detail", "toolComponent": {"index": 1}}, [FOUND, BROKEN]),
        ({"index": 1}, [FOUND, "incomplete"]),
        ({"index": 0, "toolComponent": {"index": 9}}, [FOUND, "incomplete"]),
    ],
)
def test_an_override_or_a_remark_counts_only_in_its_own_component(reference, expected):
    overrides = [{"descriptor": {"index": 0}, "configuration": {"level": "none"}}]
    invocations = notified({"descriptor": reference}, notificationConfigurationOverrides=overrides)
    assert says(extended(finding(), invocations=invocations)) == expected


@pytest.mark.parametrize(
    ("artifact", "uri", "file"),
    [
        ({"index": 1}, "b%20c.py", "b c.py"),
        ({"uri": "a.py", "uriBaseId": "SRC"}, "a.py", "src/a.py"),
        ({"uri": "a.py", "uriBaseId": "ROOT"}, "a.py", "a.py"),
        ({"uri": "file:///project/a.py"}, "file:///project/a.py", "/project/a.py"),
        ({"uri": "file:///C:/a.py"}, "file:///C:/a.py", "C:/a.py"),
    ],
)
def test_a_findings_file_and_line_are_kept(artifact, uri, file):
    place = {"artifactLocation": artifact, "region": {"startLine": 4}}
    bases = {"ROOT": {"uri": "file:///project/"}, "SRC": {"uri": "src/", "uriBaseId": "ROOT"}}
    artifacts = [{"location": {"uri": name}} for name in ("a.py", "b%20c.py")] * 3000
    result = finding(locations=[{"physicalLocation": place}])
    (record,) = read(sarif(result, artifacts=artifacts, originalUriBaseIds=bases))
    assert (record.subject.id, record.configuration) == (
        f"scan R1 {uri}",
        {"file": file, "line": 4},
    )


def test_a_failed_conversion_blocks():
    assert says(sarif(conversion={"invocation": {"executionSuccessful": False}})) == [BROKEN]
