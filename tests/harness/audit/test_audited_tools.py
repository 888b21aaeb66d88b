"""Runs each row of the table in docs/audit.md."""

import os
import re
import shlex

import pytest

from execmatrix.harness.audit.run import audit
from helpers import PATH, ROOT, need_tool

NODE_TOOLS = ROOT / "tests/node/node_modules/.bin"
ROWS = re.findall(
    r"^\| (\S+) [\d.]+ \| (\S+) \| (\S+) \| `(.+)` \| ((?:Yes|No| \| )+) \|$",
    (ROOT / "docs/audit.md").read_text(),
    re.MULTILINE,
)
# The examples that the page gives of bad runs that come out green.
GREEN = {
    "junit-to-ctrf": {"plain/suite-error", "plain/status-failed"},
    "junit-report-merger": {"empty-file"},
    "tap-junit": {"plain/bail-out", "plain/failure-under-ok-parent"},
    "tap-xunit": {"plain/bail-out", "plain/unmet-plan"},
    "sarif-junit": {"plain/unsuccessful", "plain/no-level"},
    "junitparser": {"plain/no-checks", "plain/suite-error", "pytest/interrupted"},
    "execmatrix": set(),
}
PLAIN = {"passed", "failure", "ok", "not-ok", "kind-pass", "error"}


def test_the_page_has_a_row_for_each_tool():
    assert {row[0] for row in ROWS} == GREEN.keys()


@pytest.mark.integration
@pytest.mark.parametrize(("tool", "source", "target", "command", "published"), ROWS)
def test_the_published_row_of(tool, source, target, command, published, monkeypatch):
    words = shlex.split(command.replace(r"\|", "|"))
    if tool not in ("execmatrix", "junitparser"):
        need_tool(str(NODE_TOOLS / words[0]))
    monkeypatch.setenv("PATH", f"{NODE_TOOLS}{os.pathsep}{PATH}")
    result = audit(words, source, target, timeout=120)
    kinds = {fault.kind for fault in result.faults}
    found = ["Yes" if kind in kinds else "No" for kind in ("green", "converted", "invented")]
    assert found == published.split(" | ")
    assert result.unanswered == []
    assert GREEN[tool] <= {fault.probe for fault in result.faults if fault.kind == "green"}
    assert not PLAIN & {fault.probe.removeprefix("plain/") for fault in result.faults}
