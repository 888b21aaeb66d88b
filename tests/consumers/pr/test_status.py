import json
import subprocess

import msgspec
import pytest

from consumers.pr.fake_github import HEAD, MERGE, PR, forbidden, ruleset, run, status, suite
from execmatrix.consumers.gate.policy import load_policy
from execmatrix.consumers.pr.status import pr_status
from execmatrix.contract.invariants import broken_invariants
from execmatrix.contract.io.sequence import Completeness
from execmatrix.contract.records import Record
from execmatrix.contract.validate import validate
from execmatrix.support.errors import ExecmatrixError

pytestmark = pytest.mark.integration

GENERIC = ("fail", "invocation-error", "timeout", "tool-error")


def rows():
    records = pr_status(PR).snapshot.records
    assert not list(broken_invariants(records))
    return {record.subject.id: (record.origin.value, record.required) for record in records}


@pytest.mark.parametrize(
    ("make", "word", "outcome", "reason", "candidates"),
    [
        (run, "SUCCESS", "pass", "check-passed", None),
        (status, "SUCCESS", "pass", "check-passed", None),
        *[
            (run, word, "unresolved", "incomplete", None)
            for word in ("REQUESTED", "QUEUED", "PENDING", "WAITING", "IN_PROGRESS", "STALE")
        ],
        (status, "PENDING", "unresolved", "incomplete", None),
        (status, "EXPECTED", "unresolved", "incomplete", None),
        (run, "FAILURE", "unresolved", "ambiguous-value", GENERIC),
        (status, "FAILURE", "unresolved", "ambiguous-value", GENERIC),
        (status, "ERROR", "unresolved", "ambiguous-value", GENERIC),
        (run, "CANCELLED", "unresolved", "ambiguous-value", ("invocation-error", "timeout")),
        (run, "SKIPPED", "skip", "disabled", None),
        (run, "NEUTRAL", "unresolved", "inconclusive", None),
        (run, "ACTION_REQUIRED", "unresolved", "inconclusive", None),
        (run, "TIMED_OUT", "timeout", "deadline-exceeded", None),
        (run, "STARTUP_FAILURE", "invocation-error", "spawn-failed", None),
        (run, "MOSTLY_FINE", "unresolved", "unknown-value", None),
        (status, "SKIPPED", "unresolved", "unknown-value", None),
        (run, None, "unresolved", "unknown-value", None),
    ],
)
def test_only_success_is_green(github, make, word, outcome, reason, candidates):
    github.checks += [make("test", word, required=True), run("lint", required=True)]
    readiness = pr_status(PR)
    record = readiness.snapshot.records[0]
    assert (record.outcome, record.reason.code) == (outcome, reason)
    assert candidates is None or record.candidates == candidates
    assert (record.origin.value, record.subject.revision) == (word or "COMPLETED", HEAD)
    assert not list(broken_invariants([record]))
    assert bool(readiness) == (word == "SUCCESS")


def test_a_conclusion_counts_only_once_the_run_is_completed(github):
    github.checks.append(run("test", "IN_PROGRESS", conclusion="SUCCESS"))
    assert not pr_status(PR)


@pytest.mark.parametrize(
    ("start", "end", "kept"),
    [
        ("2026-05-01T10:00:00Z", None, ("2026-05-01T10:00:00Z", None)),
        ("2026-05-01T10:00:01Z", "2026-05-01T10:00:00Z", (None, None)),
        ("1970-01-01T00:00:00Z", "yesterday", (None, None)),
    ],
)
def test_times_are_kept_only_if_they_can_be_true(github, start, end, kept):
    github.checks.append(run("", startedAt=start, completedAt=end))
    (record,) = pr_status(PR).snapshot.records
    assert (record.started_at, record.completed_at, record.duration_ms) == (*kept, None)
    assert record.subject.id


def test_no_checks_are_not_green(github):
    assert not pr_status(PR)


def test_with_nothing_marked_every_check_is_required(github):
    github.checks += [run("test"), run("docs", "SKIPPED")]
    assert not pr_status(PR)
    assert pr_status(PR, policy=load_policy(None, ["skip:docs"]))
    github.rules.append(ruleset("test"))
    assert pr_status(PR)


@pytest.mark.parametrize("source", ["refUpdateRule", "branchProtectionRule", "rules"])
@pytest.mark.parametrize("name", ["e2e", "t*"])
def test_a_required_check_that_never_reported_blocks(github, source, name):
    github.checks.append(run("test", required=True))
    if source == "rules":
        github.rules += [{"type": "DELETION"}] * 100 + [ruleset(name)]
    else:
        github.base[source] = {"requiredStatusCheckContexts": [None, name]}
    readiness = pr_status(PR)
    assert readiness.verdict.missing == [f"{name} (not reported)"]
    assert [record.subject.id for record in readiness.snapshot.records] == ["test"]
    github.checks.append(run(name))
    assert pr_status(PR)


def test_unreadable_branch_protection_is_usual_but_unreadable_rules_are_not(github):
    github.checks.append(run("test"))
    github.base["branchProtectionRule"] = forbidden
    assert pr_status(PR)
    github.before["Protection"] = [(200, {}, {"errors": [{"message": "Something went wrong"}]})]
    with pytest.raises(ExecmatrixError, match="Something went wrong"):
        pr_status(PR)
    for base in ({"rules": forbidden}, {"refUpdateRule": forbidden}, None):
        github.base = base
        with pytest.raises(ExecmatrixError, match=r"not accessible|required checks are unknown"):
            pr_status(PR)


def test_only_the_required_apps_check_counts(github):
    github.rules.append(ruleset("scan", app=42))
    github.checks += [run("scan", required=True), status("scan")]
    assert pr_status(PR).verdict.missing == ["scan (not reported by app 42)"]
    github.checks[0]["conclusion"] = "FAILURE"
    github.checks.append(run("scan", within=suite(workflow=None, app=42)))
    assert pr_status(PR)


def test_a_run_and_a_status_of_one_name_must_both_pass(github):
    github.rules.append(ruleset("test"))
    github.checks += [run("test"), status("test", "FAILURE")]
    assert not pr_status(PR)


def test_under_withheld_branch_protection_every_check_is_required(github):
    github.rules.append(ruleset("test"))
    github.checks += [run("test", required=True), run("e2e", "SKIPPED")]
    assert pr_status(PR)
    github.base["branchProtectionRule"] = forbidden
    readiness = pr_status(PR)
    assert readiness.verdict.blockers[0].subjects == ["e2e"]
    assert "every check counts as required" in readiness.snapshot.limitations[0]
    assert readiness.snapshot.limitations[0] in readiness.snapshot.records[0].limitations


def test_a_private_apps_checks_are_judged(github):
    private, other = (suite(workflow=None) | {"app": forbidden} for _ in range(2))
    github.suites.append(private)
    pinned = {"context": "scan", "app": forbidden}
    github.base["branchProtectionRule"] = {"requiredStatusChecks": [pinned]}
    github.checks.append(run("scan", "FAILURE", within=private, required=True))
    assert rows() == {"scan": ("FAILURE", True)}
    github.checks.append(run("scan", within=private, required=True))
    assert pr_status(PR)
    assert pr_status(PR).snapshot.limitations == []
    github.checks.insert(0, run("scan", "FAILURE", within=other, databaseId=1))
    assert not pr_status(PR)
    other["workflowRun"] = forbidden
    with pytest.raises(ExecmatrixError, match="the token must read"):
        pr_status(PR)


@pytest.mark.parametrize(
    ("name", "word", "superseded"),
    [
        ("test (${{ matrix.python }})", "CANCELLED", True),
        ("test (${{ matrix.python }})", "SKIPPED", True),
        ("test (${{ matrix.python }})", "FAILURE", True),
        ("test", "CANCELLED", True),
        ("test (3.11)", "FAILURE", False),
        ("test (3.11)", "IN_PROGRESS", False),
    ],
)
def test_a_job_without_a_verdict_is_superseded_with_its_run(github, name, word, superseded):
    github.suites += [earlier := suite("CANCELLED"), later := suite()]
    github.checks += [run("test (3.12)", within=later), run(name, word, within=earlier)]
    assert pr_status(PR).ready == superseded
    github.rules.append(ruleset(name))
    assert not pr_status(PR)


def test_only_a_later_run_of_its_own_workflow_supersedes_an_unexpanded_job(github):
    github.checks += [run("test (3.12)"), run("test (${{ matrix.python }})", "CANCELLED")]
    github.checks += [run("a", within=suite(workflow="Docs")), run("b", within=suite(event="push"))]
    assert not pr_status(PR)


def test_the_job_that_asks_does_not_wait_for_itself(github, monkeypatch):
    github.suites.append(own := suite("IN_PROGRESS"))
    github.checks += [run("ready", "IN_PROGRESS", within=own, required=True)]
    github.checks += [sibling := run("test", "IN_PROGRESS", within=own)]
    monkeypatch.setenv("GITHUB_RUN_ID", str(own["workflowRun"]["databaseId"]))
    assert pr_status(PR).snapshot.waiting_for == ["ready", "test"]
    sibling.update(status="COMPLETED", conclusion="SKIPPED")
    assert rows() == {"ready (this job)": ("IN_PROGRESS", False), "test": ("SKIPPED", True)}
    sibling["conclusion"], github.overrides["mergeStateStatus"] = "SUCCESS", "BLOCKED"
    assert pr_status(PR)
    assert pr_status(PR).snapshot.waiting_for == []
    monkeypatch.setenv("GITHUB_RUN_ID", "1")
    assert not pr_status(PR)


def test_written_records_hold_no_credential_and_show_a_lost_tail(github, cli, tmp_path):
    url = "https://ci:hunter2secret@ci.example/5?access_token=hunter2secret"
    github.checks += [run("a", detailsUrl=url), status("b", "FAILURE") | {"targetUrl": url}]
    shown = cli("pr", "status", PR, "-o", "checks.jsonl").stdout
    written = (tmp_path / "checks.jsonl").read_text()
    assert "ci.example/5" in shown
    assert "hunter2secret" not in shown + written
    records = [msgspec.json.decode(line, type=Record) for line in written.splitlines()]
    for kept, lacking in [(records, 0), (records[:1], 1)]:
        completeness = Completeness()
        completeness.see(kept, "checks.jsonl")
        assert len(completeness.problems()) == lacking


@pytest.mark.parametrize("order", [list, reversed])
def test_a_later_run_supersedes_an_earlier_one(github, order):
    github.rules.append(ruleset("test"))
    github.checks += order([run("test", "CANCELLED", required=True), run("test", required=True)])
    assert rows() == {"test": ("SUCCESS", True), "test (superseded)": ("CANCELLED", False)}
    assert pr_status(PR)
    github.checks.insert(0, run("test", "QUEUED", startedAt=None))
    assert not pr_status(PR)


def test_rows_that_are_no_reruns_all_count(github):
    one_run = suite()
    for failed, passed in [
        ({"within": one_run}, {"within": one_run}),
        ({"within": suite(workflow="Nightly")}, {}),
        ({"within": suite(event="push")}, {}),
        ({"within": suite(workflow=None, app=1)}, {"within": suite(workflow=None, app=2)}),
        ({"databaseId": None}, {}),
    ]:
        github.checks[:] = [run("test", "FAILURE", **failed), run("test", **passed)]
        assert not pr_status(PR), failed


@pytest.mark.parametrize("word", ["STARTUP_FAILURE", "ACTION_REQUIRED", "FAILURE", "QUEUED"])
def test_a_workflow_without_runs_is_no_pass_until_it_runs_again(github, word):
    github.checks.append(run("test"))
    github.suites += [suite(word, "Deploy"), suite("QUEUED", None, app=99)]
    assert rows() == {"test": ("SUCCESS", True), "workflow Deploy (pull_request)": (word, True)}
    assert not pr_status(PR)
    github.suites.append(suite("SUCCESS", "Deploy"))
    assert pr_status(PR)


@pytest.mark.parametrize("word", ["SKIPPED", "NEUTRAL"])
def test_a_tolerated_job_does_not_hide_its_failed_workflow(github, word):
    github.suites.append(failed := suite("FAILURE"))
    github.checks += [run("build", within=failed), run("deploy", word, within=failed)]
    policy = load_policy(None, ["skip:deploy", "unresolved:deploy"])
    assert pr_status(PR, policy=policy).verdict.blockers[0].subjects == [
        "workflow CI (pull_request)"
    ]
    failed["conclusion"] = word
    assert pr_status(PR, policy=policy)


def test_a_workflow_that_is_still_running_may_have_more_jobs(github):
    github.suites.append(running := suite("IN_PROGRESS"))
    github.checks.append(run("build", within=running))
    assert not pr_status(PR)
    github.rules.append(ruleset("build"))
    assert pr_status(PR)


def test_a_new_run_of_a_required_workflow_outdates_its_pass(github):
    github.suites += [earlier := suite(), suite("STARTUP_FAILURE", "Other")]
    github.checks.append(run("test", within=earlier, required=True))
    assert pr_status(PR)
    github.suites.append(suite("QUEUED"))
    assert not pr_status(PR)


def test_checks_on_the_test_merge_count_too(github):
    github.merge = MERGE
    github.checks.append(run("test"))
    assert pr_status(PR).snapshot.merge_commit is None
    github.merge_checks.append(status("integration", "FAILURE"))
    readiness = pr_status(PR)
    assert (readiness.ready, readiness.snapshot.merge_commit) == (False, MERGE)
    assert [record.subject.revision for record in readiness.snapshot.records] == [HEAD, MERGE]


def test_the_command(github, cli, tmp_path):
    github.checks += [run("test"), run("docs\x1b[2J", "SKIPPED", detailsUrl="/runs/5")]
    blocked = cli("pr", "status", "https://github.com/octo/app/pull/7", "-o", "checks.jsonl")
    assert blocked.returncode == 1
    assert f"{PR} is not ready; judged head {HEAD}" in blocked.stdout
    assert "docs\\x1b[2J: /runs/5" in blocked.stdout
    assert validate(tmp_path / "checks.jsonl") == []
    assert cli("pr", "status", PR, "--allow", "skip").returncode == 0
    assert cli("pr", "status", PR, "-o", "-").returncode == 2

    github.thread(isOutdated=True)
    open_thread = cli("pr", "status", PR, "--allow", "skip", "--json")
    answer = json.loads(open_thread.stdout)
    assert (open_thread.returncode, answer["ready"]) == (1, False)
    assert answer["gate"]["verdict"] == "satisfied"

    assert cli("pr", "status", "octo/app#8", "-o", "checks.jsonl").returncode == 2
    assert (tmp_path / "checks.jsonl").read_text() == ""


def test_the_output_replaces_only_records_and_leaves_no_earlier_ones(github, cli, tmp_path):
    github.checks.append(run("test"))
    (notes := tmp_path / "notes.md").write_text("Mine.\n")
    assert cli("pr", "status", PR, "-o", notes).returncode == 2
    assert notes.read_text() == "Mine.\n"
    assert cli("pr", "status", PR, "-o", "checks.jsonl").returncode == 0
    assert cli("pr", "status", PR, "-o", "checks.jsonl", "--policy", "lost.toml").returncode == 2
    assert (tmp_path / "checks.jsonl").read_text() == ""


def git(*arguments):
    subprocess.run(["git", *arguments], check=True, capture_output=True)


def test_a_number_counts_in_the_checkouts_repository(github, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    github.checks.append(run("test"))
    with pytest.raises(ExecmatrixError, match="no git remote here is on GitHub"):
        pr_status("7")
    monkeypatch.setenv("GITHUB_REPOSITORY", "octo/app")
    assert pr_status("7")
    monkeypatch.setenv("GITHUB_REPOSITORY", "other/app")
    git("init")
    git("remote", "add", "home", "https://github.com/octo/app")
    assert pr_status("#7")
    git("remote", "add", "fork", "git@github.com:ada/app.git")
    with pytest.raises(ExecmatrixError, match="several remotes"):
        pr_status("7")
    git("remote", "rename", "home", "origin")
    assert cli("pr", "status", "7").stdout.startswith(f"{PR} is ready")
    git("remote", "rename", "fork", "upstream")
    with pytest.raises(ExecmatrixError, match="Could not resolve"):
        pr_status("7")
    git("config", "remote.origin.gh-resolved", "base")
    assert pr_status("7")


def test_the_current_branchs_pull_request(github, tmp_path, monkeypatch):
    def pull(number, owner):
        return {"number": number, "headRepositoryOwner": {"__typename": "User", "login": owner}}

    monkeypatch.chdir(tmp_path)
    with pytest.raises(ExecmatrixError, match="no git branch"):
        pr_status()
    monkeypatch.setenv("GITHUB_REF", "refs/pull/7/merge")
    monkeypatch.setenv("GITHUB_REPOSITORY", "octo/app")
    assert pr_status().snapshot.pull_request == PR

    git("init", "--initial-branch", "fix")
    git("remote", "add", "origin", "git@github.com:Ada/app.git")
    git("remote", "add", "upstream", "https://github.com/octo/app")
    github.branch_pulls["octo", "fix"] = [pull(5, "stranger")]
    with pytest.raises(ExecmatrixError, match="fix has no open pull request"):
        pr_status()
    github.branch_pulls["octo", "fix"].append(pull(7, "ada"))
    assert pr_status().snapshot.pull_request == PR
    github.branch_pulls["octo", "fix"].append(pull(9, "ada"))
    with pytest.raises(ExecmatrixError, match="several pull requests"):
        pr_status()

    git("config", "branch.fix.remote", "upstream")
    git("config", "branch.fix.merge", "refs/pull/7/head")
    assert pr_status().snapshot.pull_request == PR
