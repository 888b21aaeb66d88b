import json
import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from execfixtures.suite import cases_of
from helpers import EXECMATRIX, PATH, ROOT, json_lines

SERVE = [*EXECMATRIX, "serve"]
PROXY = [sys.executable, str(ROOT / "tests/harness/proxy.py")]
CERTIFY = ["certify", "--role", "consumer"]
HELLO = json.dumps(
    {
        "protocol": 1,
        "role": "consumer",
        "implementation": {"id": "stub", "version": "1"},
        "formats": [],
        "capabilities": [],
    }
)
GREETS = f"read line; echo '{HELLO}'; read line;"
# For tests that need no certificate.
SOME = ["--shard", "1/10"]
ALWAYS_BLOCKS = [*PROXY, "answer['verdict'] = 'blocked'"]


def results(done):
    return json.loads(done.stdout)["runs"][0]["results"]


def is_running(pid):
    stat = Path(f"/proc/{pid}/stat")
    return stat.exists() and stat.read_text().rpartition(")")[2].split()[0] != "Z"


def test_a_failure_shows_case_rule_expected_got_and_a_replay_that_works(cli, tmp_path):
    done = cli(*CERTIFY, *SOME, "--", *ALWAYS_BLOCKS)
    assert done.returncode == 1
    lines = done.stdout.splitlines()
    assert lines[0].startswith("== ")
    assert lines[2].startswith("FAIL consumer/")
    assert any("expected:" in line and "satisfied" in line for line in lines)
    assert any("got:" in line and "blocked" in line for line in lines)
    replay = next(line for line in lines if "replay: " in line).partition("replay: execmatrix ")[2]
    again = cli(*shlex.split(replay))
    assert (again.returncode, again.stdout.splitlines()[2:7]) == (1, lines[2:7])


def test_fail_fast_stops_at_the_first_failure_and_earns_no_certificate(cli, tmp_path):
    done = cli(*CERTIFY, "--fail-fast", "--json", "--out", "out", "--", *ALWAYS_BLOCKS)
    outcomes = [result["outcome"] for result in results(done)]
    assert (done.returncode, outcomes.count("fail"), len(outcomes) < 200) == (1, 1, True)
    assert not (tmp_path / "out/certificate.json").exists()
    assert cli(*CERTIFY, "--fail-fast", "--known-failures", "k.toml", "--", *SERVE).returncode == 2


def test_an_honest_participant_may_reorder_and_respell(cli):
    edit = "answer['records'].reverse(); answer['claims'].reverse(); answer['note'] = 1.0"
    done = cli(*CERTIFY, "--jobs", "2", "--", *PROXY, edit)
    assert done.returncode == 0, done.stdout
    assert done.stdout.splitlines()[-1].startswith("CONFORMANT")


@pytest.mark.parametrize(
    ("script", "outcome"),
    [
        (None, "invocation-error"),
        ("exit 0", "tool-error"),
        ("cat", "tool-error"),
        ("yes", "tool-error"),
        ("cat /dev/zero", "tool-error"),
        ("sleep 600", "timeout"),
        (f"{GREETS} exit 0", "tool-error"),
        (f"{GREETS} kill -SEGV $$", "tool-error"),
        (f"{GREETS} while echo '[1'; do read line; done", "tool-error"),
        (f"{GREETS} while echo '{{}}'; do read line; done", "tool-error"),
        (f"""{GREETS} while echo '{{"error": "no"}}'; do read line; done""", "tool-error"),
        (f"{GREETS} sleep 600", "timeout"),
    ],
)
def test_a_broken_participant_ends_uncertified_under_its_true_outcome(
    cli, tmp_path, script, outcome
):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/certificate.json").write_text("an earlier one")
    preamble = (
        "echo last words >&2; setsid sleep 600 >/dev/null 2>&1 </dev/null & echo $! $$ >>pids;"
    )
    program = ["sh", "-c", f"{preamble} {script}"] if script else ["./absent"]
    patience = "1" if outcome == "timeout" else "20"
    done = cli(*CERTIFY, "--json", "--out", "out", "--patience", patience, "--", *program)
    assert done.returncode == 1
    reached = [
        r for r in results(done) if r["reason"] not in ("not-reached", "capability-unavailable")
    ]
    assert {result["outcome"] for result in reached} == {outcome}
    assert len(reached) <= (3 if outcome == "timeout" else 10)
    assert not (tmp_path / "out/certificate.json").exists()
    assert cli("gate", "out/results.jsonl").returncode == 1
    if script:
        assert "last words" in reached[0]["stderr"]
        assert not any(map(is_running, (tmp_path / "pids").read_text().split()))


def test_a_harness_that_is_told_to_stop_leaves_no_process(tmp_path):
    script = f"{GREETS} echo $$ >pid.tmp; mv pid.tmp pid; sleep 600"
    command = [*EXECMATRIX, *CERTIFY, "--", "sh", "-c", script]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as harness:
        while not (tmp_path / "pid").exists():
            time.sleep(0.01)
        harness.send_signal(signal.SIGTERM)
        assert (harness.wait(), harness.stderr.read()) == (2, "execmatrix: interrupted\n")
    assert not is_running((tmp_path / "pid").read_text().strip())


def test_zero_cases_certify_nothing(cli, tmp_path):
    script = f"read line; echo '{HELLO.replace('consumer', 'adapter')}'; read line"
    done = cli("certify", "--role", "adapter", "--out", "out", "--", "sh", "-c", script)
    assert done.returncode == 1
    assert not (tmp_path / "out/certificate.json").exists()


def test_cases_are_listed_and_filtered(cli, tmp_path):
    listed = json.loads(cli(*CERTIFY, "--list", "--json", "--rule", "no-conversion").stdout)[
        "cases"
    ]
    assert {case["rule"] for case in listed} == {"no-conversion"}
    done = cli(*CERTIFY, "--json", "--out", "out", "--case", listed[0]["id"], "--", *SERVE)
    assert (done.returncode, [r["id"] for r in results(done)]) == (0, [listed[0]["id"]])
    assert not (tmp_path / "out/certificate.json").exists()
    for name in ("results.jsonl", "junit.xml"):
        gated = cli("gate", "--allow", "skip", f"out/{name}")
        assert (gated.returncode, "only some cases" in gated.stdout) == (1, True)


@pytest.mark.parametrize(
    ("case", "content"),
    [
        ("validator/invalid/six-statuses/ok", '"status": "ok"'),
        ("adapter/junit/plain/failure", '<failure message="expected 1, got 2"/>'),
        ("producer/report-mixed/required", '<error message="see the log"/>'),
    ],
)
def test_a_replayed_failure_shows_the_file_that_was_to_be_read(cli, case, content):
    silent = [*PROXY, "answer = {key: [] for key in answer}"]
    done = cli("certify", "--role", case.split("/")[0], "--case", case, "--", *silent)
    assert done.returncode == 1
    assert content in done.stdout.partition("  file: ")[2]


@pytest.mark.parametrize("option", [("--case", "nothing*"), ("--rule", "none"), ("--shard", "3/2")])
def test_a_filter_that_matches_nothing_is_an_error(cli, option):
    done = cli(*CERTIFY, *option, "--", *SERVE)
    assert done.returncode == 2
    assert option[1] in done.stderr


def test_known_failures_are_excused_until_they_pass_or_expire(cli, tmp_path):
    assert cli(*CERTIFY, "--out", "out", "--", *ALWAYS_BLOCKS).returncode == 1
    known = tmp_path / "known.toml"
    known.write_text((tmp_path / "out/known-failures.draft.toml").read_text())
    options = [*CERTIFY, "--known-failures", "known.toml", "--out", "out", "--"]

    excused = cli(*options, *ALWAYS_BLOCKS)
    assert (excused.returncode, "NOT CONFORMANT" in excused.stdout) == (0, True)
    assert cli("verify", "out/certificate.json").returncode == 1

    fixed = cli(*options[:-1], *SOME, "--", *SERVE)
    assert (fixed.returncode, "now passes" in fixed.stdout) == (1, True)

    known.write_text(known.read_text() + "expires = 2001-01-01\n")
    expired = cli(*options[:-1], *SOME, "--", *ALWAYS_BLOCKS)
    assert (expired.returncode, "expired on 2001-01-01" in expired.stdout) == (1, True)


def test_a_known_failure_excuses_no_crash_and_must_name_a_case(cli, tmp_path):
    options = [*CERTIFY, "--known-failures", "known.toml", "--", "sh", "-c", f"{GREETS} exit 1"]
    (tmp_path / "known.toml").write_text('[[failure]]\ncase = "*"\nreason = "all of it"\n')
    assert cli(*options).returncode == 1
    (tmp_path / "known.toml").write_text('[[failure]]\ncase = "typo"\nreason = "x"\n')
    assert cli(*options).returncode == 2


def test_shards_merge_into_a_certificate_only_when_whole(cli, tmp_path):
    for name, shard, seed in (("a", "1/2", 5), ("b", "2/2", 5), ("c", "2/2", 6)):
        done = cli(*CERTIFY, "--shard", shard, "--seed", seed, "--out", name, "--", *SERVE)
        assert done.returncode == 0
        assert not (tmp_path / name / "certificate.json").exists()
    assert cli("report", "merge", "a", "b", "--out", "all").returncode == 0
    assert cli("verify", "all/certificate.json").returncode == 0
    assert len(json_lines((tmp_path / "all/results.jsonl").read_text())) == len(
        cases_of("consumer")
    )
    for shards, status in ((["a"], 1), (["a", "a"], 2), (["a", "c"], 0)):
        assert cli("report", "merge", *shards, "--out", "part").returncode == status
        assert not (tmp_path / "part/certificate.json").exists()


def test_two_reports_are_compared(cli):
    cli(*CERTIFY, "--shard", "1/20", "--out", "good", "--", *SERVE)
    bad = cli(*CERTIFY, *SOME, "--json", "--out", "bad", "--", *ALWAYS_BLOCKS)
    failing = [r["id"] for r in results(bad) if r["findings"]]
    first, second = (list(cases_of("consumer"))[start::20] for start in (0, 10))
    worse, better = (
        cli("report", "diff", "--json", *pair) for pair in (("good", "bad"), ("bad", "good"))
    )
    assert (worse.returncode, better.returncode) == (1, 0)
    assert json.loads(worse.stdout) == {
        "newly_failing": failing,
        "fixed": [],
        "new_cases": second,
        "no_longer_run": [],
    }
    assert json.loads(better.stdout)["fixed"] == [case for case in failing if case in first]


def test_exploring_shrinks_a_failure_to_a_case_that_replays(cli):
    liar = [*PROXY, "answer['counts']['pass'] += answer['counts']['tool-error'] > 0"]
    some = results(cli(*CERTIFY, *SOME, "--json", "--", *liar))
    passing = next(r["id"] for r in some if r["outcome"] == "pass")
    done = cli(*CERTIFY, "--json", "--seed", 1, "--case", passing, "--explore", 100, "--", *liar)
    smallest = results(done)[-1]
    assert (done.returncode, smallest["outcome"]) == (1, "fail")
    assert len(smallest["transcript"]["exchanges"][0]["request"]["records"]) == 1
    again = cli(*CERTIFY, "--json", "--seed", 1, "--case", smallest["id"], "--", *liar)
    assert results(again)[0]["findings"] == smallest["findings"]


@pytest.mark.parametrize("role", ["producer", "adapter", "consumer", "validator"])
def test_exploring_finds_nothing_in_an_honest_participant(cli, role):
    first = next(iter(cases_of(role)))
    done = cli(
        "certify", "--role", role, "--seed", 1, "--case", first, "--explore", 10, "--", *SERVE
    )
    assert (done.returncode, "further cases explored" in done.stdout) == (0, True), done.stdout


def test_the_cases_run_as_pytest_items_under_xdist(tmp_path):
    (tmp_path / "test_it.py").write_text(
        "from execmatrix.harness.pytest_items import conformance_tests\n"
        f"TestHonest = conformance_tests('consumer', {SERVE!r})\n"
        f"TestHarsh = conformance_tests('consumer', {ALWAYS_BLOCKS!r})\n"
    )
    command = [sys.executable, "-m", "pytest", "-n", "2", "-q"]
    done = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, env=os.environ | {"PATH": PATH}
    )
    failed = [line for line in done.stdout.splitlines() if line.startswith("FAILED")]
    assert failed
    assert all("TestHarsh" in line for line in failed)
    assert (
        f"{len(failed)} failed, {2 * len(cases_of('consumer')) - len(failed)} passed" in done.stdout
    )
    assert "replay: execmatrix certify" in done.stdout
