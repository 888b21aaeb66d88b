"""A stand-in for GitHub on loopback, which executes queries against GitHub's real schema."""

import itertools
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from graphql import GraphQLError, build_schema, execute_sync, parse, validate

PR = "octo/app#7"
TOKEN = "ghp_aTokenThatMustNeverBePrinted"
HEAD, NEXT_HEAD, MERGE = "a" * 40, "b" * 40, "c" * 40
ACTIONS = 15368

_numbers = itertools.count(2**33)


def load_schema(path):
    schema = build_schema(path.read_text(), assume_valid=True, no_location=True)
    # The live service sends ids past 32 bits, and words that this schema does not know yet.
    for name in (
        "Int",
        "CheckConclusionState",
        "CheckStatusState",
        "StatusState",
        "RepositoryRuleType",
        "MergeStateStatus",
    ):
        schema.type_map[name].serialize = lambda value: value
        schema.type_map[name].coerce_output_value = lambda value: value
    return schema


def paged(items):
    def resolve(_info, first, after=None, **_filters):
        assert 1 <= first <= 100
        start = int(after or 0)
        more = start + first < len(items)
        info = {"hasNextPage": more, "endCursor": str(start + first)}
        return {"pageInfo": info, "nodes": items[start : start + first]}

    return resolve


def forbidden(*_arguments, **_options):
    raise GraphQLError("Resource not accessible by integration")


def suite(word="SUCCESS", workflow="CI", *, event="pull_request", app=ACTIONS):
    number = next(_numbers)
    of_workflow = {"databaseId": sum(map(ord, workflow or "")), "name": workflow}
    run = {"databaseId": number, "event": event, "workflow": of_workflow}
    origin = {"app": {"databaseId": app}, "workflowRun": run if workflow else None}
    return {"id": f"CS_{number}", **_progress(word), **origin}


def run(name, word="SUCCESS", *, within=None, required=False, **fields):
    number = next(_numbers)
    return {
        "__typename": "CheckRun",
        "id": f"CR_{number}",
        "databaseId": number,
        "name": name,
        "startedAt": "2026-05-01T10:00:00Z",
        "completedAt": "2026-05-01T10:05:00Z",
        "isRequired": _marked(required),
        "checkSuite": within or suite(),
        **_progress(word),
        **fields,
    }


def status(name, state="SUCCESS", *, required=False):
    fields = {"id": f"SC_{next(_numbers)}", "context": name, "state": state}
    return {"__typename": "StatusContext", "isRequired": _marked(required), **fields}


def _marked(required):
    return lambda _info, pullRequestNumber: required and pullRequestNumber == 7


def _progress(word):
    if word in ("REQUESTED", "QUEUED", "PENDING", "WAITING", "IN_PROGRESS"):
        return {"status": word, "conclusion": None}
    return {"status": "COMPLETED", "conclusion": word}


def ruleset(*names, app=None, strict=False):
    checks = [{"context": name, "integrationId": app} for name in names]
    parameters = {"__typename": "RequiredStatusChecksParameters", "requiredStatusChecks": checks}
    parameters["strictRequiredStatusChecksPolicy"] = strict
    return {"type": "REQUIRED_STATUS_CHECKS", "parameters": parameters}


def comment(body, author="rita", **fields):
    mine = author == "viewer"
    user = author and {"__typename": "User", "login": author}
    known = {"body": body, "author": user, "state": "SUBMITTED", "viewerDidAuthor": mine}
    return {"id": f"PRRC_{next(_numbers)}", **known, **fields}


class GitHub:
    """`before` and `after` map an operation's name to hooks, each used for one request.

    A hook may change this object. If it returns (status, headers, body), that is sent instead.
    """

    def __init__(self, schema, valid_queries):
        self.schema, self._valid = schema, valid_queries
        self.head, self.merge = HEAD, None
        self.checks, self.suites, self.rules, self.threads, self.drafts = [], [], [], [], []
        self.merge_checks, self.branch_pulls = [], {}
        self.base = {"rules": paged(self.rules)}
        self.reply_state = "SUBMITTED"
        self.overrides, self.before, self.after = {}, {}, {}
        self.operations, self.authorizations = [], set()
        self._server = HTTPServer(("127.0.0.1", 0), _Handler)
        self._server.github = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/graphql"
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def thread(self, *comments, **fields):
        said = list(comments) or [comment("Please rename this.")]
        thread = {
            "__typename": "PullRequestReviewThread",
            "id": f"PRRT_{len(self.threads)}",
            "isResolved": False,
            "isOutdated": False,
            "path": "src/app.py",
            "line": 3,
            "viewerCanReply": True,
            "viewerCanResolve": True,
            "pullRequest": {"id": "PR_7"},
            "said": said,
            "comments": paged(said),
        } | fields
        self.threads.append(thread)
        return thread

    def answer(self, request):
        text = request["query"]
        if text not in self._valid:
            document = parse(text)
            if errors := validate(self.schema, document):
                return 400, {}, {"errors": [error.formatted for error in errors]}
            self._valid[text] = document
        document = self._valid[text]
        name = document.definitions[0].name.value
        self.operations.append(name)
        if instead := self._hook(self.before, name):
            return instead
        variables = request["variables"]
        result = execute_sync(self.schema, document, self._root(), variable_values=variables)
        return self._hook(self.after, name) or (200, {}, result.formatted)

    def _hook(self, hooks, name):
        hook = next(iter(hooks.get(name, ())), None)
        if isinstance(hooks.get(name), list):
            hooks[name] = hooks[name][1:]
        return hook() if callable(hook) else hook

    def _root(self):
        return {
            "repository": self._repository,
            "node": lambda _info, id: self._node(id),
            "addPullRequestReviewThreadReply": self._reply,
            "resolveReviewThread": self._resolve,
        } | self.overrides

    def _repository(self, _info, owner, name, followRenames):
        def of_branch(info, headRefName, **paging):
            return paged(self.branch_pulls.get((owner, headRefName), []))(info, **paging)

        def pull_request(_info, number):
            if f"{owner}/{name}#{number}" != PR:
                raise GraphQLError(f"Could not resolve to a PullRequest with the number {number}.")
            return {
                "id": "PR_7",
                "headRefOid": self.head,
                "state": "OPEN",
                "isDraft": False,
                "mergeable": "MERGEABLE",
                "mergeStateStatus": "CLEAN",
                "potentialMergeCommit": self.merge and self._commit(None, self.merge),
                "baseRef": self.base,
                "reviewThreads": paged(self.threads),
                "reviews": paged(self.drafts),
            } | self.overrides

        return {"pullRequest": pull_request, "pullRequests": of_branch, "object": self._commit}

    def _commit(self, _info, oid):
        checks = {self.head: self.checks, self.merge: self.merge_checks}.get(oid)
        rollup = {"state": "SUCCESS", "contexts": paged(checks)} | self.overrides
        return {
            "__typename": "Commit",
            "oid": oid,
            "statusCheckRollup": rollup if checks else None,
            "checkSuites": paged(self.suites if oid == self.head else []),
        } | self.overrides

    def _node(self, id):
        if id == "PR_7":
            return {"__typename": "PullRequest"}
        for thread in self.threads:
            if thread["id"] == id:
                return thread
        raise GraphQLError(f"Could not resolve to a node with the global id of '{id}'")

    def _reply(self, _info, input):
        added = comment(input["body"].strip(), "viewer", state=self.reply_state)
        self._node(input["pullRequestReviewThreadId"])["said"].append(added)
        return {"comment": added}

    def _resolve(self, _info, input):
        thread = self._node(input["threadId"])
        thread["isResolved"] = True
        return {"thread": thread}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        github = self.server.github
        github.authorizations.add(self.headers["Authorization"])
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        code, headers, body = github.answer(request)
        if code is None:
            return
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(code)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_arguments):
        pass
