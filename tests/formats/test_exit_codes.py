import pytest

from helpers import json_lines

PYTEST = """<testsuite name="pytest"><testcase classname="t" name="a"/>
<testcase classname="t" name="known"><failure/></testcase></testsuite>"""
TAP = "1..2\nok 1 - a\nnot ok 2 - known\n"
MANY = "1..131\nok 1 - a\n" + "".join(f"not ok {n} - known\n" for n in range(2, 132))
RETRIED = """<testsuite><testcase name="known"><flakyFailure/></testcase></testsuite>"""


@pytest.mark.parametrize(
    ("report", "code", "opens"),
    [
        (PYTEST, 1, True),
        (PYTEST, 2, False),
        (PYTEST, 3, False),
        (TAP, 1, True),
        (TAP, 2, True),
        (TAP, 101, True),
        (TAP, 124, False),
        (TAP, 130, False),
        (TAP, 255, False),
        (TAP, -9, False),
        (TAP, 0xC0000005, False),
        (MANY, 130, True),
        (MANY, 137, False),
        (RETRIED, 0, True),
        (RETRIED, 1, False),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_tolerated_failure_explains_only_the_code_for_failures(cli, report, code, opens):
    records = cli("adapt", f"--exit-code={code}", "-", input=report).stdout
    assert [r["exitCode"] for r in json_lines(records) if r["exitCode"]] == [code] * (not opens)
    assert cli("gate", "--allow", "fail:*known", "-", input=records).returncode == (not opens)
