"""The rows of docs/audit.md."""

import shlex

import pytest

from execmatrix.harness.audit.auditing import audit
from helpers import EXECMATRIX, ROOT, need_tool

pytestmark = pytest.mark.integration

NODE_TOOLS = ROOT / "tests/node/node_modules/.bin"
OURS = shlex.join(EXECMATRIX)


@pytest.mark.parametrize(
    ("source", "target", "command", "green"),
    [
        (
            "junit",
            "ctrf",
            "junit-to-ctrf {in} -o {out}",
            {"plain/suite-error", "plain/status-failed"},
        ),
        ("junit", "junit", "jrm {out} {in}", {"empty-file"}),
        (
            "tap",
            "junit",
            "tap-junit",
            {"plain/bail-out", "plain/failure-under-ok-parent", "empty-file"},
        ),
        ("tap", "junit", "tap-xunit", {"plain/bail-out", "plain/unmet-plan"}),
        (
            "sarif",
            "junit",
            "sarif-junit -i {in} -o {out}",
            {"plain/unsuccessful", "plain/no-level"},
        ),
    ],
)
def test_a_converter_can_turn_these_bad_runs_green(source, target, command, green):
    program, *arguments = command.split()
    result = audit([need_tool(str(NODE_TOOLS / program)), *arguments], source, target, timeout=120)
    assert green <= {fault.probe for fault in result.faults if fault.kind == "green"}


def test_junitparser_verify_opens_for_these_bad_runs():
    result = audit([need_tool("junitparser"), "verify", "{in}"], "junit", "exit-code", timeout=120)
    probes = {fault.probe for fault in result.faults}
    assert {"plain/no-checks", "plain/suite-error", "pytest/interrupted"} <= probes
    assert not probes & {"plain/passed", "plain/failure", "plain/error", "empty-file"}


@pytest.mark.parametrize(
    ("source", "target"), [("junit", "ctrf"), ("tap", "junit"), ("sarif", "tap")]
)
def test_our_own_converter_preserves_everything(source, target):
    pipeline = f"{OURS} adapt - | {OURS} export --to {target} -"
    result = audit(["sh", "-c", pipeline], source, target, timeout=120)
    assert (result.faults, result.faithful) == ([], True)
    assert {cell.fate for cell in result.grid} == {"preserved"}


def test_our_own_gate_is_faithful():
    result = audit([*EXECMATRIX, "gate", "{in}"], "junit", "exit-code", timeout=120)
    assert (result.faults, result.faithful) == ([], True)
