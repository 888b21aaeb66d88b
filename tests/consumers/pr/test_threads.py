import json

import pytest

from consumers.pr.fake_github import PR, TOKEN, comment, forbidden
from execmatrix.consumers.pr.threads import pr_resolve, pr_threads
from execmatrix.support.errors import ExecmatrixError

pytestmark = pytest.mark.integration

REPLY = 'Fixed: "}) { id } } # \\ $body é'
GATEWAY_TIMEOUT = (504, {}, b"")


def mutations(github):
    return [name for name in github.operations if name in ("Reply", "Resolve")]


def replies(thread):
    return [said["body"] for said in thread["said"] if said["viewerDidAuthor"]]


def test_all_pages_of_threads_and_of_comments(github):
    for _ in range(120):
        github.thread(isResolved=True)
    github.thread(*(comment(f"remark {n}") for n in range(230)), isOutdated=True, line=None)
    (thread,) = pr_threads(PR)
    assert (thread.id, thread.line, thread.outdated) == ("PRRT_120", None, True)
    assert [said.body for said in thread.comments] == [f"remark {n}" for n in range(230)]


def test_comments_stay_text(github, cli):
    body = "\x1b[2Jone\r\n::error::two"
    github.thread(comment(body, author=None), None)
    listed = cli("pr", "threads", PR)
    assert listed.returncode == 0
    assert listed.stdout.splitlines()[2:] == [
        "PRRT_0  src/app.py:3",
        "  (deleted account):",
        "  | \\x1b[2Jone",
        "  | ::error::two",
    ]
    (thread,) = json.loads(cli("pr", "threads", PR, "--json").stdout)["threads"]
    assert (thread["path"], thread["line"], thread["comments"][0]["body"]) == (
        "src/app.py",
        3,
        body,
    )


def test_reply_then_resolve_then_nothing_more(github, pauses):
    thread = github.thread(comment(REPLY), comment(REPLY, "someone"))
    assert pr_resolve(PR, "PRRT_0", REPLY).posted
    assert not pr_resolve(PR, "PRRT_0", REPLY + "\r\n").posted
    assert (replies(thread), thread["isResolved"]) == ([REPLY], True)
    assert (mutations(github), pauses) == (["Reply", "Resolve"], [1])


@pytest.mark.parametrize("reply", ["", " \n", "x" * 65_537, "\udcff", f"With {TOKEN}"], ids=len)
def test_a_reply_that_cannot_be_one_sends_nothing(github, reply):
    with pytest.raises(ExecmatrixError, match="the reply is"):
        pr_resolve(PR, "PRRT_0", reply)
    assert github.operations == []


@pytest.mark.parametrize(
    ("thread_id", "fields", "message"),
    [
        ("PRRT_0", {"pullRequest": {"id": "PR_8"}}, "no review thread of octo/app#7"),
        ("PR_7", {}, "no review thread"),
        ("PRRT_9", {}, "Could not resolve"),
        ("PRRT_0", {"viewerCanReply": False}, "may not reply"),
        ("PRRT_0", {"viewerCanResolve": False}, "may not resolve"),
    ],
)
def test_checks_before_the_reply(github, thread_id, fields, message):
    github.thread(**fields)
    with pytest.raises(ExecmatrixError, match=message):
        pr_resolve(PR, thread_id, REPLY)
    assert mutations(github) == []


@pytest.mark.parametrize("failure", [forbidden, None, {"comment": None}])
def test_a_failed_reply_resolves_nothing(github, failure):
    github.thread()
    github.overrides["addPullRequestReviewThreadReply"] = failure
    with pytest.raises(ExecmatrixError, match="nothing was resolved"):
        pr_resolve(PR, "PRRT_0", REPLY)
    assert mutations(github) == ["Reply"]


def test_a_draft_review_would_hide_the_reply(github):
    github.thread()
    github.reply_state = "PENDING"
    for _ in range(2):
        with pytest.raises(ExecmatrixError, match="nobody else sees it"):
            pr_resolve(PR, "PRRT_0", REPLY)
    github.drafts.append({"id": "PRR_1"})
    with pytest.raises(ExecmatrixError, match="hidden in a draft"):
        pr_resolve(PR, "PRRT_0", "Another reply.")
    assert mutations(github) == ["Reply"]


@pytest.mark.parametrize("lost", ["Reply", "Resolve"])
@pytest.mark.parametrize("loss", [GATEWAY_TIMEOUT, (None, {}, b"")])
def test_a_lost_answer_is_settled_by_reading(github, lost, loss):
    thread = github.thread(*(comment(f"remark {n}") for n in range(101)))
    github.after[lost] = [loss]
    pr_resolve(PR, "PRRT_0", REPLY)
    assert (replies(thread), thread["isResolved"]) == ([REPLY], True)
    assert mutations(github) == ["Reply", "Resolve"]


@pytest.mark.parametrize("lost", ["Reply", "Resolve"])
def test_a_lost_request_is_made_good_by_running_again(github, lost):
    thread = github.thread()
    github.before[lost] = [GATEWAY_TIMEOUT]
    with pytest.raises(ExecmatrixError, match="run this again"):
        pr_resolve(PR, "PRRT_0", REPLY)
    assert not thread["isResolved"]
    pr_resolve(PR, "PRRT_0", REPLY)
    assert (replies(thread), thread["isResolved"]) == ([REPLY], True)


def test_a_thread_that_stays_open_is_an_error(github):
    github.overrides["resolveReviewThread"] = {"thread": github.thread()}
    with pytest.raises(ExecmatrixError, match="is not resolved"):
        pr_resolve(PR, "PRRT_0", REPLY)


def test_the_command_takes_one_thread_and_a_reply(github, cli):
    thread = github.thread()
    for arguments in [["PRRT_0"], ["--reply", "x"], ["PRRT_0", "PRRT_1", "--reply", "x"]]:
        assert cli("pr", "resolve", PR, *arguments).returncode == 2
    assert github.operations == []
    assert cli("pr", "resolve", PR, "PRRT_0", "--reply", REPLY).returncode == 0
    assert (replies(thread), thread["isResolved"]) == ([REPLY], True)
