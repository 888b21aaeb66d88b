"""Whatever goes wrong on the way, the answer is never green."""

import itertools
import time

import pytest

from consumers.pr.fake_github import HEAD, NEXT_HEAD, PR, TOKEN, comment, forbidden, run
from execmatrix.consumers.pr.github.client import DEFAULT_TIMEOUT_SECONDS
from execmatrix.consumers.pr.status import pr_status
from execmatrix.consumers.pr.threads import pr_resolve, pr_threads
from execmatrix.support.errors import ExecmatrixError

pytestmark = pytest.mark.integration

SPENT = {"errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded"}]}
SECONDARY = {"message": "You have exceeded a secondary rate limit."}


@pytest.fixture(autouse=True)
def green(github):
    github.checks.append(run("test"))


@pytest.mark.parametrize(
    "operation", ["Commits", "Rules", "Suites", "Checks", "Standing", "MergeState", "Threads"]
)
def test_errors_inside_http_200(github, operation):
    github.after[operation] = [(200, {}, {"data": {"repository": None}, "errors": [{}]})]
    with pytest.raises(ExecmatrixError, match="HTTP 200"):
        pr_status(PR)
    assert github.operations.count(operation) == 1


def test_a_page_with_one_unreadable_entry(github):
    github.checks.append(run("hidden", status=forbidden))
    with pytest.raises(ExecmatrixError, match=r"not accessible .*; the token must read"):
        pr_status(PR)


@pytest.mark.parametrize(
    "body",
    [b"", b"<html>", b"\xff", b"[]", b"[" * 100_000, {}, {"data": {}}, {"data": {"repository": 1}}],
    ids=lambda body: repr(body)[:30],
)
def test_answers_that_are_malformed(github, body):
    github.before["Checks"] = [(200, {}, body)]
    with pytest.raises(ExecmatrixError, match=r"not GraphQL|no data|malformed"):
        pr_status(PR)
    assert github.operations[-1] == "Checks"


def test_all_pages_are_read_and_repeats_dropped(github):
    github.checks += [run(f"job {number}") for number in range(205)]
    github.checks += [github.checks[0], run("last", "FAILURE")]
    readiness = pr_status(PR)
    assert not readiness
    assert len(readiness.snapshot.records) == 207


@pytest.mark.parametrize("listed", ["checks", "suites", "rules", "threads"])
def test_a_null_entry_is_never_green_even_without_an_error(github, listed):
    getattr(github, listed).append(None)
    with pytest.raises(ExecmatrixError, match="partial page"):
        pr_status(PR)


@pytest.mark.parametrize("field", ["contexts", "checkSuites", "reviewThreads"])
def test_a_null_list_is_not_an_empty_one(github, field):
    github.overrides[field] = {"pageInfo": {"hasNextPage": False}, "nodes": None}
    with pytest.raises(ExecmatrixError, match="partial page"):
        pr_status(PR)


def test_a_rule_whose_checks_are_not_named(github):
    github.rules.append({"type": "REQUIRED_STATUS_CHECKS", "parameters": None})
    with pytest.raises(ExecmatrixError, match="did not name them"):
        pr_status(PR)


def test_a_null_pull_request(github):
    github.overrides["repository"] = {"pullRequest": None}
    with pytest.raises(ExecmatrixError, match=f"{PR} does not exist"):
        pr_status(PR)


@pytest.mark.parametrize("cursor", ["same", None])
def test_a_cursor_that_does_not_advance(github, cursor):
    info = {"hasNextPage": True, "endCursor": cursor}
    github.overrides["contexts"] = {"pageInfo": info, "nodes": github.checks}
    with pytest.raises(ExecmatrixError, match="does not advance"):
        pr_status(PR)


def test_a_promised_page_that_vanishes(github):
    github.checks += [run(f"job {number}") for number in range(100)]
    github.after["Checks"] = [github.checks.clear]
    with pytest.raises(ExecmatrixError, match="did not send it"):
        pr_status(PR)


def test_a_head_that_moves_is_read_again(github):
    def push():
        github.head, github.checks[:] = NEXT_HEAD, [run("test", "QUEUED")]

    github.after["Checks"] = [push]
    readiness = pr_status(PR)
    assert (readiness.ready, readiness.snapshot.head) == (False, NEXT_HEAD)


def test_a_head_that_keeps_moving(github):
    heads = itertools.cycle([NEXT_HEAD, HEAD])
    github.after["Checks"] = itertools.repeat(lambda: setattr(github, "head", next(heads)))
    with pytest.raises(ExecmatrixError, match="kept moving"):
        pr_status(PR)


@pytest.mark.parametrize(
    ("trouble", "waits"),
    [
        ((502, {}, b"Bad gateway"), [1, 2, 4]),
        ((None, {}, b""), [1, 2, 4]),
        ((429, {}, b""), [60, 120, 240]),
        ((429, {}, SECONDARY), [60, 120, 240]),
        (
            (403, {}, {"message": "You have triggered an abuse detection mechanism."}),
            [60, 120, 240],
        ),
        ((403, {"retry-after": 7}, SECONDARY), [7, 7, 7]),
        ((403, {}, SECONDARY), [60, 120, 240]),
        ((200, {}, SPENT), [60, 120, 240]),
        ((401, {}, {"message": "Bad credentials"}), []),
        ((403, {}, {"message": "Resource not accessible"}), []),
    ],
)
def test_retries(github, pauses, trouble, waits):
    github.before["Checks"] = [trouble] * 4
    with pytest.raises(ExecmatrixError):
        pr_status(PR, timeout=1000)
    assert pauses == waits
    if waits:
        github.before["Checks"] = [trouble] * 3
        assert pr_status(PR, timeout=1000)


def test_the_default_patience_outlasts_a_secondary_limit(github, pauses, cli):
    github.before["Checks"] = [(429, {}, SECONDARY)]
    assert pr_status(PR)
    assert pauses == [60]
    assert f"default: {DEFAULT_TIMEOUT_SECONDS}" in " ".join(
        cli("pr", "status", "--help").stdout.split()
    )


def test_a_limit_that_a_mutation_meets_holds_back_the_next_query(github, pauses):
    github.before["Reply"] = [(403, {}, SECONDARY)]
    with pytest.raises(ExecmatrixError, match="rate limit"):
        pr_resolve(PR, github.thread()["id"], "Fixed.")
    assert pauses == [60]


def test_a_spent_limit_is_waited_for_only_within_the_deadline(github, pauses):
    headers = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + 600}
    github.before["Commits"] = [(200, headers, SPENT)] * 2
    with pytest.raises(ExecmatrixError, match=r"rate limit .* try again in \d+ s"):
        pr_status(PR)
    assert pauses == []
    assert pr_status(PR, timeout=900)
    assert 500 < pauses[0] <= 601


def test_redirects_and_proxies_are_not_followed(github, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", "not a proxy://")
    github.before["Commits"] = [(307, {"Location": github.url}, b"")]
    with pytest.raises(ExecmatrixError, match="redirect"):
        pr_status(PR)
    assert github.operations == ["Commits"]


def test_the_token_is_sent_but_never_printed(github, cli):
    github.before["Commits"] = [(401, {}, {"message": f"Bad credentials: {TOKEN}"})]
    refused = cli("pr", "status", PR)
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "Bad credentials: ***" in refused.stderr
    assert github.authorizations == {f"bearer {TOKEN}"}
    github.thread(comment(f"You leaked {TOKEN}"))
    assert pr_threads(PR)[0].comments[0].body == "You leaked ***"
