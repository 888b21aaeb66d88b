import json
import subprocess

import pytest

from execmatrix.formats.ae_framework.formal_tool_summary import read_text
from helpers import need_tool
from report_helpers import attempts, read, reasons, recorded

PASS = "check-passed"


def events(*rows):
    keys = ("Action", "Test", "Output")
    return "".join(
        json.dumps(dict(zip(keys, row, strict=False), Package="p")) + "\n" for row in rows
    )


@pytest.mark.parametrize(
    ("stream", "expected"),
    [
        (events(("output", "", "ok p [no tests to run]\n"), ("pass",)), ["no-checks"]),
        (
            events(("run", "T"), ("output", "T", "panic: quoted\n"), ("pass", "T"), ("pass",)),
            [PASS],
        ),
        (
            events(("run", "T"), ("output", "T", "    panic: a\n"), ("fail", "T"), ("fail",)),
            ["check-failed"],
        ),
        (
            events(
                ("run", "T"),
                ("run", "U"),
                ("output", "U", "panic: test timed out after 1s\n"),
                ("fail",),
            ),
            ["deadline-exceeded"] * 2,
        ),
        (events(("output", "", "panic: in init\n"), ("fail",)), ["crashed"]),
        (events(("output", "", "ok  \tp\t0.1s\n"), ("pass",)), ["incomplete"]),
        (events(("output", "", "PASS\n"), ("output", "", "ok  \tp\n"), ("pass",)), ["no-checks"]),
        (events(("output", "", "\tp\t\tcoverage: 0.0%\n"), ("pass",)), ["no-checks"]),
        (events(("run", "T"), ("pass", "T")), [PASS, "incomplete"]),
        (events(("run", "T"), ("wobble", "T"), ("pass",)), ["unknown-value"]),
        (events(("run", "BenchmarkA"), ("pass",)), ["inconclusive"]),
        ("FAIL\tq [build failed]\n" + events(("pass", "T"), ("pass",)), [PASS, "setup-error"]),
        (events(("pass", "T"), ("pass",)) + '{"Action":7}\n', [PASS, "unreadable-source"]),
    ],
)
def test_go_events(stream, expected):
    assert reasons(stream) == expected


def test_a_go_test_that_is_run_again_after_failing_has_attempts():
    first = events(("pass", "A"), ("fail", "B"), ("fail",))
    again = events(("pass", "A"), ("pass", "B"), ("pass",))
    assert attempts(first + again) == [("pass", None), ("fail", 1), ("pass", None), ("pass", 2)]


@pytest.mark.parametrize(
    ("tool", "output", "expected"),
    [
        (
            "z3",
            "unsupported\n; ignoring logic\nunsat\n",
            ["capability-unavailable", "inconclusive"],
        ),
        (
            "z3",
            'unknown\n(:reason-unknown "max. resource limit exceeded")\n',
            ["resource-exhausted"],
        ),
        ("z3", "sat\n(\n  (define-fun a () T\nunsat\n))\n", ["counterexample-found"]),
        ("z3", "hello\n", ["unknown-value"]),
        ("cvc5", 'unsat\n(error "Cannot get model unless after a SAT response.")\n', [PASS]),
        ("cvc5", "unsat\ncvc5 interrupted by timeout.\n", [PASS, "deadline-exceeded"]),
        ("cvc5", "unsat\n(error \"Can't get-info :reason-unknown when it wasn't!\")\n", [PASS]),
        ("cvc5", "unknown (TIMEOUT)\n", ["deadline-exceeded"]),
        ("cvc5", "Fatal failure within f\nExpected result unsat but got sat\n", ["check-failed"]),
        (
            "cvc5",
            "terminate called after throwing an instance of 'std::bad_alloc'\n"
            "  what():  std::bad_alloc\n",
            ["resource-exhausted"],
        ),
    ],
)
def test_solver_output(tool, output, expected):
    assert reasons(output, format=tool, expect_answer="unsat") == expected
    assert [finding.meaning.reason for finding in read_text(tool, output, "unsat")] == expected


def test_silence_is_no_check_only_after_exit_0():
    assert reasons("", format="z3", exit_code=0) == ["no-checks"]
    assert reasons("", format="z3") == ["unreadable-source"]


VERIFIED = recorded("spin-verified")[0].decode()


@pytest.mark.parametrize(
    ("output", "reason"),
    [
        (VERIFIED.replace("Full statespace", "Bit statespace"), "inconclusive"),
        (VERIFIED.replace("Full statespace", "Hash-Compact 4"), "inconclusive"),
        (VERIFIED.replace("violations\t+", "violations\t- (disabled by -A flag)"), "inconclusive"),
        (VERIFIED.replace("- (none specified)", "+ (live)"), "inconclusive"),
        (VERIFIED + "warning: never claim + accept labels requires -a flag\n", "inconclusive"),
        ("Interrupted\n" + VERIFIED, "terminated"),
        (
            "pan:1: depth limit reached\n" + VERIFIED.replace("errors: 0", "errors: 1"),
            "inconclusive",
        ),
        (VERIFIED.partition("errors")[0], "incomplete"),
    ],
    ids=range(8),
)
def test_errors_0_is_not_enough_for_spin(output, reason):
    assert reasons(output, format="spin") == [reason]


def test_what_spin_prints_after_its_search_is_no_second_search():
    output = f"pan: ltl formula a\n{VERIFIED}  the model contains 2 never claims: b, a\n"
    assert reasons(output, format="spin") == ["inconclusive"]


def test_a_simulations_failed_assertion_is_no_syntax_error():
    output = "spin: m.pml:1, Error: assertion violated\n"
    assert reasons(output, format="spin") == ["counterexample-found"]


@pytest.mark.integration
def test_spin_passes_several_formulas_only_when_all_were_checked(tmp_path):
    model = "byte n; active proctype P() { n = 1 }\nltl a { <> (n == 1) }\nltl b { [] (n < 2) }\n"
    (tmp_path / "m.pml").write_text(model)

    def output(*command):
        return subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout

    first = output(need_tool("spin"), "-a", "m.pml") + output(
        need_tool("gcc"), "-o", "pan", "pan.c"
    )
    first += output("./pan", "-a", "-N", "a")
    assert reasons(first, format="spin") == ["inconclusive"]
    both = read(first + output("./pan", "-a", "-N", "b"), format="spin")
    assert [(r.subject.id, r.outcome) for r in both] == [
        ("spin ltl a", "pass"),
        ("spin ltl b", "pass"),
    ]
