"""The profiles against the tools themselves."""

import shlex
from pathlib import Path

import pytest

from execmatrix.contract.records import ENCODER
from helpers import EXECMATRIX, ROOT, need_tool

NODE_MODULES = ROOT / "tests/node/node_modules"
UNSAT = "(declare-const x Int)(assert (< x x))(check-sat)"
PIGEONS = "".join(f"(declare-const p{n} (_ BitVec 5))" for n in range(33))
FILES = {
    "unsat.smt2": UNSAT,
    "two.smt2": "(set-option :incremental true)(check-sat)" + UNSAT,
    "broken.smt2": "(assert nothing)" + UNSAT,
    "hard.smt2": f"{PIGEONS}(assert (distinct {' '.join(f'p{n}' for n in range(32))}))"
    + "(declare-const x Int)(declare-const y Int)(declare-const z Int)"
    + "(assert (= (+ (* x x x) (* y y y) (* z z z)) 33))(check-sat)",
    "good.pml": "init { assert(1 == 1) }",
    "bad.pml": "init { assert(1 == 2) }",
    "broken.pml": "init { assert(",
    "clean/a.py": "x = 1\n",
    "dirty/a.py": "eval(input())\n",
    "clean/a.js": "let a\n",
    "dirty/a.js": "eval('1')\n",
    "unused.py": "import os\n",
    "ugly.py": "x:int=''",
    "broken.py": "def (",
    "warned.js": "debugger\n",
    "needless.js": "// eslint-disable-next-line no-eval\nlet a\n",
    "empty/note.txt": "",
    "rules.yml": "rules: [{id: e,pattern: eval(...), message: m, languages: [py], severity: INFO}]",
    "eslint.config.mjs": "export default [{rules: {'no-eval': 'error', 'no-debugger': 'warn'}}]",
    "a.test.js": "const t = require('node:test'); t('a', () => {}); t('b', () => { throw 1 });"
    "t.skip('c', () => {})",
    "go.mod": "module example\n",
    "a_test.go": 'package a\nimport "testing"\n'
    "func TestA(t *testing.T) {}\nfunc TestB(t *testing.T) { t.Fail() }\n",
}
PROVE, SEMGREP = {"expect_answer": "unsat"}, "semgrep scan --metrics=off --config rules.yml"
RUFF = "ruff check --isolated --select S307"
PASS, FINDING, NOTHING = "check-passed", "findings-reported", "no-checks"
NODE_REASONS = [PASS, "check-failed", "declined", "check-failed"]


def solver_rows(name):
    return [
        (f"{name} unsat.smt2", PROVE, [PASS]),
        (f"{name} unsat.smt2", {"expect_answer": "sat"}, ["check-failed"]),
        (f"{name} unsat.smt2", {}, ["ambiguous-value"]),
        (f"{name} absent.smt2", PROVE, ["process-error"]),
    ]


def scanner_rows(command):
    return [
        (f"{command} clean", {}, [PASS]),
        (f"{command} dirty", {}, [FINDING]),
        (f"{command} empty", {}, [NOTHING]),
    ]


@pytest.fixture
def project(monkeypatch):
    for name, text in FILES.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    monkeypatch.setenv("SEMGREP_ENABLE_VERSION_CHECK", "0")
    monkeypatch.setenv("SEMGREP_SEND_METRICS", "off")
    monkeypatch.setenv("GOTOOLCHAIN", "local")
    monkeypatch.setenv("GOPROXY", "off")


@pytest.mark.integration
@pytest.mark.parametrize(
    ("line", "options", "reasons"),
    [
        *solver_rows("z3"),
        *solver_rows("cvc5"),
        ("z3 broken.smt2", PROVE, ["process-error", "inconclusive"]),
        ("z3 -T:1 hard.smt2", PROVE, ["deadline-exceeded"]),
        ("cvc5 two.smt2", PROVE, ["counterexample-found", PASS]),
        ("cvc5 --tlimit=200 hard.smt2", PROVE, ["deadline-exceeded"]),
        ("spin -run good.pml", {}, [PASS]),
        ("spin -run bad.pml", {}, ["counterexample-found"]),
        ("spin -run broken.pml", {}, ["setup-error"]),
        *scanner_rows("bandit -r"),
        *scanner_rows(f"{SEMGREP} --quiet"),
        *scanner_rows(f"{RUFF} --quiet"),
        *scanner_rows(RUFF.replace("ruff", "ruff -q")),
        *scanner_rows(f"{RUFF} --statistics"),
        *scanner_rows(f"{RUFF} --output-format=github --exit-zero"),
        (f"{RUFF} --diff --select F401 clean", {}, [PASS]),
        (f"{RUFF} --diff --select F401 unused.py", {}, [FINDING]),
        (f"{RUFF} --fix-only --select F401 unused.py", {}, [PASS]),
        (f"{RUFF} --select E902 absent", {}, ["process-error"]),
        (f"{RUFF} --output-format=sarif dirty", {"profile": "sarif"}, [FINDING]),
        ("node --test a.test.js", {}, NODE_REASONS),
        ("node --test --test-reporter=dot a.test.js", {}, NODE_REASONS),
        *scanner_rows("ruff format -q --isolated --check")[::2],
        ("ruff format --isolated --check ugly.py", {}, [FINDING]),
        ("ruff format --isolated --check broken.py", {}, ["process-error"]),
        ("mypy --no-site-packages ugly.py", {}, [FINDING]),
        ("mypy absent.py", {}, ["process-error"]),
        ("go test .", {}, [PASS, "check-failed"]),
        ("go test -run Nothing .", {}, [NOTHING]),
        ("go test -failfast .", {}, [PASS, "check-failed", "incomplete"]),
        ("hyperfine -N -r2 'true s3cret'", {"threshold_ms": 60_000}, [PASS]),
        ("hyperfine -N -r2 true 'true s3cret'", {"threshold_ms": 1e-6}, ["threshold-exceeded"] * 2),
        ("hyperfine -N -r2 true false", {"threshold_ms": 60_000}, [PASS, "process-error"]),
        ("hyperfine -N -r2 true", {}, ["inconclusive"]),
    ],
)
def test_a_profile_reads_its_tool(project, run, line, options, reasons):
    tool, *arguments = shlex.split(line)
    records = run([need_tool(tool), *arguments], **options)
    assert [record.reason.code for record in records] == reasons
    assert all(record.tool.version for record in records)
    assert b"s3cret" not in ENCODER.encode(records)


@pytest.mark.integration
@pytest.mark.parametrize(
    ("line", "_", "reasons"),
    [
        *scanner_rows("--no-error-on-unmatched-pattern"),
        *scanner_rows("--quiet --no-error-on-unmatched-pattern"),
        ("warned.js", {}, [FINDING]),
        ("--quiet warned.js", {}, [PASS]),
        ("--quiet needless.js", {}, [PASS]),
        ("--quiet warned.js dirty", {}, [FINDING]),
        ("--quiet --max-warnings=0 warned.js", {}, [PASS, "contradictory"]),
        ("--quiet --ignore-pattern=warned.js warned.js", {}, ["declined"]),
    ],
)
def test_the_eslint_profile(project, run, line, _, reasons):
    eslint = need_tool(NODE_MODULES / ".bin/eslint")
    Path("node_modules").symlink_to(NODE_MODULES)
    assert [record.reason.code for record in run([eslint, *line.split()])] == reasons


@pytest.mark.integration
def test_a_node_file_in_which_no_name_matches_is_no_pass(run):
    for name in "ab":
        Path(f"{name}.mjs").write_text(f"import t from 'node:test'; t('{name}1', () => {{}})")
    records = run([need_tool("node"), "--test", "--test-name-pattern=b1", "a.mjs", "b.mjs"])
    # Older versions report the other tests as skipped, and newer ones leave them out.
    *tests, _ = records
    assert [(r.subject.id, r.outcome) for r in tests if r.outcome != "skip"] == [("b1", "pass")]


def test_the_conformance_profile_reads_the_harnesss_own_results(run):
    certify = [*EXECMATRIX, "certify", "--role", "validator", "--case", "*no-dropped-fact/signal"]
    records = run([*certify, "--", *EXECMATRIX, "serve"])
    assert (records[0].outcome, records[0].subject.kind) == ("pass", "conformance")
    assert "pass" not in {record.outcome for record in run([*certify, "--out", "o", "--", "true"])}
