"""The action's base and comment, through its steps, against stand-ins on loopback."""

import io
import json
import os
import re
import subprocess
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
import yaml
from graphql import graphql_sync

from action_steps import TOKEN, run_action
from consumers.pr.fake_github import HEAD, MERGE, NEXT_HEAD, forbidden, paged
from helpers import PATH, ROOT

OWN_RUN = 900


def junit(names="ab", skipped="s"):
    cases = [f'<testcase classname="t" name="{name}"/>' for name in names]
    cases += [f'<testcase classname="t" name="{name}"><skipped/></testcase>' for name in skipped]
    return f"<testsuite>{''.join(cases)}</testsuite>"


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


WHOLE = {"tests-linux": junit(), "tests-mac": junit()}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.command, self.path, dict(self.headers)))
        url = urlsplit(self.path)
        status, headers, answer = self.server.answer(url.path, dict(parse_qsl(url.query)), body)
        answer = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        self.send_response(status)
        for name, value in ({"Content-Length": len(answer)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(answer)

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture
def serve():
    servers = []

    def start(answer):
        servers.append(server := HTTPServer(("127.0.0.1", 0), Handler))
        server.answer, server.requests = answer, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


class Service:
    """GitHub's API and its storage, and a checkout whose results are in `reports`."""

    def __init__(self, folder, serve):
        self.folder, self.schema = folder, None
        self.runs, self.artifacts, self.blobs, self.history = {}, {}, [], {}
        self.comments, self.head, self.may_write, self.faults = [], HEAD, True, {}
        pull = {"node_id": "PR_7", "head": {"sha": HEAD}, "base": {"ref": "release/1"}}
        self.event = {"pull_request": pull, "repository": {"default_branch": "main"}}
        self.api = serve(self.answer)
        self.storage = serve(lambda path, *_: (200, {}, self.blobs[int(path[1:])]))
        self.add_run(OWN_RUN, event="pull_request", head_branch="topic", conclusion=None)
        self.report(WHOLE)

    def report(self, jobs):
        for job, text in jobs.items():
            (self.folder / "reports" / job).mkdir(parents=True, exist_ok=True)
            (self.folder / "reports" / job / "junit.xml").write_text(text)

    def add_run(self, number, jobs=WHOLE, *, expired=(), compared="ahead", **fields):
        sha = f"{number:07}".ljust(40, "f")
        self.history[sha] = compared
        self.runs[number] = {
            "id": number,
            "run_number": number,
            "workflow_id": 5,
            "event": "push",
            "conclusion": "success",
            "head_branch": "release/1",
            "head_sha": sha,
            "repository": {"id": 1},
            "head_repository": {"id": 1},
        } | fields
        self.artifacts[number] = []
        for name, text in jobs.items():
            self.upload(number, name, text, name in expired)

    def upload(self, number, name, text, expired=False):
        self.artifacts[number].insert(0, {"id": len(self.blobs), "name": name, "expired": expired})
        self.blobs.append(zipped({"junit.xml": text}))

    def answer(self, path, query, body):
        for part, answers in self.faults.items():
            if part in path and answers:
                return answers.pop(0)
        if path == "/graphql":
            return 200, {}, self.graphql(json.loads(body))
        size, page = int(query.get("per_page", 30)), int(query.get("page", 1))
        assert size <= 100
        match path.removeprefix("/api/v3/repos/octo/app/").split("/"):
            case ["actions", "runs", number]:
                return 200, {}, self.runs[int(number)]
            case ["actions", "workflows", workflow, "runs"]:
                # The filters are left to the client, which must not rely on them.
                runs = [run for run in self.runs.values() if run["workflow_id"] == int(workflow)]
                return 200, {}, {"total_count": len(runs), "workflow_runs": runs}
            case ["actions", "runs", number, "artifacts"]:
                every = self.artifacts[int(number)]
                some = every[size * (page - 1) : size * page]
                return 200, {}, {"total_count": len(every), "artifacts": some}
            case ["actions", "artifacts", number, "zip"]:
                return 302, {"Location": f"{self.storage.url}/{number}?sig=signed"}, b""
            case ["compare", pair] if status := self.history.get(pair.removesuffix(f"...{MERGE}")):
                return 200, {}, {"status": status}
        return 404, {}, {"message": "Not Found"}

    def graphql(self, request):
        def add(_info, input):
            assert input["subjectId"] == "PR_7"
            self.add_comment(input["body"], mine=True)
            return {}

        def update(_info, input):
            self.comments[int(input["id"])]["body"] = input["body"]
            return {}

        pull = {"__typename": "PullRequest", "headRefOid": self.head}
        root = {
            "node": pull | {"comments": paged(self.comments)},
            "addComment": add if self.may_write else forbidden,
            "updateIssueComment": update if self.may_write else forbidden,
        }
        variables = request["variables"]
        return graphql_sync(
            self.schema, request["query"], root, variable_values=variables
        ).formatted

    def add_comment(self, body, mine=False):
        self.comments.append({"id": str(len(self.comments)), "body": body, "viewerDidAuthor": mine})

    def gate(self, inputs):
        (self.folder / "event.json").write_text(json.dumps(self.event))
        variables = {
            "GITHUB_API_URL": f"{self.api.url}/api/v3",
            "GITHUB_GRAPHQL_URL": f"{self.api.url}/graphql",
            "GITHUB_EVENT_PATH": self.folder / "event.json",
            "GITHUB_REPOSITORY": "octo/app",
            "GITHUB_RUN_ID": str(OWN_RUN),
            "GITHUB_SHA": MERGE,
            "GITHUB_WORKFLOW": "tests",
            "GITHUB_JOB": "gate",
        }
        result, summary = run_action(self.folder, {"files": "reports"} | inputs, False, variables)
        log = result.stdout + result.stderr
        assert not re.search(f"{TOKEN}|sig=|Traceback|internal error", log + summary), log
        assert TOKEN not in str(self.storage.requests)
        assert all(TOKEN in headers["Authorization"] for *_, headers in self.api.requests)
        return result.returncode, log, summary


@pytest.fixture
def service(tmp_path, serve):
    return Service(tmp_path, serve)


@pytest.fixture
def pull(service, schema_and_queries):
    service.schema = schema_and_queries[0]
    return service


FETCH = {"base-artifacts": "tests-*"}
COMMENT = {"comment": "true", "allow": "skip"}


def test_the_bases_skips_are_tolerated_and_a_job_that_ran_less_blocks(service):
    service.add_run(1, {"tests-linux": junit(), "tests-mac": junit("a")})
    service.upload(1, "tests-mac", junit())  # The job was run again.
    for number in range(120):
        service.upload(1, f"wheel-{number}", "no report")
    code, _, summary = service.gate(FETCH)
    assert code == 0
    assert "The base is run 1 " in summary
    assert len(service.storage.requests) == 2
    service.report({"tests-mac": junit("a")})
    code, log, _ = service.gate(FETCH | {"revision": MERGE})
    assert code == 1
    assert "t::b (job tests-mac)" in log
    assert "\n::error title=expected%2C but missing" in log


@pytest.mark.parametrize(("base", "job"), [(WHOLE, "tests-mac"), ({"tests-mac": junit()}, "")])
def test_one_job_is_held_against_its_artifact(service, base, job):
    service.add_run(1, base)
    inputs = FETCH | {"files": "reports/tests-mac/junit.xml", "job": job}
    assert service.gate(inputs)[0] == 0
    service.report({"tests-mac": junit("a")})
    assert service.gate(inputs)[0] == 1


def test_only_the_right_run_is_the_base(service):
    less = {"tests-linux": junit("a"), "tests-mac": junit("a")}
    service.report(less)
    service.add_run(1, less)
    service.add_run(2)
    wrong = [
        {"workflow_id": 6},
        {"head_branch": "main"},
        {"event": "pull_request"},
        {"head_repository": {"id": 2}},
        {"head_repository": None},
        {"conclusion": "cancelled"},
        {"conclusion": None},
        {"compared": "diverged"},
        {"compared": "behind"},
        {"compared": None},
        {"expired": ["tests-mac"]},
        {"jobs": {"wheel": ""}},
    ]
    for number, fields in enumerate(wrong, 10):
        service.add_run(number, **{"jobs": less} | fields)
    code, log, _ = service.gate(FETCH)
    assert code == 1
    assert "The base is run 2 " in log
    assert "run 20 (commit 0000020) has an expired artifact" in log


@pytest.mark.parametrize("has_good_run", [True, False])
def test_a_failed_run_serves_only_if_it_is_whole(service, has_good_run):
    if has_good_run:
        service.add_run(1)
    service.add_run(2, conclusion="failure")
    service.add_run(3, {"tests-linux": junit()}, conclusion="failure")
    service.add_run(4, {"tests-linux": junit(), "tests-bsd": junit()}, conclusion="failure")
    service.add_run(5, WHOLE | {"tests-mac": junit()[:-5]}, conclusion="failure")
    code, log, _ = service.gate(FETCH)
    assert code == 0
    assert "The base is run 2 " in log


@pytest.mark.parametrize(
    ("event", "inputs", "base"),
    [
        ({"repository": {"default_branch": "main"}}, {}, 2),
        ({"merge_group": {"base_ref": "refs/heads/release/1"}}, {}, 1),
        ({}, {"base-branch": "release/1"}, 1),
    ],
)
def test_the_base_branch_outside_a_pull_request(service, event, inputs, base):
    service.event = event
    service.add_run(1)
    service.add_run(2, head_branch="main")
    code, log, _ = service.gate(FETCH | COMMENT | inputs)
    assert code == 0
    assert f"The base is run {base} " in log
    assert "not for a pull request" in log


def test_no_base_is_never_a_silent_green(service):
    service.add_run(1)
    service.faults["/zip"] = [(410, {}, {"message": "Artifact has expired"})] * 3
    code, log, summary = service.gate(FETCH | {"allow": "skip", "report-only": "true"})
    assert code == 2
    assert "\n::error title=No verdict::No base" in log
    assert "expired" in summary
    code, log, summary = service.gate(FETCH | {"allow": "skip", "require-base": "false"})
    assert code == 0
    assert "\n::warning title=No base::" in log
    assert "go unnoticed" in summary
    assert service.gate(FETCH | {"require-base": "false"})[0] == 1


@pytest.mark.parametrize(
    ("part", "answer", "said"),
    [
        ("/workflows/", (403, {}, {"message": f"Not for {TOKEN}"}), "actions: read"),
        ("/workflows/", (200, {}, b"<html>"), "malformed"),
        ("/workflows/", (429, {"Retry-After": 9000}, b""), "rate limit"),
        ("/1/artifacts", (200, {}, {"total_count": 2, "artifacts": []}), "only some"),
        ("/zip", (302, {}, b""), "without https"),
    ],
)
def test_a_fault_of_the_api_is_not_taken_for_no_base(service, part, answer, said):
    service.add_run(1)
    service.faults[part] = [answer]
    code, log, _ = service.gate(FETCH | {"allow": "skip", "require-base": "false"})
    assert code == 2
    assert said in log


@pytest.mark.parametrize("answer", [(403, {}, b""), (200, {"Content-Length": 99}, b"PK")])
def test_a_failed_download_gives_no_verdict(service, answer):
    service.add_run(1)
    service.storage.answer = lambda *_: answer
    assert service.gate(FETCH | {"allow": "skip", "require-base": "false"})[0] == 2


def test_a_server_error_is_retried_and_another_redirect_is_not_followed(service):
    service.add_run(1)
    service.faults["/workflows/"] = [(502, {}, b""), (301, {"Location": service.storage.url}, b"")]
    code, log, _ = service.gate(FETCH)
    assert (code, service.storage.requests) == (2, [])
    assert "HTTP 301" in log


def test_one_comment_is_kept_up_to_date_and_no_other_is_touched(pull):
    assert pull.gate(COMMENT)[0] == 0
    body = pull.comments.pop()["body"]
    assert "Gate satisfied" in body
    for _ in range(110):
        pull.add_comment(body)
    pull.add_comment(f"Another tool quotes {body}", mine=True)
    others = [dict(comment) for comment in pull.comments]
    pull.add_comment(body, mine=True)
    for inputs, code, said in (
        ({"allow": ""}, 1, "Gate blocked"),
        ({"policy": "x"}, 2, "no verdict"),
    ):
        assert pull.gate(COMMENT | inputs)[0] == code
        assert pull.comments[:-1] == others
        assert said in pull.comments[-1]["body"]


def test_each_gate_has_its_own_comment(pull):
    for inputs in {}, {"job": "linux"}, {"comment-key": "lint"}:
        pull.gate(COMMENT | inputs)
    assert len(pull.comments) == 3


def test_a_late_run_does_not_overwrite_a_newer_commits_comment(pull):
    pull.head = NEXT_HEAD
    assert pull.gate(COMMENT)[0] == 0
    assert pull.comments == []


@pytest.mark.parametrize(("names", "code"), [("ab", 0), ("a", 1)])
def test_a_forks_read_only_token_still_gives_the_verdict(pull, names, code):
    pull.may_write = False
    pull.runs[OWN_RUN]["head_repository"] = {"id": 2}
    pull.add_run(1)
    pull.report({"tests-mac": junit(names)})
    status, log, summary = pull.gate(FETCH | {"comment": "true"})
    assert (status, pull.comments) == (code, [])
    assert ("Gate blocked" if code else "Gate satisfied") in summary
    assert "\n::warning::No comment: GitHub answered HTTP 200: Resource not accessible" in log


def test_by_default_nothing_is_sent(service):
    assert service.gate({"allow": "skip"})[0] == 0
    assert service.api.requests == []


@pytest.mark.integration
def test_the_gitlab_recipe_gates_against_the_target_branch(tmp_path, serve):
    job = yaml.safe_load((ROOT / "examples/ci/gitlab-ci-base.yml").read_text())["test"]
    kept = {}
    storage = serve(lambda *_: (200, {}, zipped(kept)))

    def answer(path, query, _body):
        asked = (
            "/projects/3/jobs/artifacts/release%2F1/download",
            {"job": "test", "job_token": TOKEN},
        )
        found = kept and (path, query) == asked
        return (302, {"Location": storage.url}, b"") if found else (404, {}, b"")

    env = os.environ | {"PATH": PATH, "CI_PROJECT_ID": "3", "CI_JOB_NAME": "test"}
    env |= {"CI_API_V4_URL": serve(answer).url, "CI_JOB_TOKEN": TOKEN}

    def pipeline(names, target):
        tests = "".join(f"def test_{name}(): pass\n" for name in names)
        (tmp_path / "test_it.py").write_text(f"{tests}def test_s(): __import__('pytest').skip()\n")
        variables = env | {"CI_MERGE_REQUEST_TARGET_BRANCH_NAME": target}
        command = ["sh", "-ec", "\n".join(job["script"][1:])]
        return subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True).returncode

    assert pipeline("ab", "release/1") == 2
    assert pipeline("ab", "") == 0
    kept |= {name: (tmp_path / name).read_bytes() for name in job["artifacts"]["paths"]}
    assert pipeline("abc", "release/1") == 0
    assert pipeline("a", "release/1") == 1
    assert "test_b" in (tmp_path / "summary.html").read_text()
    assert TOKEN not in str(storage.requests)
