"""The guards around the token, as pure functions: nothing here opens a connection."""

import pytest

from execmatrix.consumers.pr.github.address import PullRequest, parse_reference, parse_remote
from execmatrix.consumers.pr.github.client import DEFAULT_URL, Endpoint, endpoint_from
from execmatrix.support.errors import ExecmatrixError

PUBLIC = Endpoint(DEFAULT_URL, "token-value")


def test_the_first_token_that_is_set_is_used_and_never_shown():
    both = endpoint_from({"GH_TOKEN": "first-token\n", "GITHUB_TOKEN": "second-token"})
    assert (both.url, both.token) == (DEFAULT_URL, "first-token")
    assert "first-token" not in repr(both)
    assert endpoint_from({"GH_TOKEN": "", "GITHUB_TOKEN": "second-token"}).token == "second-token"
    with pytest.raises(ExecmatrixError, match="set GH_TOKEN or GITHUB_TOKEN"):
        endpoint_from({})


@pytest.mark.parametrize("token", ["secret\nX-Other: 1", "secret é", "secret value"])
def test_a_token_that_no_header_can_hold_is_refused_unquoted(token):
    with pytest.raises(ExecmatrixError) as refusal:
        Endpoint(DEFAULT_URL, token)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    "url",
    [
        "https://git.example/api/graphql",
        "http://127.0.0.1:8/",
        "http://[::1]:8/",
        "http://localhost",
    ],
)
def test_https_and_loopback_are_allowed(url):
    assert endpoint_from({"GITHUB_GRAPHQL_URL": url, "GH_TOKEN": "t"}).url == url


@pytest.mark.parametrize(
    "url",
    [
        "http://git.example/api/graphql",
        "http://127.0.0.1.git.example/",
        "http://localhost.git.example/",
        "http://127.0.0.1@git.example/",
        "http://git.example\\@127.0.0.1/",
        "https://user:secret@git.example/",
        "https://git.example:secret/",
        "ftp://127.0.0.1/",
        "git.example/api/graphql",
        "https://",
        "http://[::1/",
    ],
)
def test_other_endpoints_are_refused_unquoted(url):
    with pytest.raises(ExecmatrixError, match="GITHUB_GRAPHQL_URL must") as refusal:
        Endpoint(url, "t")
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    "text",
    [
        "octo/my.app#7",
        " octo/my.app#7\n",
        "https://github.com/octo/my.app/pull/7",
        "HTTPS://www.GitHub.com/octo/my.app/pull/7/files?w=1#r12",
        "github.com/octo/my.app/pull/7#issuecomment-1",
    ],
)
def test_spellings_of_a_pull_request(text):
    assert parse_reference(text, PUBLIC) == PullRequest("octo", "my.app", 7)


@pytest.mark.parametrize(
    "text", ["", "0", "octo/app", "octo/app#0", f"octo/app#{2**31}", "github.com/o/a/issues/7"]
)
def test_what_is_no_pull_request(text):
    with pytest.raises(ExecmatrixError, match="OWNER/REPO#N"):
        parse_reference(text, PUBLIC)


@pytest.mark.parametrize(
    ("url", "host", "served"),
    [
        (DEFAULT_URL, "git.example", False),
        (DEFAULT_URL, "github.com.git.example", False),
        ("https://git.example/api/graphql", "github.com", False),
        ("https://git.example/api/graphql", "git.example", True),
        ("https://api.octo.ghe.com/graphql", "octo.ghe.com", True),
    ],
)
def test_a_link_never_chooses_the_server(url, host, served):
    link, endpoint = f"https://{host}/octo/app/pull/7", Endpoint(url, "t")
    if served:
        assert parse_reference(link, endpoint).number == 7
    else:
        with pytest.raises(ExecmatrixError, match="set GITHUB_GRAPHQL_URL"):
            parse_reference(link, endpoint)


@pytest.mark.parametrize(
    ("url", "found"),
    [
        ("git@github.com:octo/app.git", True),
        ("ssh://git@ssh.github.com:443/octo/app.git", True),
        ("https://user:password@github.com/octo/app/", True),
        ("git@github.com-work:octo/app", True),
        ("work:octo/app", True),
        ("https://git.example/octo/app.git", False),
        ("/srv/octo/app", False),
        ("mirrors/octo/app", False),
    ],
)
def test_remotes(url, found):
    assert parse_remote(url, PUBLIC) == (("octo", "app") if found else None)
