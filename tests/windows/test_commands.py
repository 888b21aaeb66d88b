"""The readers, the consumers and the harness on Windows."""

import itertools
import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

from execfixtures.suite import cases_of
from execmatrix import certify
from execmatrix.cli import verify
from execmatrix.consumers.task.ledger import Ledger
from execmatrix.contract.io.writer import write_records
from helpers import EXECMATRIX, ROOT, json_lines, make_record, save_records

JUNIT = '<testsuite><testcase name="größe 検査"/></testsuite>'


def test_output_is_utf8_and_can_be_read_back_as_powershell_saves_it(cli, write, tmp_path):
    write("reports [1]/a.xml", JUNIT, "utf-16")
    adapted = cli("adapt", "reports [1]\\*.xml", input=b"").stdout
    assert b"\r" not in adapted
    assert json_lines(adapted.decode())[0]["subject"]["id"] == "größe 検査"
    write("results.jsonl", adapted.decode(), "utf-16")
    write("policy.toml", cli("baseline", "results.jsonl").stdout, "utf-16")
    gated = cli("gate", "--policy", "policy.toml", "--expect", "Čaj", "results.jsonl", input=b"")
    assert (gated.returncode, b"\r" in gated.stdout) == (1, False)
    assert "Čaj".encode() in gated.stdout
    assert "größe".encode() not in gated.stdout


def test_the_actions_step_gates_and_writes_its_summary(write, tmp_path):
    write("out/linux/a.xml", JUNIT)
    write("out/windows/a.xml", JUNIT.replace("/>", "><failure/></testcase>"))
    files = {"GITHUB_OUTPUT": "output", "GITHUB_STEP_SUMMARY": "summary"}
    done = subprocess.run(
        [sys.executable, "-I", "-X", "utf8", "-m", "execmatrix.cli.action", "gate"],
        cwd=tmp_path,
        env=os.environ | files | {"INPUT_FILES": "out\\*\\a.xml\r\n"},
        input=b"",
        capture_output=True,
    )
    assert (done.returncode, (tmp_path / "output").read_bytes()) == (1, b"exit-code=1\n")
    assert "größe 検査 (job windows)" in done.stdout.decode()
    assert "größe 検査" in (tmp_path / "summary").read_text("utf-8")


def test_a_folder_is_walked_as_on_linux(cli, write):
    failing = JUNIT.replace("/>", "><failure/></testcase>")
    write("out/a/junit.xml", JUNIT)
    for name in ("node_modules/junit.xml", "old/b/junit.xml", "a/lint.xml"):
        write(f"out/{name}", failing)
    done = cli("gate", "--ignore", "old\\b", "--ignore", "lint.xml", ".\\out")
    assert done.returncode == 0, done.stdout


def test_compare_reads_its_store(cli, tmp_path):
    kept, lost = make_record(subject="kept"), make_record(subject="lost")
    before = save_records(tmp_path / "before.jsonl", lost, kept)
    done = cli("compare", before, "-", input=save_records(tmp_path / "b.jsonl", kept).read_text())
    assert (done.returncode, done.stdout.count("[no-"), done.stdout[:4]) == (1, 1, "lost")


def test_a_file_is_replaced_once_its_reader_lets_go(tmp_path):
    path = save_records(tmp_path / "results.jsonl", make_record(subject="earlier"))
    threading.Timer(0.3, path.open("rb").close).start()
    write_records([make_record(subject="later")], path)
    assert "later" in path.read_text()


@pytest.mark.parametrize("name", ["tasks.json", "tasks.db"])
def test_a_ledger_loses_nothing_among_readers_and_writers(cli, tmp_path, name):
    ledger = Ledger(tmp_path / name)
    ledger.add("first")
    with ThreadPoolExecutor() as pool:
        other = pool.submit(cli, "task", "--store", name, "add", "other")
        for count in itertools.count(1):
            work = [pool.submit(ledger.tasks), pool.submit(ledger.add, f"task-{count}")]
            assert all(one.result() for one in work)
            if other.done():
                break
    assert other.result().returncode == 0, other.result().stderr
    assert len(ledger.tasks()) == count + 2


def test_fixtures_have_the_same_bytes(cli):
    done = cli("fixtures", "check", ROOT / "fixtures")
    assert done.returncode == 0, done.stdout


def certified(cli, role, cases, *words):
    chosen = [word for case in cases for word in ("--case", f"{role}/{case}")]
    done = cli("certify", "--role", role, "--json", "--patience", 120, *chosen, *words)
    [run] = json.loads(done.stdout)["runs"]
    assert run["platform"] == "windows"
    return {result["id"].partition("/")[2]: result for result in run["results"]}


def test_a_certificate_says_that_cases_with_signals_were_unsupported(tmp_path, monkeypatch):
    possible = ["dies-by-sigsegv", "deadline-with-child", "awkward-arguments", "spawn-failed"]
    names = [f"producer/{case}/required" for case in (*possible, "dies-by-sigterm", "cancelled")]
    # A whole suite of these few, since only that earns a certificate.
    suite = {name: cases_of("producer")[name] for name in names}
    for module in ("runner", "certificate.verify"):
        monkeypatch.setattr(f"execmatrix.harness.{module}.cases_of", lambda _: suite)
    run = certify(
        "producer", [*EXECMATRIX, "serve"], cases=names, out=tmp_path, jobs=1, patience=120
    )
    assert {result.id: (result.outcome, result.message) for result in run.results} == {
        **dict.fromkeys(names[:-2], ("pass", None)),
        **dict.fromkeys(names[-2:], ("unsupported", "needs POSIX signals")),
    }
    predicate = json.loads((tmp_path / "certificate.json").read_bytes())["predicate"]
    assert (predicate["platform"], predicate["conformant"]) == ("windows", True)
    said = CliRunner().invoke(verify.command, [str(tmp_path)])
    assert said.exit_code == 0, said.output
    assert "on Windows, where cases that need POSIX signals are unsupported" in said.output


def test_a_producer_that_ends_only_its_child_and_misses_a_crash_is_caught(cli, write):
    write(
        "careless.py",
        "from execmatrix.contract.rules import producers\n"
        "producers.is_crash_status = lambda code: False\n"
        "from execmatrix.cli import main\n"
        "from execmatrix.support.process import ProcessTree, windows\n"
        "start, children = ProcessTree.start, []\n"
        "ProcessTree.start = lambda *a, **k: children.append(start(*a, **k)) or children[-1]\n"
        "windows._JobObject.kill = lambda _: children[-1].kill()\n"
        "windows._KILL_SECONDS = 0.1\n"
        "main()\n",
    )
    cases = ["dies-by-sigsegv/required", "deadline-with-child/required"]
    careless = ["--jobs", 1, "--", sys.executable, "careless.py", "serve"]
    results = certified(cli, "producer", cases, *careless)
    broken = [results[case]["findings"][0]["rule"] for case in cases]
    assert broken == ["crash-is-tool-error", "group-ends-with-tool"]


def test_a_runner_is_certified_with_its_kit(cli):
    command = [*EXECMATRIX, "run", "-o", "{out}", "--", "python", "-m", "unittest"]
    results = certified(cli, "runner", ["fail"], "--kit", "unittest", "--", *command)
    assert results["fail"]["outcome"] == "pass"
