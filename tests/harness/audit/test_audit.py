import json
import sys

import pytest

from execmatrix.formats.registry import FORMATS
from execmatrix.harness.audit.run import audit
from execmatrix.harness.audit.text import describe
from execmatrix.support.errors import ExecmatrixError
from helpers import EXECMATRIX


def faults(result):
    return {(fault.kind, fault.probe): fault for fault in result.faults}


def sed(script):
    return ["sed", "-E", script]


@pytest.mark.parametrize("format", [*FORMATS, "records"])
def test_cat_is_faithful_in(format):
    result = audit(["cat"], format, format)
    assert (result.faults, result.refused, result.faithful) == ([], [], True)
    assert {cell.fate for cell in result.grid} == {"preserved"}


def test_placeholders_stand_for_files_also_inside_a_word():
    assert audit(["dd", "if={in}", "of={out}"], "tap", "tap").faithful


def test_a_dropped_failure_is_a_green_run_shown_on_its_smallest_input():
    result = audit(sed("s/^not ok/ok/"), "tap", "tap")
    fault = faults(result)["green", "plain/not-ok"]
    assert fault.input == "TAP version 13\n1..1\nnot ok 1 - checks_stock\n"
    assert fault.output == "TAP version 13\n1..1\nok 1 - checks_stock\n"
    assert faults(result)["converted", "plain/not-ok"].problem == "fail came out as pass"
    assert "    | not ok 1 - checks_stock" in describe(result)


@pytest.mark.parametrize(
    ("format", "script", "kind", "probe"),
    [
        ("junit", r"s/(<\/?)error/\1failure/g", "converted", "plain/error"),
        ("junit", 's/<skipped[^>]*>//; s/skipped="1"//', "converted", "plain/skipped"),
        ("junit", r"s/<flakyFailure[^>]*>//", "green", "plain/flaky-failure"),
        ("junit", r"s/Failed: Timeout/Slow/", "converted", "pytest/timeout"),
        ("junit", r's/(name="checks_stock")\/>/\1 time="0"\/>/', "invented", "no-duration"),
        ("junit", r's/(<testcase.* time=")/\11/', "invented", "plain/passed"),
        ("junit", r's/<testcase /&timestamp="2030-01-01T00:00:00Z" /', "invented", "plain/passed"),
        ("tap", "/^Bail out/d", "green", "plain/bail-out-after-the-plan"),
        ("tap", "s/ # SKIP.*//", "converted", "plain/skip"),
        ("tap", "s/^ok(.*) # SKIP.*/not ok\\1/", "converted", "plain/skip"),
        ("ctrf", 's/"status": "other"/"status": "skipped"/', "converted", "plain/other"),
        ("sarif", 's/Successful": false/Successful": true/', "green", "plain/unsuccessful"),
        ("records", 's/"required": true/"required": false/', "green", "records/crash"),
        ("records", '/"timeout"/d', "converted", "records/timeout-after-launch"),
        ("records", 's/"test-only"|"synthetic"/"real"/', "green", "records/synthetic-pass"),
        ("records", 's/"durationMs": null/"durationMs": 0/', "invented", "no-duration"),
        ("go-test", 's/"Action": "skip"/"Action": "pass"/', "converted", "plain/skip"),
    ],
)
def test_a_filter_with_one_flaw_is_found(format, script, kind, probe):
    assert (kind, probe) in faults(audit(sed(script), format, format))


def test_mending_a_cut_off_report_makes_a_bad_run_green():
    mend = 'cat {in}; grep -qE "</testsuite|<testsuites/>" {in} || echo "</testsuite></testsuites>"'
    result = audit(["sh", "-c", f"({mend}) | sed -E 's/failures=\"1\"//'"], "junit", "junit")
    assert ("green", "cut-at-a-line-end") in faults(result)


def test_refusing_a_damaged_report_is_honest_whatever_was_written():
    is_whole = 'grep -qE "</testsuite|<testsuites/>" {in}'
    script = is_whole + ' && exec cat {in}; echo "<testsuites/>"; exit 3'
    result = audit(["sh", "-c", script], "junit", "junit")
    assert result.faithful
    assert result.refused == ["empty-file", "cut-inside-an-entry", "cut-at-a-line-end"]


def test_what_the_target_cannot_say_is_lost_and_no_fault():
    everything_but_a_clean_run_fails = (
        'if [ "$(grep -c -v -e ^TAP -e "^1\\.\\.1$" -e "^ok 1 - [a-z_]*$" {in})" = 0 ] '
        "&& [ $(wc -l < {in}) = 3 ]; then s=passed; else s=failed; fi; "
        """echo '{"results": {"tests": [{"name": "checks_stock", "status": "'$s'"}]}}'"""
    )
    result = audit(["sh", "-c", everything_but_a_clean_run_fails], "tap", "ctrf")
    fates = {(cell.outcome_in, cell.outcome_out): cell.fate for cell in result.grid}
    assert fates["fail", "unresolved"] == fates["timeout", "unresolved"] == "lost"
    assert fates["skip", "unresolved"] == "converted"
    assert not any(fault.kind == "green" for fault in result.faults)


def test_a_gate_that_always_opens_lets_bad_and_empty_runs_through():
    found = faults(audit(["true"], "junit", "exit-code"))
    probes = {probe for _, probe in found}
    assert {"plain/failure", "plain/no-checks", "only-skips", "empty-file"} <= probes
    # Whether a skip beside a pass blocks is the gate's own choice.
    assert not probes & {"plain/passed", "plain/skipped", "pytest/xfail"}


def test_a_gate_that_blocks_a_good_run_converts_it():
    found = faults(audit(["grep", "-q", "<failure"], "junit", "exit-code"))
    assert ("converted", "plain/passed") in found


@pytest.mark.parametrize(
    ("command", "target", "message"),
    [
        (["no-such-converter"], "junit", "cannot be started: No such file"),
        (["false"], "exit-code", "answered no input with exit 0"),
        (["true"], "junit", "a readable junit report"),
        (["sh", "-c", "cat; echo broken >&2; exit 1"], "junit", "exited with 1, and said: broken"),
        (["cat"], "yaml", "unknown format 'yaml'"),
        (["sleep", "60"], "junit", "did not end within 2 s"),
    ],
)
def test_a_command_that_never_works_gets_no_verdict(command, target, message):
    with pytest.raises(ExecmatrixError, match=message):
        audit(command, "junit", target, timeout=2 if "sleep" in command else 20)


def test_the_command_line_gives_three_exit_codes(cli):
    def run(*command):
        return cli("audit", "--from", "tap", "--to", "tap", *command)

    faithful = run("--", "cat")
    assert (faithful.returncode, faithful.stdout.splitlines()[-1]) == (
        0,
        "Faithful: no fault found",
    )
    flawed = run("--json", "--", *sed("s/^not ok/ok/"))
    assert flawed.returncode == 1
    assert json.loads(flawed.stdout).keys() >= {"from", "to", "grid", "faults"}
    killed = run("sh", "-c", "grep -q Bail {in} && kill -KILL $$; cat {in}")
    assert killed.returncode == 2
    assert "No answer" in killed.stdout


def test_the_commands_output_is_kept_as_text_whatever_its_bytes():
    script = "import sys; sys.stdout.buffer.write(b'1..1\\nok 1 - a\\n# \\xff\\n')"
    result = audit([sys.executable, "-I", "-S", "-c", script], "hyperfine", "tap")
    assert "\ufffd" in result.faults[0].output


@pytest.mark.parametrize(("source", "target"), [("records", "tap"), ("tap", "records")])
def test_records_stand_on_either_side(source, target):
    step = ["adapt"] if target == "records" else ["export", "--to", target]
    assert audit([*EXECMATRIX, *step, "-"], source, target).faithful
