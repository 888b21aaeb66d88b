import json

from helpers import json_lines, make_record, save_records


def test_the_gate_annotates_within_the_limit_and_keeps_text_as_text(cli, tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/a,b.py").touch()
    facts = {"message": "9%\n::error::x", "configuration": {"file": "a,b.py", "line": 7}}
    save_records(
        tmp_path / "sub/r", *(make_record("check-failed", f"t::{n}", **facts) for n in range(12))
    )
    env = {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": str(tmp_path)}
    done = cli("gate", "--json", "r", env=env, cwd=tmp_path / "sub")
    lines = done.stderr.splitlines()
    assert json.loads(done.stdout)["verdict"] == "blocked"
    assert lines[0] == (
        "::error file=sub/a%2Cb.py,line=7,title=fail / check-failed%3A t%3A%3A0"
        "::fail / check-failed: t::0%0A9%25%0A::error::x"
    )
    assert lines[9:] == ["::error title=Gate blocked::3 more: see the summary."]
    assert cli("gate", "sub/r").stderr == ""


def test_run_annotates_beside_its_records(cli):
    done = cli("run", "--fail-exit", "1", "--", "false", env={"GITHUB_ACTIONS": "true"})
    assert [record["status"] for record in json_lines(done.stdout)] == ["fail"]
    assert "\n::error title=fail / " in done.stderr
