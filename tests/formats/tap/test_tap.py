import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from execmatrix.consumers.gate.evaluate import gate
from helpers import need_tool
from report_helpers import named, read, reasons, valid

PASS = "check-passed"


@pytest.mark.parametrize(
    ("stream", "expected"),
    [
        ("ok\nok\n1..2\n", [PASS, PASS]),
        ("ok 2\nok 1\n1..2\n", [PASS, PASS]),
        ("ok 1\nok 1\n1..2\n", [PASS, PASS, "contradictory"]),
        ("ok 1\nok 1\n1..2\n# tests 2\n# cancelled 0\n", [PASS, PASS]),
        ("ok 1\nok 1\n1..2\n# tests 2\n# pass 2\n", [PASS, PASS, "contradictory"]),
        ("not ok 1\nok 1\n# tests 1\n# fail 1\n1..2\n", ["check-failed", PASS]),
        ("1..1\nok 1 a # SKIP {\n    1..1\n    ok 1 # SKIP\n}\n", ["declined"]),
        ("ok 1\n1..2\nok 2\n", [PASS, PASS, "contradictory"]),
        ("1..1\nok 1\n1..1\n", [PASS, "contradictory"]),
        ("ok 1\n", [PASS, "incomplete"]),
        ("1..1\nok 1 - a", ["incomplete"]),
        ("ok 1 - a\n1..1", [PASS]),
        ("1..1\nok 1 - a # in 2 ms", [PASS]),
        ("1..1\nok 1 - a # time=2ms", ["incomplete"]),
        ("1..2\nok 1\nok 2 - a {\n", [PASS, PASS]),
        ("1..2\nok 1\nok 2 - a {\n  ", [PASS, PASS, "incomplete"]),
        ("1..1\nok 1 # EXPECTED FAILURE bug 7\n", ["expected-failure"]),
        ("1..1\nok 1 # SKIP # EXPECTED FAILURE\n", ["declined"]),
        ("1..1\nnot ok 1 - a # EXPECTED FAILURE\n", ["check-failed"]),
        ("1..1\nnot ok 1 - a # XFAIL\n", ["check-failed"]),
        ("1..1\nnot ok 1 - a # TIMEOUT\n", ["check-failed"]),
        ("1..1\n# TAP version 13\n# not ok 1 printed\nok 1\n", [PASS]),
        ("1..0\nok 1 - a.js\n1..1\n", [PASS, "contradictory"]),
        ("1..2\nok 1 - Range#skip\nok 2 - a#SKIP\n", [PASS, "declined"]),
        ("1..1\nnot ok 1 - opens page.html#todo\n", ["check-failed"]),
        ("1..1\nnot ok 1 - Range#sum # TODO\n", ["expected-failure"]),
        ("1..2\nok 1\n  ---\n  a: b\nnot ok 2\n", [PASS, "check-failed"]),
        ("1..2\nnot ok 1\n  ---\n  a: b\nok 7\nok 2\n", ["check-failed", PASS]),
        ("1..0 # SKIP no database\n", ["no-checks"]),
        ("1..1\nnot ok 1 # SKIP\n", ["contradictory"]),
        ("1..1\nok 1 issue #12 # skip\n", ["declined"]),
        ("1..1\nnot ok 1 - a # b # TODO\n", ["check-failed"]),
        ("1..1\nnot ok 1 - a \\# TODO\n", ["check-failed"]),
        ("1..1\nnot ok 1 - a \\\\# TODO\n", ["expected-failure"]),
        ("1..1\nnot ok 1 - timeout\n# Timeout of the client\n", ["check-failed"]),
        ("1..1\nnot ok 1 a\n  quotes\n    not ok 2\n  Bail out!\n", ["check-failed"]),
        ("1..1\nnot ok 1 a # in 1031 ms # timeout after 1 s\n", ["deadline-exceeded"]),
        ("1..1\nnot ok 1 a # timeout after 1s is reported\n", ["check-failed"]),
        ("1..1\rnot\xa0ok\t1\r", ["check-failed"]),
        ("1..1\nnot ok 1 setup_file failed\n", ["setup-error"]),
        ("1..1\nok 1\n  ---\n  a: b\n", [PASS, "incomplete"]),
        ("1..1\nok 1\n# tests 2\n# fail 1\n", [PASS, "contradictory"]),
        (
            "1..1\nok 1\n# Looks like your test exited with 255 just after 1.\n",
            [PASS, "process-error"],
        ),
        ("1..1\n    1..2\n    ok 1\nok 1 - a\n", [PASS, "incomplete"]),
        ("1..1\n    1..0\nok 1 - a\n", ["no-checks"]),
        ("1..1\n    1..0 # SKIP\nok 1 # skip\n", ["declined"]),
        ("1..1\n    not ok 1\n    1..1\nnot ok 1 # TODO\n", ["expected-failure"] * 2),
        ("1..1\n    ok 1\n    Bail out!\nBail out!\n", ["process-error", PASS]),
        ("TAP version 14\n1..1\nok 1\nTAP version 14\n1..1\nnot ok 1\n", [PASS, "check-failed"]),
        ("1..999999999999999999999\nok 1\n", ["unreadable-source"]),
    ],
)
def test_streams(stream, expected):
    assert reasons(stream) == expected


def test_a_last_line_without_an_end_is_whole_if_the_tool_exited_0():
    assert reasons("1..1\nok 1 - a", exit_code=0) == [PASS]
    assert "end it with a line break" in read("1..1\nok 1 - a")[0].reason.message


def test_subtests_take_their_parents_names_at_any_depth():
    stream = "        ok 1 - c\n        1..1\n    ok 1 - b\n    1..1\nok 1 - a\n1..1\n"
    assert named(stream) == [("a::b::c", PASS)]


KSELFTEST = """TAP version 13
1..5
# timeout set to 45
# selftests: mm: all.sh
# TAP version 13
# 1..1
# ok 1 first
# TAP version 13
# 1..3
# # a remark
# not ok 1 second
# ok 2 third # XFAIL known
# ok 3 # SKIP no huge pages
ok 1 selftests: mm: all.sh
# selftests: mm: short
# 1..2
# ok 1 only
ok 2 selftests: mm: short
# selftests: mm: bails
# Bail out! no device
ok 3 selftests: mm: bails
# selftests: mm: slow
#
not ok 4 selftests: mm: slow # TIMEOUT 45 seconds
# selftests: mm: plain
# ok so far
not ok 5 selftests: mm: plain # exit=1
"""


def test_kselftest_nests_its_programs_results_in_comments():
    assert [(name.removeprefix("selftests: mm: "), code) for name, code in named(KSELFTEST)] == [
        ("all.sh::first", PASS),
        ("all.sh::second", "check-failed"),
        ("all.sh::third", "expected-failure"),
        ("all.sh::test 4", "declined"),
        ("short::only", PASS),
        ("short", "incomplete"),
        ("bails", "process-error"),
        ("slow", "deadline-exceeded"),
        ("plain", "check-failed"),
    ]


@pytest.mark.parametrize("stamp", ["", "[    1.250000] ", "<6>[   12.000001][    T1] "])
def test_ktap_from_a_file_or_the_console(stamp):
    lines = ["booting", "KTAP version 1", "1..2", "  KTAP version 1", "  # Subtest: a",
             "  ok 1 x", "  not ok 2 y # SKIP", "ok 1 a", "not ok 2 b # ERROR",
             "KTAP version 1", "1..1", "ok 1 c"]  # fmt: skip
    assert named("".join(f"{stamp}{line}\n" for line in lines), format="tap") == [
        ("a::x", PASS),
        ("a::y", "declined"),
        ("b", "process-error"),
        ("c", PASS),
    ]


def node_stream(*names):
    """As Node 26 writes it when no test of the files among these names matches the filter."""
    points = (
        ("1..0\n" if name.endswith("js") else "")
        + f"# Subtest: {name}\nok {number} - {name}\n  ---\n  duration_ms: 1.5\n  ...\n"
        for number, name in enumerate(names, 1)
    )
    return f"TAP version 13\n{''.join(points)}1..{len(names)}\n# tests {len(names)}\n"


def test_a_node_file_in_which_no_test_ran_is_no_pass():
    assert named(node_stream("a.mjs", "adds", "y.js", "z.cjs")) == [("adds", PASS)]
    assert reasons(node_stream("a.mjs")) == ["no-checks"]


@pytest.mark.parametrize(
    ("before", "block"),
    [
        ("1..1\nok 1 - a.test.js # time=2.38ms", " {\n    1..1\n    ok 1 - b\n}"),
        ("1..1\nok 1 - a", " {\n    # Subtest: b\n    ok 1 - b\n    1..1\n}"),
        ("1..2\nok 1 - a {\n    1..1\n    ok 1\n}\nok 2 - c", " {\n    1..1\n    ok 1\n}"),
        ("1..1\nok 1 - a\n  ---\n  seed: 7\n  ...\n{", "\n    ok 1 - b\n    1..1\n}"),
        ("1..1\nok 1 - a\n ", " ---\n  seed: |\n    7\n  ..."),
        ("1..2\nok 1\n", "# Subtest: a\n    ok 1 - b\n    1..1\nok 2 - a\n"),
    ],
)
def test_a_cut_at_any_byte_of_a_block_blocks(before, block):
    assert gate(read(before + block)).satisfied
    for end in range(len(block)):
        assert not gate(read(before + block[:end])).satisfied, block[:end]


def test_a_large_group_keeps_its_order():
    inner = "".join(f"    ok {number} - t{number}\n" for number in range(1, 9001))
    records = read(f"{inner}    1..9000\nok 1 - a\nok 2 - b\n1..2\n")
    assert [r.subject.id for r in records] == [*(f"a::t{n}" for n in range(1, 9001)), "b"]


def test_limits():
    deep = "".join(f"{'    ' * depth}ok 1\n" for depth in range(300))
    assert "nested deeper" in read(deep)[-1].reason.message
    assert "line 2: has a line longer" in read("1..1\n" + "x" * 34_000_000)[-1].reason.message


LINES = [
    "ok",
    "ok 1 - a {",
    "not ok 2 # TODO",
    "1..1",
    "1..0",
    "}",
    "---",
    "...",
    "# Subtest: s",
    "Bail out!",
    "TAP version 14",
    "execmatrix: '{}'",
    "duration_ms: -1",
    "ok # time=1.2.3ms",
]


@given(st.lists(st.tuples(st.sampled_from([0, 0, 2, 4, 8]), st.sampled_from(LINES))))
def test_no_disorder_hides_a_failure_or_gives_an_invalid_record(lines):
    stream = "".join(f"{' ' * indent}{line}\n" for indent, line in lines)
    assert not gate(valid(read(f"{stream}not ok 9 - z\n", format="tap"))).satisfied


NODE_TESTS = """
const { test, describe, it, before } = require('node:test');
describe('group', () => { it('passes', () => {}); it.skip('skipped', () => {}); });
describe('broken', () => { before(() => { throw new Error('no'); }); it('waits', () => {}); });
test('slow', { timeout: 20 }, () => new Promise((done) => setTimeout(done, 300)));
test('says', () => { throw new Error("failureType: 'testTimeoutFailure'\\n...\\nok 9"); });
"""


@pytest.mark.integration
@pytest.mark.parametrize("reporter", ["tap", "junit"])
def test_nodes_two_reporters_agree(tmp_path, reporter):
    (tmp_path / "a.test.js").write_text(NODE_TESTS)
    command = [need_tool("node"), "--test", f"--test-reporter={reporter}"]
    found = dict(named(subprocess.run(command, cwd=tmp_path, capture_output=True).stdout))
    # Only the TAP reporter writes the hook's own failure.
    assert found.pop("broken", "setup-error") == "setup-error"
    assert found == {
        "group::passes": PASS,
        "group::skipped": "declined",
        "broken::waits": "cancelled",
        "slow": "deadline-exceeded",
        "says": "check-failed",
    }
