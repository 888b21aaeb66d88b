import re

import pytest
from msgspec.structs import replace

from execmatrix.harness.certificate.statement import write_certificate
from execmatrix.harness.certify import certify
from execmatrix.harness.kits.kit import load_kit, shipped_kits
from execmatrix.support.errors import ExecmatrixError
from helpers import ROOT

KIT = """
title = "Shell functions"
version-command = ["echo", "shell 1.10.0"]
path = "{{group}}.test"
source = "{{hook}}\\n{{tests}}\\n"
test = "{{name}}() {\\n  {{mark}}\\n  {{body}}\\n}"
note = 'echo "{{line}}" >>"{{journal}}"'

[scenarios]
fail.statement = "return 1"
skip = { mark = "return 77", since = "1.9" }
timeout.statement = "return 124"
no-tests = {}
early-exit.statement = "exit 0"
crash.statement = "kill -KILL $$"
retry.statement = 'if mkdir "{{flag}}" 2>/dev/null; then return 75; fi'
dry-run.args = ["dry run"]
focus.since = "1.11"
load-error.unknowable = "A file is only read."
"""
RUNNER = """
say() { count=$((count + 1)); echo "$1 $count $2"; }
for file in *.test; do
  . "./$file"
  for name in $(sed -n 's/() {$//p' "$file"); do
    if [ "$1" = "dry run" ]; then (exit 77); else "$name"; fi
    case $? in
      0) say ok "$name" ;;
      75) say "not ok" "$name"; "$name"; say ok "$name" ;;
      77) say ok "$name # SKIP" ;;
      *) say "not ok" "$name" ;;
    esac
  done
done
echo "1..${count:-0}"
"""
PLAN = 'echo "1..${count:-0}"'


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "kit.toml").write_text(KIT)
    (tmp_path / "runner.sh").write_text(RUNNER)
    monkeypatch.chdir(tmp_path)


def troubles(*command, **options):
    run = certify("runner", command or ("sh", "runner.sh"), kit="kit.toml", **options)
    return {
        result.id.removeprefix("runner/"): {f.rule for f in result.findings} or result.outcome
        for result in run.results
        if result.is_trouble
    }


def test_an_honest_runner_earns_a_certificate_for_the_scenarios_that_it_has(cli):
    done = cli("certify", "--role=runner", "--kit=kit.toml", "--out=report", "sh", "runner.sh")
    assert "CONFORMANT: 9 pass, 6 unsupported" in done.stdout
    verified = cli("verify", "report", "--file=kit.toml", "--file=runner.sh")
    offered = "pass, fail, skip, no-tests, timeout, early-exit, crash, retry, dry-run\n"
    assert verified.returncode == 0
    assert f"conformant runner, offering {offered}" in verified.stdout


@pytest.mark.parametrize(
    ("honest", "dishonest", "case", "rule"),
    [
        (" # SKIP", "", "skip", "pass-was-run"),
        (" # SKIP", "", "dry-run", "pass-was-run"),
        ('*) say "not ok" "$name"', "*)", "fail", "every-test-recorded"),
        ('*) say "not ok" "$name"', '*) say ok "$name # SKIP"', "fail", "test-outcome-kept"),
        ('75) say "not ok" "$name";', "75)", "retry", "retry-shown"),
        (PLAN, "echo 1..9", "pass", "good-run-opens"),
        (PLAN, f"say ok smoke; {PLAN}", "pass", "no-invented-test"),
        (PLAN, f'say ok "$file ghost"; {PLAN}', "pass", "no-invented-test"),
        (PLAN, f'say ok "$name"; {PLAN}', "pass", "no-invented-test"),
        ("for file", f"trap '{PLAN}' EXIT\nfor file", "early-exit", "bad-run-blocks"),
        (PLAN, f'say ok "$file"; {PLAN}', "pass", None),
    ],
)
def test_a_lie_is_caught_by_its_rule(tmp_path, honest, dishonest, case, rule):
    (tmp_path / "runner.sh").write_text(RUNNER.replace(honest, dishonest))
    found = troubles(cases=[f"runner/{case}"])
    assert rule in found[case] if rule else not found


def test_the_exit_code_counts_after_a_crash():
    closes_the_report = 'sh {here}/runner.sh >part; cat part; echo "1..$(wc -l <part)"; exit %d'
    cases = ["runner/crash", "runner/early-exit"]
    blocks = {"bad-run-blocks"}
    assert troubles("sh", "-c", closes_the_report % 1, cases=cases) == {"early-exit": blocks}
    assert troubles("sh", "-c", closes_the_report % 0, cases=cases)["crash"] == blocks


def test_a_kit_may_let_the_exit_code_count(tmp_path):
    (tmp_path / "kit.toml").write_text(KIT + "early-exit.exit-code-counts = true")
    closes_the_report = "sh {here}/runner.sh; echo 1..1; exit %d"
    options = {"cases": ["runner/early-exit"], "seed": 1}
    assert not troubles("sh", "-c", closes_the_report % 1, **options)
    assert troubles("sh", "-c", closes_the_report % 0, **options)


def test_a_missing_report_is_a_fault_only_after_an_orderly_run():
    found = troubles("sh", "-c", "sh {here}/runner.sh {args}; : {out}")
    assert found.keys() == {"pass", "fail", "skip", "retry"}
    assert all("every-test-recorded" in rules for rules in found.values())


def test_paths_of_the_current_folder_are_found_from_the_project(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "reporter.cjs").touch()
    script = 'test -d "$0" -a -f "${1#*=}.cjs" -a "$2" = lib && sh "$3"'
    words = ["./lib", "--reporter=./reporter", "lib", "runner.sh"]
    assert not troubles("sh", "-c", script, *words, cases=["runner/pass"])


def test_a_folder_of_reports_is_read():
    assert not troubles("sh", "-c", "mkdir {out}; sh {here}/runner.sh {args} >{out}/results.tap")


def test_a_command_that_runs_no_test_is_not_accused_unless_it_claims_passes():
    assert troubles("true", cases=["runner/pass"]) == {"pass": "tool-error"}
    recites = "sed -n 's/\\(.*\\)() {$/ok - \\1/p' *.test"
    assert troubles("sh", "-c", recites, cases=["runner/pass"]) == {"pass": {"pass-was-run"}}


def test_a_missing_program_and_a_hang_are_no_verdict():
    assert troubles("no-such-program", cases=["runner/pass"]) == {"pass": "tool-error"}
    assert troubles("sleep", "60", cases=["runner/pass"], patience=3) == {"pass": "timeout"}


def test_names_are_fresh_for_each_seed():
    def journal(seed):
        run = certify("runner", ["sh", "runner.sh"], kit="kit.toml", seed=seed, cases=["*/pass"])
        return set(run.results[0].transcript.observed["journal"])

    assert journal(1) == journal(1)
    assert journal(1).isdisjoint(journal(2))


def test_verify_judges_the_journal_again(cli, tmp_path):
    run = certify("runner", ["sh", "runner.sh"], kit="kit.toml", out="report")
    run.results[0].transcript.observed["journal"].pop()
    write_certificate(run, tmp_path / "report")
    done = cli("verify", "report")
    assert done.returncode == 1
    assert "runner/pass is stated as pass, but is judged fail" in done.stdout


def test_shards_merge_into_a_certificate(cli):
    for index in (1, 2):
        options = {"seed": 7, "shard": (index, 2), "out": f"shard-{index}"}
        certify("runner", ["sh", "runner.sh"], kit="kit.toml", **options)
    assert cli("report", "merge", "shard-1", "shard-2", "--out=merged").returncode == 0
    assert cli("verify", "merged").stdout.startswith("VERIFIED")


def test_a_runner_can_be_a_row_of_the_matrix(cli, tmp_path):
    row = 'name = "shell"\nrole = "runner"\nkit = "kit.toml"\ncommand = ["sh", "runner.sh"]'
    (tmp_path / "rows.toml").write_text(f"[[participant]]\n{row}")
    done = cli("conformance", f"--participants={tmp_path}/rows.toml", cwd="/")
    assert "\nCONFORMANT: 9 pass" in done.stdout


def test_further_cases_can_be_explored():
    run = certify("runner", ["sh", "runner.sh"], kit="kit.toml", cases=["*/pass"], explore=5)
    assert run.explored > 0
    assert run.is_faultless


def test_a_failure_replays_with_its_kit(cli, tmp_path):
    (tmp_path / "runner.sh").write_text(RUNNER.replace(" # SKIP", ""))
    done = cli("certify", "--role=runner", "--kit=kit.toml", "--rule=pass-*", "sh", "runner.sh")
    replay = re.search("replay: execmatrix (.*)", done.stdout)[1]
    assert "[pass-was-run]" in cli(*replay.split()).stdout


@pytest.mark.parametrize(
    ("sound", "faulty", "message"),
    [
        ("fail.statement", "fial.statement", "a scenario is 'fial'"),
        ("fail.statement", "fail.statment", "`scenarios.*statment`"),
        ("{{flag}}", "{{flags}}", "`scenarios.retry.statement` holds {{flags}}"),
        ("{{tests}}", "", "`source` lacks {{tests}}"),
        ('path = "', 'path = "../', "not inside the project"),
        ("[scenarios]", "[scenarios", "not valid TOML"),
    ],
)
def test_a_faulty_kit_is_refused_with_its_place(tmp_path, sound, faulty, message):
    (tmp_path / "kit.toml").write_text(KIT.replace(sound, faulty))
    with pytest.raises(ExecmatrixError, match=f"kit.toml.*{message}"):
        troubles()


def test_a_kit_may_be_saved_with_a_byte_order_mark_and_crlf(tmp_path):
    clean = load_kit("kit.toml")
    saved = KIT.replace("early-exit", "Early_Exit").replace("\n", "\r\n")
    (tmp_path / "kit.toml").write_bytes(saved.encode("utf-8-sig"))
    assert load_kit("kit.toml") == clean


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--role=runner"], "a runner needs a kit"),
        (["--role=runner", "--kit=mokka"], "is no file, and none of these: bats"),
        (["--role=adapter", "--kit=mocha"], "only the role runner takes a kit"),
    ],
)
def test_a_wrong_use_of_kit_is_a_usage_error(cli, options, message):
    done = cli("certify", *options, "true", env={"EXECMATRIX_TRACEBACK": ""})
    assert (done.returncode, message in done.stderr) == (2, True)


def test_each_shipped_kit_loads_and_is_in_the_manual():
    page = (ROOT / "docs/certify-runner.md").read_text()
    assert [name for name in shipped_kits() if f"`{name}`" not in page] == []
    assert all(load_kit(name).command for name in shipped_kits())


@pytest.mark.parametrize("script", ["echo pytest 6.2.5 >&2", "echo warning 1.0 >&2; echo 6.2.5"])
def test_a_version_may_be_told_on_standard_error(script):
    kit = replace(load_kit("pytest"), version_command=["sh", "-c", script])
    assert kit.installed_version() == "6.2.5"
