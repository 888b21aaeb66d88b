"""Picking a profile, what it does to a command, users' own profiles, and loops."""

from pathlib import Path

import pytest

from execmatrix.producers.checks.config import one_check
from execmatrix.producers.checks.plan import plan
from execmatrix.producers.checks.profile import BUILT_IN, profiles_table
from execmatrix.support.errors import ExecmatrixError, InputError
from helpers import json_lines

JUNIT = "--junitxml={report}"


def planned(line, **options):
    return plan(one_check(line.split(), options).check[0])


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("pytest -x -- a", f"pytest {JUNIT} -x -- a"),
        ("/v/bin/python3.12 -X dev -m pytest", f"/v/bin/python3.12 -X dev -m pytest {JUNIT}"),
        ("uv run --with pytest pytest -k z3", f"uv run --with pytest pytest {JUNIT} -k z3"),
        ("env A=1 coverage run -m pytest", f"env A=1 coverage run -m pytest {JUNIT}"),
        ("python -mpytest -m slow", f"python -m pytest {JUNIT} -m slow"),
        ("python -Im pytest", f"python -Im pytest {JUNIT}"),
        ("uv run python -Impytest", f"uv run python -Im pytest {JUNIT}"),
        ("timeout -s KILL 10m pytest", f"timeout -s KILL 10m pytest {JUNIT}"),
        ("conda run -n z3 pytest", f"conda run -n z3 pytest {JUNIT}"),
        ("go test -C d ./...", "go test -C d -json -count=1 ./..."),
        ("go test -count 3", "go test -json -count 3"),
        ("ruff check -q", "ruff check --output-file={report} --output-format=sarif"),
        (
            "ruff -q check -qn -- -q",
            "ruff check --output-file={report} --output-format=sarif -n -- -q",
        ),
        ("ruff check --exit-zero --statistics", "ruff check --statistics"),
        *(
            (line, line)
            for line in (
                "pytest --junitxml r.xml",
                "pytest --execmatrix=r.jsonl",
                "python tool.py -m pytest",
                "python tool.py -mpytest",
                "python -m pip install pytest",
                "uv run --with pytest python x.py",
                "node tool.js --test",
                "go build test",
                "echo pytest",
                "ruff format",
                "ruff check --output-format github",
            )
        ),
    ],
)
def test_only_a_known_tool_gets_arguments(line, expected):
    assert " ".join(planned(line).command) == expected


def test_the_version_is_asked_of_the_tool_and_not_of_its_launcher():
    check = planned("uv run python -m pytest -x")
    assert " ".join(check.version_command) == "uv run python -m pytest --version"
    assert (check.subject.id, check.subject.kind, check.tool) == ("uv", "test", "pytest")


def test_a_format_that_hides_what_was_scanned_is_refused():
    with pytest.raises(ExecmatrixError, match="only with --format=sarif"):
        planned("bandit -f json -r src")


def test_keywords_may_be_typed_in_other_ways():
    Path("mine.toml").write_text('Kind = "SECURITY"\nexit = { 3 = "Tool_Error" }')
    check = planned("scan", profile="mine.toml", format="SARIF", timeout="1.5")
    assert (check.subject.kind, check.exits[3].outcome) == ("security", "tool-error")
    assert (check.report.format, check.timeout) == ("sarif", 1.5)


def test_a_named_profile_overrides_the_choice():
    assert planned("pytest", profile="none").report is None
    assert planned("./test.sh -x", profile="pytest").command == ["./test.sh", "-x", JUNIT]
    assert planned("./test.sh", profile="pytest").version_command == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pytest.ini", "[pytest]\naddopts = -q\n  --junitxml=mine.xml\n"),
        ("setup.cfg", "[tool:pytest]\naddopts = --junit-xml mine.xml\n"),
        ("pyproject.toml", '[tool.pytest.ini_options]\naddopts = "--junitxml=mine.xml"\n'),
        ("pyproject.toml", '[tool.pytest]\naddopts = ["--junitxml", "mine.xml"]\n'),
        ("pytest.toml", '[pytest]\naddopts = ["--junitxml=mine.xml"]\n'),
    ],
)
def test_a_report_that_pytests_settings_ask_for_is_the_one_read(name, text, monkeypatch):
    Path(name).write_text(text)
    assert planned("pytest").report.path == "mine.xml"
    monkeypatch.setenv("PYTEST_ADDOPTS", "--junitxml=env.xml")
    assert planned("pytest").report.path == "env.xml"
    assert planned("pytest --junitxml=typed.xml").report.path == "typed.xml"


def test_every_built_in_profile_loads():
    assert len(profiles_table().splitlines()) == 2 + len(list(BUILT_IN.iterdir()))


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("exit 0", "check-passed"),
        ("exit 1", "findings-reported"),
        ("exit 4", "capability-unavailable"),
        ("printf 'no fi' >&2; sleep 0.05; echo les >&2", "no-checks"),
        ("ulimit -c 0; echo out of memory >&2; kill -ABRT $$", "resource-exhausted"),
        ("ulimit -c 0; echo no files >&2; kill -ABRT $$", "crashed"),
    ],
)
def test_a_users_profile_is_picked_by_the_commands_name(run, script, reason):
    Path(".execmatrix/profiles").mkdir(parents=True)
    Path(".execmatrix/profiles/mine.toml").write_text("""
        commands = ["sh"]
        kind = "security"
        version = ["-c", "echo lint 2.5"]
        exit = { 1 = "findings-reported", 4 = "unsupported" }
        markers = { "no files" = "no-checks", "out of memory" = "resource-exhausted" }
    """)
    (record,) = run(script)
    assert record.reason.code == reason
    assert (record.subject.kind, record.tool.version) == ("security", "2.5")


@pytest.mark.parametrize(
    ("code", "reasons"), [(0, ["no-checks"]), (2, ["check-passed", "process-error"])]
)
def test_a_marker_overrules_a_clean_report_but_hides_no_trouble(run, code, reasons):
    Path("mine.toml").write_text("""
        markers = { "no files" = "no-checks" }
        report = { format = "tap", channel = "stdout" }
    """)
    script = f"echo 1..1; echo ok; echo no files >&2; exit {code}"
    assert [r.reason.code for r in run(script, profile="mine.toml", error_exit=[2])] == reasons


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("comands = []", "comands"),
        ('exit = { 1 = "failed" }', "neither a status nor"),
        ('exit = { one = "fail" }', "not an exit code"),
        ('markers = { fine = "pass" }', "cannot stand for a pass"),
    ],
)
def test_a_faulty_profile_is_refused(run, text, complaint):
    Path("mine.toml").write_text(text)
    with pytest.raises(InputError, match=f"mine.toml: .*{complaint}"):
        run(["true"], profile="mine.toml")


@pytest.mark.parametrize(
    ("needed", "options", "outcomes"),
    [
        (1, {"profile": "loop"}, ["pass"]),
        (3, {"profile": "loop"}, ["fail", "fail", "pass"]),
        (3, {"attempts": 2}, ["fail", "fail"]),
    ],
)
def test_a_loop_keeps_every_attempt(run, needed, options, outcomes):
    records = run(f"echo >> n; [ $(wc -l < n) = {needed} ]", fail_exit=[1], **options)
    assert [(r.configuration["attempt"], r.outcome) for r in records] == list(
        enumerate(outcomes, 1)
    )


def test_a_loop_keeps_the_tools_profile_and_does_not_repeat_a_failed_launch(run):
    assert planned("pytest", profile="loop").report.format == "junit"
    assert len(run(["no-such-tool"], profile="loop")) == 1


def test_every_attempt_gets_the_piped_input(cli):
    result = cli("run", "--profile", "loop", "--", "sh", input="exit 9\n")
    assert [record["exitCode"] for record in json_lines(result.stdout)] == [9, 9, 9]


def test_a_policy_can_tolerate_a_loops_flaky_report_entries(cli):
    Path("policy.toml").write_text("flaky = true")
    script = "echo 1..1; [ -e seen ] || printf 'not '; echo ok 1 - a; touch seen"
    arguments = ("--attempts", 2, "--format", "tap", "--policy", "policy.toml", "sh", "-c", script)
    result = cli("run", *arguments)
    assert (result.returncode, len(json_lines(result.stdout))) == (0, 2)


@pytest.mark.parametrize(("second", "code"), [("ok", 0), ("not ok", 1), ("ok 1 # SKIP", 1)])
def test_a_later_attempt_answers_one_that_broke_before_its_report(cli, second, code):
    Path("policy.toml").write_text("flaky = true")
    script = f"[ -e seen ] || {{ touch seen; exit 3; }}; echo 1..1; echo '{second}'"
    arguments = ("--attempts", 2, "--format", "tap", "--policy", "policy.toml", "sh", "-c", script)
    result = cli("run", *arguments)
    whole = [r["status"] for r in json_lines(result.stdout) if r["subject"]["id"] == "sh"]
    assert (result.returncode, whole) == (code, ["tool-error"])


def test_a_failure_hides_no_marker_of_other_trouble(run):
    Path("mine.toml").write_text("""
        markers = { "cannot read" = "process-error" }
        report = { format = "tap", channel = "stdout" }
    """)
    records = run("echo 1..1; echo not ok; echo cannot read >&2; exit 1", profile="mine.toml")
    assert [record.outcome for record in records] == ["fail", "tool-error"]


@pytest.mark.parametrize("asked", [[], ["-json"]])
def test_go_shows_its_text_unless_json_was_asked_for(cli, asked):
    events = (
        '{"Action":"output","Package":"p","Test":"T","Output":"--- PASS: T\\n"}\n'
        '{"Action":"pass","Package":"p","Test":"T"}\nno JSON\n{"Action":"pass","Package":"p"}\n'
    )
    Path("go").write_text(f"#!/bin/sh\ncat <<'END'\n{events}END\n")
    Path("go").chmod(0o755)
    result = cli("run", "-o", "out.jsonl", "--", "./go", "test", *asked)
    assert result.stdout == (events if asked else "--- PASS: T\nno JSON\n")
