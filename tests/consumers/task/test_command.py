import json

import pytest
from click.testing import CliRunner

from execmatrix.cli.task import command
from execmatrix.contract.validate import parse_records
from execmatrix.support.errors import ExecmatrixError
from helpers import EXECMATRIX, json_lines, make_json

ADA = ["--actor", "ada", "--claim", "c1"]
SECRET = "hunter2"


@pytest.fixture
def task(store, capfd):
    """Runs the command in this process. `heard` gathers all that it and its validators print."""

    def run(*arguments, code=0):
        result = CliRunner().invoke(command, ["--store", *map(str, (store, *arguments))])
        run.heard += result.output + "".join(capfd.readouterr())
        if isinstance(result.exception, ExecmatrixError):
            run.heard += str(result.exception)
            result.exit_code = 2
        assert result.exit_code == code, result.output
        return result.stdout

    run.heard = ""
    return run


def test_a_task_from_start_to_end(task, lease):
    task("add", "t", "--", "false")
    task("add", "t", code=1)
    task("claim", "t", "--actor", "ada", "--op", "c1", *(["--lease", "15m"] if lease else []))
    assert "unresolved / ambiguous-value" in task("complete", "t", *ADA, "--op", "d1", code=1)
    shown = task("show", "t", "--json")
    assert json.loads(shown)["claim"]["lease_seconds"] == lease

    revise = ["revise", "t", *ADA, "--op", "r1"]
    task(*revise, "--expect-revision", 2, "--", "true", code=1)
    assert "refused (stale-revision): t is at revision 3, not 2" in task.heard
    task(*revise, "--", "true", code=2)
    task(*revise, "--expect-revision", 3, code=2)
    task("show", "unknown", code=2)
    task(*revise, "--expect-revision", 3, "--preview", "--", "true")
    assert task("show", "t", "--json") == shown
    first = task(*revise, "--expect-revision", 3, "--", "true")

    task("complete", "t", *ADA, "--op", "d1")
    assert task(*revise, "--expect-revision", 3, "--", "true") == first
    assert task("list") == "t  done  revision 5  not claimed\n"
    assert "claim c1 of ada, generation 1: released" in task("show", "t")


def test_a_refusal_names_its_cause_in_json_too(task):
    task("add", "t")
    task("claim", "t", "--actor", "ada", "--op", "c1")
    again = ["claim", "t", "--actor", "ada", "--op", "c2"]
    assert task(*again, code=1) == ""
    assert json.loads(task(*again, "--json", code=1)) == {
        "refused": "already-claimed",
        "message": "t is already claimed by ada; go on with --claim c1, or release that",
    }


def test_lengths_of_time(task):
    for text, seconds in {"90": 90, ".5s": 0.5, "1.5H": 5400, "1h30m": 5400, "1d": 86_400}.items():
        task("add", text)
        claimed = task("claim", text, "--actor", "ada", "--op", text, "--lease", text, "--json")
        assert json.loads(claimed)["claim"]["lease_seconds"] == seconds
    for text in ("", "0", "1h30", "30m1h", "nan", "1,5", "999999999h"):
        task("add", "t", "--timeout", text, "--", "true", code=2)


@pytest.mark.parametrize(
    "words",
    [
        [f"./{SECRET}"],
        ["sh", "-c", f"echo {SECRET}; {SECRET}"],
    ],
    ids=["missing", "echoing"],
)
def test_only_the_holder_reads_the_command_back(task, store, words):
    task("add", "t", "--label", SECRET, "--", *words)
    task("claim", "t", "--actor", "ada", "--op", "c1")
    task("complete", "t", *ADA, "--op", "d1", "--json", code=1)
    task("revise", "t", *ADA, "--op", "c1", "--expect-revision", 3, "--", *words, code=1)
    task("revise", "t", *ADA, "--op", "r1", "--expect-revision", 3, "--json", "--", *words)
    task("validator", "t", "--actor", "bob", "--claim", "c1", code=1)
    for view in (["list"], ["list", "--json"], ["show", "t"], ["show", "t", "--json"]):
        task(*view)
    assert SECRET not in task.heard
    holding = [path for path in store.parent.iterdir() if SECRET.encode() in path.read_bytes()]
    assert (holding, store.stat().st_mode & 0o777) == ([store], 0o600)
    assert json.loads(task("validator", "t", *ADA, "--json"))["command"] == words


def test_pytest_that_skips_everything_exits_0_but_completes_nothing(cli, tmp_path):
    def task(*arguments):
        return cli("task", "--store", "tasks.db", *arguments)

    tests = "import pytest\n@pytest.mark.parametrize('n', 'ab')\ndef test(n): pytest.skip(__file__)"
    (tmp_path / f"test_{SECRET}.py").write_text(tests)
    task("add", "t", "--", "pytest", f"test_{SECRET}.py")
    task("claim", "t", "--actor", "ada", "--op", "c1")
    skipped = task("complete", "t", *ADA, "--op", "d1", "--show-output")
    assert (skipped.returncode, "skip / declined" in skipped.stdout) == (1, True)
    assert "2 skipped" in skipped.stderr
    shown = task("show", "t", "--json").stdout
    assert SECRET not in shown
    records = parse_records(
        json.dumps(json.loads(shown)["attempts"][0]["records"]).encode(), "kept"
    )
    assert [record.subject.id for record in records] == ["task t::1", "task t::2"]


def test_no_lock_is_held_while_the_validator_runs(task, store):
    task("add", "t", "--timeout", 30, "--", *EXECMATRIX, "task", "--store", store, "add", "inner")
    task("claim", "t", "--actor", "ada", "--op", "c1")
    task("complete", "t", *ADA, "--op", "d1")
    assert [each["state"] for each in json.loads(task("list", "--json"))["tasks"]] == [
        "done",
        "open",
    ]


@pytest.mark.parametrize("words", ["task --store kind.json", "task --store kind.db", "pr"])
def test_serve_decides_as_a_consumer(cli, tmp_path, words):
    passed, skipped = make_json(), make_json("declined", "other")
    cases = [
        ([passed, passed], [], "satisfied"),
        ([passed], ["absent"], "blocked"),
        ([passed, skipped], [], "blocked"),
        ([make_json(artifact_status="synthetic")], [], "blocked"),
        ([], [], "blocked"),
    ]
    blank = {
        "type": "consume",
        "claims": [],
        "revision": None,
        "policy": None,
        "today": "2026-05-01",
    }
    requests = [{"type": "hello", "protocol": 1, "role": "consumer"}]
    requests += [blank | {"records": records, "expected": names} for records, names, _ in cases]
    served = cli(*words.split(), "serve", input="\n".join(map(json.dumps, requests)))
    hello, *answers = json_lines(served.stdout)
    assert hello["capabilities"] == []
    assert [answer["verdict"] for answer in answers] == [verdict for *_, verdict in cases]
    assert (answers[2]["records"], answers[2]["counts"]["skip"]) == ([passed, skipped], 1)
    assert not any(tmp_path.iterdir())
