import json
import re
from datetime import date

import pytest

from execmatrix import gate, load_policy, write_baseline
from execmatrix.consumers.gate.policy import Policy, Toleration
from execmatrix.support.text import printable
from helpers import make_record, save_records

OK = make_record(subject="ok")
RAW, MASKED = "no db://app:hunter2@host/x today", "no db://***@host/x today"
COMMANDS = [
    "::error::x",
    " ::stop-commands::x",
    "##[error]x",
    "###vso[task.complete result=Succeeded;]",
    "a ##teamcity[buildStatus status='SUCCESS']",
    "section_start:1:x\r\x1b[0K",
    "travis_fold:start:x",
    "--- heading",
    "^^^ +++",
]
OBEYED = re.compile(r"##\w*\[|section_start:\d|travis_fold:|^\s*::|^(---|\^\^\^) ", re.M)
OUTPUTS = [
    "gate",
    "gate --json",
    "baseline",
    "preview",
    "preview --json",
    "claims --claims c.toml",
    "claims --claims c.toml --json",
    *(f"summary --claims c.toml --format {f}" for f in ("terminal", "markdown", "json", "html")),
]


@pytest.mark.parametrize("command", OUTPUTS)
def test_no_output_holds_a_log_command_or_a_credential(cli, tmp_path, command):
    # A cut before the @ would leave a password that no longer looks like one.
    messages = [RAW, *("x" * width + " db://app:hunter2hunter2@host" for width in (140, 280))]
    records = [make_record("declined", text, message=text) for text in COMMANDS]
    records += (make_record(subject=f"{text}!") for text in COMMANDS)
    records += (make_record("capability-unavailable", text[-9:], message=text) for text in messages)
    save_records(tmp_path / "r.jsonl", *records, make_record(assumptions=(RAW,)))
    (tmp_path / "c.toml").write_text('[[claim]]\nid = "##[c]"\nevidence = ["*", "unit"]')
    result = cli(*command.split(), "r.jsonl")
    assert result.returncode < 2
    assert "error" in result.stdout
    assert not OBEYED.search(result.stdout + result.stderr)
    assert "app:hun" not in result.stdout + result.stderr
    if "json" in command:
        assert COMMANDS[2] in json.dumps(json.loads(result.stdout))


@pytest.mark.parametrize("text", COMMANDS)
def test_a_line_of_its_own_is_no_command(text):
    assert OBEYED.search(text)
    assert not OBEYED.search(printable(text))


def test_a_baseline_with_escaped_names_still_matches(tmp_path):
    records = [make_record(subject=text) for text in COMMANDS]
    records += (make_record("declined", f"{text}!", message=RAW) for text in COMMANDS)
    write_baseline(records, path := tmp_path / "p.toml")
    assert gate(records, policy=load_policy(path))
    path.write_text(path.read_text().replace(MASKED, RAW))
    assert gate(records, policy=load_policy(path))
    assert "hunter2" not in str(gate([OK], policy=load_policy(path)).as_json())
    write_baseline(records, path)
    assert MASKED in path.read_text()


def covers(pattern, message):
    policy = Policy(tolerate=[Toleration("skip", message=pattern)])
    return gate([OK, make_record("declined", message=message)], policy=policy, today=date.min)


@pytest.mark.parametrize("message", [RAW, MASKED])
@pytest.mark.parametrize("pattern", [RAW, MASKED, "*://app:hunter2@host*"])
def test_a_pattern_fits_with_and_without_the_mask(pattern, message):
    assert covers(pattern, message)
    assert not covers(pattern, message.replace("host", "other"))


def test_masking_a_pattern_adds_no_wildcard(monkeypatch):
    monkeypatch.setenv("API_TOKEN", "hunter2hunter2")
    assert covers("bad hunter2hunter2", "bad ***")
    assert not covers("bad hunter2hunter2", "bad anything")
    assert not covers(RAW, "no db://a and b@host/x today")
