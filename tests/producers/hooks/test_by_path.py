"""Runners that a script starts by their paths, past every shim."""

import subprocess
from pathlib import Path

import pytest

from helpers import EXECMATRIX, ROOT

PASS, FAIL, SKIP, LATE = "check-passed", "check-failed", "declined", "deadline-exceeded"
BROKEN, PARTLY = "setup-error", "incomplete"
TOOLS = ROOT / ".nox/tools"


def told(records):
    return sorted((one.subject.id, one.reason.code) for one in records[:-1])


def printing(lines):
    """A script that prints these. One that begins with `!` goes to standard error."""
    return "\n".join(
        f"echo '{line[1:]}' >&2" if line[0] == "!" else f"echo '{line}'" for line in lines
    )


RUNNING = "!     Running tests/a.rs (target/debug/deps/a-0123456789abcdef)"
PASSING = [
    "running 1 test",
    "test t ... ok",
    "test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured",
]
NOT_COMPILED = '!error: could not compile `m` (test "a") due to 1 previous error'
SUMMARY = "!     Summary [   0.010s] 3 tests run: "
DOTNET = (
    "Failed!  - Failed:     1, Passed:     0, Skipped:     2, Total:     3, Duration: 1 s - A.dll"
)
UNNAMED = "unnamed tests"
OUTPUTS = {
    "cargo": ([RUNNING, *PASSING], [("a::t", PASS)]),
    "cargo, name heard late": ([*PASSING, RUNNING], [("a::t", PASS)]),
    "cargo, exit in a test": ([RUNNING, PASSING[0]], [("a", PARTLY)]),
    "cargo, not built": (["!   Compiling m", NOT_COMPILED], [("sh", BROKEN)]),
    "cargo, output redirected": (
        [RUNNING, "!error: test failed, to rerun pass `--test a`"],
        [("cargo-test run", FAIL), ("cargo-test run", PARTLY)],
    ),
    "a script of its own": (["running 3 tests", "all good"], []),
    "cargo after clippy": (["!    Checking m", *PASSING], [("t", PASS)]),
    "clippy": (["!    Checking m", NOT_COMPILED], []),
    "cargo bench": (["!    Finished `bench` profile", RUNNING, *PASSING], []),
    "nextest": (
        [*PASSING, f"{SUMMARY}1 passed, 1 failed, 1 timed out, 9 skipped"],
        [(UNNAMED, FAIL), (UNNAMED, PASS), (UNNAMED, LATE)],
    ),
    "nextest, stopped": (
        ["! Summary [ 1s] 1/3 tests run: 0 passed, 1 failed, 0 skipped"],
        [(UNNAMED, FAIL), (UNNAMED, PARTLY)],
    ),
    "dotnet": ([DOTNET], [("A.dll", FAIL), ("A.dll", SKIP)]),
    "dotnet, aborted": (["!Test Run Aborted."], [(UNNAMED, "process-error")]),
    "go": (
        ["ok  \tm/a\t0.1s", "ok  \tm/b\t0.1s [no tests to run]", "FAIL\tm/c\t0.1s"],
        [("m/a", PASS), ("m/c", FAIL)],
    ),
}


@pytest.mark.parametrize("name", OUTPUTS)
def test_the_output_is_read(run, name):
    lines, expected = OUTPUTS[name]
    # The pause keeps the order between the two streams.
    assert told(run(printing(lines).replace(">&2", ">&2; sleep 0.05"))) == sorted(expected)


@pytest.mark.parametrize(
    "line",
    [
        "?   \tm\t[no test files]",
        "!No tests were found!!!",
        "No test matches the given testcase filter `x` in A.dll",
        "! Summary [ 1s] 0 tests run: 0 passed, 3 skipped",
    ],
)
def test_an_empty_run_is_no_pass(run, line):
    assert [record.reason.code for record in run(printing([line]))] == ["no-checks"]


def test_what_an_inner_run_shows_is_its_own_business(run):
    Path("inner").write_text(printing([DOTNET]))
    assert told(run(f"{' '.join(EXECMATRIX)} run -o inner.jsonl -- sh inner; true")) == []


def test_one_runner_is_seen_both_ways_and_nothing_twice(run, monkeypatch, tmp_path):
    Path("cargo").write_text(f"#!/bin/sh\n{printing([RUNNING, *PASSING])}")
    Path("cargo").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    Path("other").write_text(printing([RUNNING[1:].replace("/a", "/b"), *PASSING]))
    assert told(run("cargo test 2>&1 | tee log; cut -c-40 log; sh other")) == [
        ("a::t", PASS),
        ("b::t", PASS),
    ]


def test_the_checks_own_program_needs_no_shim(run):
    Path("cargo").write_text("#!/bin/sh\nexit 101")
    Path("cargo").chmod(0o755)
    assert BROKEN in [record.reason.code for record in run(["./cargo", "test"])]
    assert run(["./absent/cargo", "test"])[0].reason.code == "executable-missing"


def test_the_users_variables_keep_their_effect(run, monkeypatch):
    theirs = {"BASH_ENV": "own", "GTEST_OUTPUT": "json", "GOFLAGS": "-exec=own"}
    for name, value in theirs.items():
        monkeypatch.setenv(name, value)
    run('echo "$BASH_ENV $GTEST_OUTPUT $GOFLAGS" >seen')
    assert Path("seen").read_text().split() == [*theirs.values()]


def test_gos_settings_are_read_and_their_changes_kept(run, monkeypatch):
    Path("env").write_text("GOFLAGS=-p=1\n")
    monkeypatch.setenv("GOENV", "env")
    monkeypatch.delenv("GOFLAGS", raising=False)
    Path("go").write_text('#!/bin/sh\ncat "$GOENV"')
    Path("go").chmod(0o755)
    monkeypatch.setenv("PATH", str(Path.cwd()), prepend=":")
    run(
        'go env GOFLAGS >told; cp "$GOENV" seen; '
        'echo "${GOFLAGS-unset}" >>seen; echo GOPRIVATE=x >>"$GOENV"'
    )
    assert Path("seen").read_text().endswith("/go-exec -p=1\nunset\n")
    assert Path("told").read_text() == "GOFLAGS=-p=1\n"
    assert Path("env").read_text() == "GOFLAGS=-p=1\nGOPRIVATE=x\n"


CMAKE = """cmake_minimum_required(VERSION 3.21)
project(m NONE)
enable_testing()
foreach(name passes off unprepared)
  add_test(NAME ${name} COMMAND echo Test Failed.)
endforeach()
add_test(NAME fails COMMAND false)
add_test(NAME setup COMMAND false)
add_test(NAME skips COMMAND sh -c "exit 7")
add_test(NAME says COMMAND echo later)
add_test(NAME hangs COMMAND sleep 9)
set_tests_properties(off PROPERTIES DISABLED 1)
set_tests_properties(setup PROPERTIES FIXTURES_SETUP f)
set_tests_properties(unprepared PROPERTIES FIXTURES_REQUIRED f)
set_tests_properties(skips PROPERTIES SKIP_RETURN_CODE 7)
set_tests_properties(says PROPERTIES SKIP_REGULAR_EXPRESSION later)
set_tests_properties(hangs PROPERTIES TIMEOUT 0.1)
"""


@pytest.fixture(params=["old", "new"])
def tools(request):
    if not (TOOLS / request.param / "env").exists():
        pytest.skip("the runners are not installed")
    return TOOLS / request.param


@pytest.mark.integration
def test_ctest_says_the_same_in_its_log_as_in_its_output(run, tools):
    Path("CMakeLists.txt").write_text(CMAKE)
    subprocess.run([tools / "bin/cmake", "-B", "out/debug"], check=True, capture_output=True)
    expected = [
        *[("fails", FAIL), ("hangs", LATE), ("off", "disabled"), ("passes", PASS), ("says", SKIP)],
        *[("setup", BROKEN), ("skips", SKIP), ("unprepared", "not-reached")],
    ]
    assert told(run("make -C out/debug test >log 2>&1; true")) == expected
    ctest = f"{tools}/bin/ctest --test-dir out/debug"
    assert told(run(f"{ctest}; true")) == expected
    assert told(run("true")) == told(run(f"{ctest} -N")) == []
    assert [one.reason.code for one in run(f"rm -r out/debug/Testing; {ctest} -Q -R x")] == [
        "no-checks"
    ]


@pytest.mark.integration
def test_googletest_is_recorded_once_wherever_its_output_goes(run):
    if not (root := TOOLS / "new").exists():
        pytest.skip("the runners are not installed")
    Path("a.cc").write_text("#include <gtest/gtest.h>\nTEST(A, ok) {} TEST(A, bad) { FAIL(); }")
    libraries = [f"-L{root}/lib", f"-Wl,-rpath,{root}/lib", "-lgtest_main", "-lgtest"]
    subprocess.run(["c++", "-std=c++17", f"-I{root}/include", "a.cc", *libraries], check=True)
    for rest in ("", ">log", "--gtest_brief=1", "--gtest_output=xml:own.xml"):
        records = run(f"./a.out --gtest_list_tests; ./a.out {rest}; true")
        assert told(records) == [("A::bad", FAIL), ("A::ok", PASS)]
    assert Path("own.xml").exists()
