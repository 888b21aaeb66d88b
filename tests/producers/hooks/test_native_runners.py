"""`run` above Go, Cargo, RSpec, PHPUnit, bats, CTest, GoogleTest and .NET.

`nox -s runners` has the plain scenarios.
"""

import json
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from helpers import EXECMATRIX, ROOT

PASS, FAIL, SKIP, LATE = "check-passed", "check-failed", "declined", "deadline-exceeded"
BROKEN, UNREACHED, PARTLY = "setup-error", "not-reached", "incomplete"


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, "utf-8")


def real(program):
    """Shell code for the program's own path, which no shim is in."""
    return f'"$(PATH=${{PATH#"$EXECMATRIX_SHIMS":}} command -v {program})"'


def told(records):
    return sorted(
        (one.subject.id, one.reason.code, *filter(None, [one.configuration.get("attempt")]))
        for one in records
        if one.subject.id not in ("unit", "sh")
    )


GO = {
    "go.mod": "module m\n\ngo 1.21\n",
    "empty/empty.go": "package empty\n",
    "good/a_test.go": 'package good\nimport "testing"\nfunc TestOk(t *testing.T) { t.Log("x") }',
    "bad/a_test.go": """package bad
import ("fmt"; "os"; "testing")
func TestQuiet(t *testing.T) { t.Log("unseen", os.Getenv("EXECMATRIX_EVENTS")) }
func TestTree(t *testing.T) {
	fmt.Println("printed")
	t.Log("two\\nlines")
	t.Run("skips", func(t *testing.T) { t.Skip("later") })
	t.Run("fails", func(t *testing.T) { t.Error("no") })
}
func TestMain(m *testing.M) { m.Run(); os.Exit(3) }""",
    "broken/a_test.go": "package broken\nvar _ = absent",
    "_aside/a_test.go": "package aside\nvar _ = absent",
}
GO_BAD = [
    ("m/bad", "process-error"),
    ("m/bad::TestQuiet", PASS),
    ("m/bad::TestTree", FAIL),
    ("m/bad::TestTree/fails", FAIL),
    ("m/bad::TestTree/skips", SKIP),
]
CARGO = {
    "Cargo.toml": '[package]\nname = "m"\nversion = "0.1.0"\nedition = "2021"\n[workspace]\n',
    "src/lib.rs": "",
    "tests/a.rs": "#[test] fn fails() { panic!() }\n#[test] #[ignore] fn skips() {}",
    "tests/b.rs": "#[test] fn passes() {}",
    ".config/nextest.toml": '[profile.ci.junit]\npath = "own.xml"\n',
}
SPEC = """RSpec.describe "a" do
  it("passes") { expect(ENV["EXECMATRIX_EVENTS"]).to be_nil }
  it { expect(1).to eq(1) }
  it("starts a runner") { `rspec inner.rb` }
  describe("b") { before { raise "broken" }; it("unprepared") {} }
  describe("c") { it("late") {} }
end"""
PHP = """<?php class ATest extends PHPUnit\\Framework\\TestCase {
  function testPasses() { $this->assertTrue(PREPENDED); }
  function testFails() { $this->assertTrue(false); }
  function testLate() { $this->assertTrue(true); }
}"""
BATS = """BATS_TEST_RETRIES=1
@test "passes" { echo "# said" >&3; [ -z "$EXECMATRIX_EVENTS" ]; }
@test "skips" { skip "later"; }
@test "flaky" { if mkdir "$BATS_FILE_TMPDIR/flag"; then false; fi; }
"""
BATS_TOLD = [
    ("a.bats::passes", PASS),
    ("a.bats::skips", SKIP),
    ("a.bats::flaky", "ambiguous-value", 1),
    ("a.bats::flaky", PASS, 2),
    ("b.bats::fails", FAIL),
]
GTEST = """[==========] Running 3 tests from 1 test suite.
[ RUN      ] A.passes
no line break[       OK ] A.passes (0 ms)
[ DISABLED ] A.DISABLED_off
[ RUN      ] A.fails/0
a.cc:3: Failure
[  FAILED  ] A.fails/0, where GetParam() = 1 (2 ms)
[==========] 2 tests from 1 test suite ran. (2 ms total)
[  FAILED  ] 1 test, listed below:
[  FAILED  ] A.fails/0, where GetParam() = 1
"""
CMAKE = {
    "gtest.txt": GTEST,
    "CMakeLists.txt": """cmake_minimum_required(VERSION 3.21)
project(m NONE)
enable_testing()
add_test(NAME passes COMMAND true)
add_test(NAME gtest COMMAND sh -c "cat gtest.txt; exit 1")
add_test(NAME late COMMAND true)
""",
}
CTEST = [("passes", PASS), ("gtest", FAIL), ("late", PASS)]
ONE_RELEASE = ("rspec", "phpunit")
CASES = {
    "go": (
        GO,
        f"""go test -list . ./good; go test -count=1 -vet=off -exec 'env A=1' ./...
        {real("go")} -C bad test -v -vet=off; {real("go")} test ./_aside""",
        [*GO_BAD, *GO_BAD, ("m/good::TestOk", PASS), ("m/broken", BROKEN), ("m/_aside", BROKEN)],
    ),
    "cargo": (
        CARGO,
        "cargo test -q --no-run; cargo test --tests; cargo test --tests --no-fail-fast passes",
        [("a::fails", FAIL), ("a::skips", SKIP), ("cargo-test run", PARTLY), ("b::passes", PASS)],
    ),
    "nextest": (
        CARGO,
        """cargo test -q --no-run; cargo nextest run -P ci -j1 --no-fail-fast
        grep -c "<testcase" target/nextest/ci/own.xml; cargo nextest run passes""",
        [("m::a::fails", FAIL), ("m::a::skips", SKIP), *[("m::b::passes", PASS)] * 2],
    ),
    "rspec": (
        {"spec/a_spec.rb": SPEC, "inner.rb": 'RSpec.describe("inner") { it("x") {} }'},
        f"rspec --version; SPEC_OPTS=--fail-fast {real('rspec')} -f p -f d -o own.txt; cat own.txt",
        [
            *((f"a {name}", PASS) for name in ("passes", "is expected to eq 1", "starts a runner")),
            ("a b unprepared", BROKEN),
            ("a c late", UNREACHED),
        ],
    ),
    "phpunit": (
        {
            "ATest.php": PHP,
            "own.php": "<?php const PREPENDED = true;",
            "ini/own.ini": "auto_prepend_file = own.php",
            "phpunit.xml": """<phpunit stopOnFailure="true">
              <logging><junit outputFile="own.xml"/></logging></phpunit>""",
        },
        """export PHP_INI_SCAN_DIR=:ini; rm -f own.xml; phpunit --version; phpunit ATest.php
        grep -c "<testcase" own.xml""",
        [("ATest::testPasses", PASS), ("ATest::testFails", FAIL), ("phpunit run", PARTLY)],
    ),
    "bats": (
        {"a.bats": BATS, "b.bats": '@test "fails" { false; }'},
        f"""bats -c .; bats --report-formatter tap .; bash -xc :
        {real("bats")} -F junit b.bats | grep -c '<testcase'""",
        [*BATS_TOLD, ("b.bats::fails", FAIL)],
    ),
    "ctest": (
        CMAKE,
        """cmake . >/dev/null; ctest -N; ctest --output-on-failure --stop-on-failure
        make test ARGS=--output-on-failure; ctest -Q -R passes""",
        [*CTEST[:2], ("ctest run", PARTLY), *CTEST, ("passes", PASS)],
    ),
}


def with_and_without(age, script):
    """Checks that the output is the same, but for times and ids. It ends with the exit code."""
    env = ROOT / ".nox/tools" / age / "env"
    if not env.exists():
        pytest.skip("the runners are not installed")
    script = f"exec 2>&1; {script}\necho exit $? | tr 0-9 g-p"
    plain, hooked = (
        subprocess.run(
            ["sh", "-c", '. "$0"; exec "$@"', env, *before, "sh", "-c", script],
            stdout=subprocess.PIPE,
            stdin=subprocess.DEVNULL,
            text=True,
        ).stdout
        for before in ([], [*EXECMATRIX, "run", "--subject", "unit", "-o", "out.jsonl", "--"])
    )
    hooked = hooked[: hooked.index("\n", hooked.rindex("\nexit ") + 1) + 1]
    # Old Go tells of a package without tests whenever it likes.
    assert hooked.count("[no test files]") == plain.count("[no test files]")
    varying = r"\?.*no test files\]\n|[0-9a-f-]{36}|\(\d+\)|(?:< )? *[\d.:]*\d\.\d+| \d+ m?s\b"
    assert re.sub(varying, "", hooked) == re.sub(varying, "", plain)


@pytest.mark.integration
@pytest.mark.parametrize(
    ("name", "age"),
    [(n, age) for n in CASES for age in ("old", "new") if age == "new" or n not in ONE_RELEASE],
)
def test_each_test_is_recorded_and_the_output_stays_the_same(name, age, saved):
    files, script, expected = CASES[name]
    write(files)
    with_and_without(age, script)
    assert told(saved()) == sorted(expected)


@pytest.mark.integration
@pytest.mark.parametrize(("age", "own"), [("old", "-l 'trx;LogFileName=own.trx'"), ("new", "")])
def test_dotnet_keeps_its_output_and_the_users_report(age, own, saved):
    env = ROOT / ".nox/tools" / age / "env"
    if not env.exists():
        pytest.skip("the runners are not installed")
    kit = [sys.executable, "-m", "execmatrix.harness.kits", "dotnet", "pass", "p"]
    subprocess.run(["sh", "-c", '. "$0"; exec "$@"', env, *kit], check=True, capture_output=True)
    with_and_without(age, f"cd p; rm -rf TestResults; dotnet test Tests.dll {own}; ls TestResults")
    assert [code for _, code in told(saved())] == [PASS] * 3


def test_googletest_is_read_from_the_output(run):
    write({"gtest.txt": GTEST})
    assert told(run("cat gtest.txt; head -n 2 gtest.txt")) == [
        ("A::DISABLED_off", "disabled"),
        ("A::fails/0", FAIL),
        ("A::passes", PASS),
        ("A::passes", PARTLY),
        ("googletest run", PARTLY),
    ]


@pytest.fixture
def stand_in(monkeypatch, tmp_path):
    def install(name, script):
        write({f"bin/{name}": f"#!/bin/sh\n{script}\n"})
        Path("bin", name).chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")

    return install


def test_cargos_two_streams_are_put_in_order(run, stand_in):
    end = "test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured"
    target = f"""echo "  Running tests/$t.rs (deps/$t-0123456789abcdef)" >&2
    printf 'running 1 test\\ntest %s ... ok\\n{end}\\n' $t"""
    stand_in("cargo", f"for t in $(seq 100 199); do {target}; done")
    assert told(run("cargo test")) == [(f"{t}::{t}", PASS) for t in range(100, 200)]


@pytest.mark.integration
@pytest.mark.parametrize("age", ["old", "new"])
def test_an_alias_of_cargo_is_seen(age, saved):
    write(
        {
            "Cargo.toml": '[package]\nname = "m"\nversion = "0.1.0"\n',
            "src/lib.rs": "#[test] fn a() { panic!() }",
            ".cargo/config.toml": '[alias]\nci = "test --lib --no-fail-fast"\n',
        }
    )
    with_and_without(age, "cargo ci >log 2>&1 || echo failed")
    assert told(saved()) == [("m::a", FAIL)]


@pytest.mark.integration
@pytest.mark.parametrize("age", ["old", "new"])
def test_a_title_of_bats_may_hold_a_directive(age, saved):
    write({"a.bats": '@test "reads # skip it" { true; }\n@test "skips" { skip "no"; }\n'})
    with_and_without(age, "bats a.bats")
    assert told(saved()) == [("a.bats::reads # skip it", PASS), ("a.bats::skips", SKIP)]


def test_a_stop_of_go_is_told_and_its_own_exec_is_kept(run, stand_in):
    program = """: test.gocoverdir; echo "$A $*" >calls
    printf '\\026=== RUN   T\\n\\026--- FAIL: T (0.00s)\\npanic: x\\n' >&2; exit 2"""
    stand_in("m.test", program)
    write({"root/src/.keep": ""})
    go = """[ "$1" = env ] && printf '%s\\n' root go1.30 "'-exec=env A=1'" && exit
    eval "${4#-exec=} bin/m.test -test.paniconexit0" || exit 1"""
    stand_in("go", go)
    assert told(run("go test -C . -failfast; true")) == [
        ("go-test run", PARTLY),
        ("m::T", "crashed"),
    ]
    assert Path("calls").read_text() == "1 -test.v=test2json -test.paniconexit0\n"


def test_a_go_in_a_container_is_left_alone(run, stand_in):
    stand_in("go", '[ "$1" = env ] && echo /absent || echo "$*" >calls')
    assert run("go test ./...")[0].assumptions == ("exit-zero-means-pass",)
    assert Path("calls").read_text() == "test ./...\n"


def test_a_signal_reaches_the_runner_and_its_ending_the_script(run, stand_in):
    stand_in("ctest", "touch started; exec sleep 60")
    wait = "until [ -e started ]; do sleep 0.05; done"
    records = run(f"ctest & {wait}; kill $!; wait $!; echo $? >code")
    assert int(Path("code").read_text()) == 128 + signal.SIGTERM
    assert ("ctest run", PARTLY) in told(records)


def test_a_process_left_behind_does_not_hold_up_the_runner(run, stand_in):
    stand_in("cargo", "sleep 600 & echo $! >pid")
    assert [one.reason.code for one in run("cargo test; kill $(cat pid)")] == ["no-checks"]


@pytest.mark.parametrize(("last", "reason"), [("ok  \tm\n", PARTLY), ("--- PASS: T\n", PASS)])
def test_go_calls_a_test_in_which_the_program_exits_a_pass(run, stand_in, last, reason):
    outputs = [{"Action": "output", "Output": text} for text in ("ok  \tm\n", last)]
    events = [{"Action": "run"}, *outputs, {"Action": "pass"}]
    write({"events": "".join(json.dumps(e | {"Package": "m", "Test": "T"}) + "\n" for e in events)})
    stand_in("go", "cat events")
    assert ("m::T", reason) in told(run(["go", "test"]))


def test_googletest_inside_another_runner_is_not_recorded(run):
    test = "def test_x(self): os.system('cat gtest.txt'); time.sleep(1)"
    source = f"import os, time, unittest\nclass A(unittest.TestCase):\n  {test}"
    write({"gtest.txt": GTEST, "test_a.py": source})
    assert told(run(f"{sys.executable} -m unittest")) == [("test_a.A::test_x", PASS)]


@pytest.mark.parametrize(
    ("command", "reason"),
    [("cargo test --no-run", PASS), ("cargo build", PASS), ("cargo test -- --list", "no-checks")],
)
def test_a_build_is_no_test_run(run, stand_in, command, reason):
    stand_in("cargo", "true")
    assert [one.reason.code for one in run(command.split())] == [reason]
