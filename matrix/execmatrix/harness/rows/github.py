"""A GitHub on loopback. It answers each query with all that it knows of one pull request."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

import msgspec

from execmatrix.protocol.messages import Json
from execmatrix.support.config import ConfigTable

HEAD = "a" * 40
_UNFINISHED = ("REQUESTED", "QUEUED", "PENDING", "WAITING", "IN_PROGRESS")
_APP = {"databaseId": 15368}


class PullRequestState(ConfigTable, frozen=True):
    """A case's pull request. A check is `NAME WORD`, a suite `WORD`.

    Either may end in `@N`, its workflow run. `fields` replaces fields of the pull request itself.
    """

    checks: tuple[str, ...] = ()
    statuses: tuple[str, ...] = ()
    suites: tuple[str, ...] = ()
    required: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()
    threads: tuple[str, ...] = ()
    fields: dict[str, Any] = msgspec.field(default_factory=dict)
    errors: tuple[str, ...] = ()


def _page(nodes: list[Json]) -> Json:
    return {"pageInfo": {"hasNextPage": False, "endCursor": None}, "nodes": nodes}


def _progress(word: str) -> Json:
    if word in _UNFINISHED:
        return {"status": word, "conclusion": None}
    return {"status": "COMPLETED", "conclusion": None if word == "COMPLETED" else word}


def _origin(run: str) -> Json:
    workflow = {"databaseId": 1, "name": "CI"}
    of_run = {"databaseId": int(run or 1), "event": "pull_request", "workflow": workflow}
    return {"id": f"CS_{run or 1}", "app": _APP, "workflowRun": of_run}


def _comment(body: str, *, is_ours: bool) -> Json:
    author = {"__typename": "User", "login": "viewer" if is_ours else "reviewer"}
    marks = {"state": "SUBMITTED", "viewerDidAuthor": is_ours}
    return {"id": f"PRRC_{is_ours}", "body": body, "author": author, **marks}


def _thread(name: str) -> Json:
    return {
        "__typename": "PullRequestReviewThread",
        "id": name,
        "isResolved": False,
        "isOutdated": False,
        "path": "app.py",
        "line": 3,
        "viewerCanReply": True,
        "viewerCanResolve": True,
        "pullRequest": {"id": "PR_7"},
        "comments": _page([_comment("Please rename this.", is_ours=False)]),
    }


class LoopbackGitHub(HTTPServer):
    """The server. Only replies and resolutions change its pull request."""

    def __init__(self, state: PullRequestState) -> None:
        super().__init__(("127.0.0.1", 0), _QueryHandler)
        self._state = state
        self._threads = {name: _thread(name) for name in state.threads}

    def answer(self, query: str, variables: Json) -> Json:
        thread = self._threads.get(variables.get("id", ""))
        repository = {"pullRequest": self._pull_request(), "object": self._commit()}
        data: Json = {"repository": repository, "node": thread}
        if thread and "addPullRequestReviewThreadReply" in query:
            reply = _comment(variables["body"], is_ours=True)
            thread["comments"]["nodes"].append(reply)
            data["addPullRequestReviewThreadReply"] = {"comment": reply}
        if thread and "resolveReviewThread" in query:
            thread["isResolved"] = True
            data["resolveReviewThread"] = {"thread": thread}
        errors = [{"message": message} for message in self._state.errors]
        return {"data": data} | ({"errors": errors} if errors else {})

    def _pull_request(self) -> Json:
        state = self._state
        rules: list[Json] = [{"type": name, "parameters": None} for name in state.rules]
        if state.required:
            checks = [{"context": name, "integrationId": None} for name in state.required]
            parameters = {"requiredStatusChecks": checks}
            rules.append({"type": "REQUIRED_STATUS_CHECKS", "parameters": parameters})
        base = {"refUpdateRule": None, "branchProtectionRule": None, "rules": _page(rules)}
        fields = state.fields | {"baseRef": base | state.fields.get("baseRef", {})}
        return {
            "id": "PR_7",
            "headRefOid": HEAD,
            "state": "OPEN",
            "isDraft": False,
            "mergeable": "MERGEABLE",
            "mergeStateStatus": "CLEAN",
            "reviewDecision": None,
            "potentialMergeCommit": None,
            "reviewThreads": _page(list(self._threads.values())),
            "reviews": _page([]),
        } | fields

    def _commit(self) -> Json:
        state, contexts = self._state, []
        for number, text in enumerate([*state.checks, *state.statuses], 1):
            check, _, run = text.partition(" @")
            name, word = check.rsplit(" ", 1)
            node: Json = {"id": f"C_{number}", "isRequired": name in state.required}
            if number > len(state.checks):
                node |= {"__typename": "StatusContext", "context": name, "state": word}
            else:
                node |= {"__typename": "CheckRun", "databaseId": number, "name": name}
                node |= {"checkSuite": _origin(run), **_progress(word)}
            contexts.append(dict.fromkeys(("startedAt", "completedAt", "detailsUrl", "targetUrl")))
            contexts[-1] |= node
        suites = [
            _origin(run) | _progress(word)
            for word, _, run in (text.partition(" @") for text in state.suites)
        ]
        rollup = {"contexts": _page(contexts)} if contexts else None
        return {"checkSuites": _page(suites), "statusCheckRollup": rollup}


class _QueryHandler(BaseHTTPRequestHandler):
    """The GraphQL endpoint."""

    server: LoopbackGitHub

    def do_POST(self) -> None:
        request = msgspec.json.decode(self.rfile.read(int(self.headers["Content-Length"])))
        body = msgspec.json.encode(self.server.answer(request["query"], request["variables"]))
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def loopback_github(state: PullRequestState) -> Iterator[dict[str, str]]:
    """Yields the variables that lead `pr` to it."""
    with LoopbackGitHub(state) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            url = f"http://127.0.0.1:{server.server_port}/graphql"
            yield {"GITHUB_GRAPHQL_URL": url, "GH_TOKEN": "a-token-for-loopback"}
        finally:
            server.shutdown()
