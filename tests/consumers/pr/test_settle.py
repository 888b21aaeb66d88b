import json

import pytest

from consumers.pr.fake_github import NEXT_HEAD, PR, ruleset, run, status, suite
from execmatrix.consumers.pr.settle import load_settlement, pr_settle
from execmatrix.support.errors import ExecmatrixError

pytestmark = pytest.mark.integration


def test_an_open_thread_returns_at_once(github, pauses):
    github.checks.append(run("test", "IN_PROGRESS"))
    github.thread()
    result = pr_settle(PR)
    assert (result.ending, result.final_unresolved, pauses) == ("threads-open", 1, [])
    assert (result.checks_terminal, result.pushed_changes, result.resolved_count) == (
        False, None, None,
    )  # fmt: skip


def test_failed_checks_settle_too(github, pauses):
    github.checks += [run("a", "FAILURE"), run("b", "STALE"), status("c", "ERROR")]
    github.suites += [suite("QUEUED", None, app=99), suite("ACTION_REQUIRED", "Deploy")]
    result = pr_settle(PR)
    assert (result.ending, result.checks_terminal, pauses) == ("settled", True, [])


@pytest.mark.parametrize("unfinished", ["run", "status", "unknown", "suite", "requirement"])
def test_it_waits_for_all_that_is_unfinished(github, pauses, unfinished):
    github.checks.append(run("test", required=True))
    holder, item = {
        "run": (github.checks, run("optional", "QUEUED")),
        "status": (github.checks, status("optional", "PENDING")),
        "unknown": (github.checks, run("optional", status="NAPPING")),
        "suite": (github.suites, suite("IN_PROGRESS", "Deploy")),
        "requirement": (github.rules, ruleset("e2e")),
    }[unfinished]
    holder.append(item)
    github.after["Threads"] = [None, lambda: holder.remove(item)]
    assert pr_settle(PR, interval=2).ending == "settled"
    assert pauses == [2, 2]


def test_the_default_bound_is_half_an_hour_within_the_rate_limit(github, pauses):
    github.checks.append(run("test", "QUEUED"))
    result = pr_settle(PR)
    assert (result.ending, result.checks_terminal, result.waiting_for) == (
        "timed-out", False, ["test"],
    )  # fmt: skip
    assert sum(pauses) == pytest.approx(1800)
    assert len(github.operations) < 600


def test_no_checks_settle_only_after_a_second_look_at_the_same_head(github, pauses):
    assert (pr_settle(PR, interval=1).ending, pauses) == ("settled", [1])
    github.before["Commits"] = [None, None, lambda: setattr(github, "head", NEXT_HEAD)]
    assert (pr_settle(PR, interval=1).ending, pauses) == ("settled", [1, 1, 1])
    assert pr_settle(PR, timeout=0).checks_terminal is None
    github.after["Threads"] = [lambda: github.checks.append(run("late", "QUEUED"))]
    assert pr_settle(PR, timeout=3, interval=1).ending == "timed-out"


def test_a_comment_that_comes_just_before_the_last_check_ends(github):
    def review():
        github.thread()
        github.checks[:] = [run("reviewer")]

    github.checks.append(run("reviewer", "IN_PROGRESS"))
    github.before["Checks"] = [None, review]
    assert pr_settle(PR).ending == "threads-open"


def test_the_respond_loop(github, cli, tmp_path):
    github.checks.append(run("test"))
    answered, deleted, _ = github.thread(), github.thread(), github.thread(isResolved=True)
    first = cli("pr", "settle", PR, "--json")
    assert (first.returncode, json.loads(first.stdout)["final_unresolved"]) == (1, 2)
    earlier = tmp_path / "first.json"
    for encoding in ("utf-16", "utf-8-sig"):
        earlier.write_text(first.stdout, encoding, newline="\r\n")
        same = pr_settle(PR, since=load_settlement(earlier))
        assert (same.pushed_changes, same.resolved_count) == (False, 0)

    github.head, answered["isResolved"] = NEXT_HEAD, True
    github.threads.remove(deleted)
    second = cli("pr", "settle", PR, "--json", "--since", earlier)
    expected = {"pushed_changes": True, "resolved_count": 1, "final_unresolved": 0,
                "checks_terminal": True}  # fmt: skip
    assert second.returncode == 0
    assert json.loads(second.stdout).items() >= expected.items()

    with pytest.raises(ExecmatrixError, match="is for octo/app#7, not for octo/app#8"):
        pr_settle("octo/app#8", since=load_settlement(earlier))
    for content, problem in [
        ("", "is empty"),
        ("{}", "is not an answer"),
        ("{", "is not an answer"),
    ]:
        earlier.write_text(content)
        with pytest.raises(ExecmatrixError, match=f"first.json: {problem}"):
            load_settlement(earlier)


def test_the_bound_says_what_to_do(github, cli):
    github.rules.append(ruleset("e2e"))
    bounded = cli("pr", "settle", PR, "--timeout", "0.2", "--interval", "0.1")
    assert bounded.returncode == 1
    assert "e2e (not reported)" in bounded.stdout
    assert "raise --timeout" in bounded.stdout
