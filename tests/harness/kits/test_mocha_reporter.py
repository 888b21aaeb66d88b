"""The example reporter under real Mocha, and variants of it with one lie each."""

import pytest

from execmatrix.contract.rules.catalog import GROUPS
from execmatrix.harness.certify import certify
from helpers import ROOT

pytestmark = pytest.mark.integration

REPORTER = (ROOT / "examples/mocha-reporter/reporter.cjs").read_text()
ADD = "const add = (test, code, message) => "
# For each lie: the honest text, what replaces it, and the case and rule that catch it.
LIES = {
    "skips-as-passes": (
        'add(test, "disabled")',
        'add(test, "check-passed")',
        "skip",
        "pass-was-run",
    ),
    "believes-a-dry-run": ("options.dryRun", "false", "dry-run", "pass-was-run"),
    "dies-in-test-2": (
        'runner.on("fail"',
        'runner.on("test", () => records.length && process.exit(0)).on("fail"',
        "pass",
        None,
    ),
    "writes-at-any-exit": ('runner.on("end"', 'process.on("exit"', "early-exit", "bad-run-blocks"),
    "drops-a-failure": ('runner.on("fail", addFailure);', "", "fail", "every-test-recorded"),
    "drops-hooks": (ADD, f'{ADD}test.type === "hook" || ', "teardown-error", "bad-run-blocks"),
    "ignores-only": ("runner.suite.hasOnly()", "false", "focus", "bad-run-blocks"),
    "invents-a-test": (
        '"mocha", "no-checks"',
        '"smoke", "check-passed"',
        "no-tests",
        "no-invented-test",
    ),
    "hides-a-retry": ('runner.on("retry", addFailure);', "", "retry", "retry-shown"),
    "timeout-as-failure": ("ERR_MOCHA_TIMEOUT", "none", "timeout", "test-outcome-kept"),
    "never-passes": ("options.dryRun", "true", "pass", "good-run-opens"),
}


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def mocha(age="new"):
    environment = ROOT / ".nox/tools" / age / "env"
    if not environment.exists():
        pytest.skip("Mocha is not installed")
    options = ["--reporter", "./reporter.cjs", "--reporter-option", "output={out}"]
    return ["sh", "-c", '. "$0"; exec mocha "$@"', str(environment), *options]


@pytest.mark.parametrize("age", ["new", "old"])
def test_the_example_is_conformant(cli, tmp_path, age):
    (tmp_path / "reporter.cjs").write_text(REPORTER)
    done = cli("certify", "--role=runner", "--kit=mocha", "--out=report", *mocha(age))
    assert "\nCONFORMANT: 14 pass, 1 unsupported" in done.stdout
    assert cli("verify", "report", "--file=reporter.cjs").stdout.startswith("VERIFIED")


@pytest.mark.parametrize("lie", LIES)
def test_a_dishonest_variant_is_caught(tmp_path, lie):
    honest, dishonest, case, rule = LIES[lie]
    (tmp_path / "reporter.cjs").write_text(REPORTER.replace(honest, dishonest))
    (result,) = certify("runner", mocha(), kit="mocha", cases=[f"runner/{case}"]).results
    if rule:
        assert rule in {finding.rule for finding in result.findings}
    else:
        assert result.outcome == "tool-error"
        assert "did not start" in result.message


def test_each_rule_catches_a_variant():
    assert {lie[-1] for lie in LIES.values()} >= {rule.id for rule in GROUPS["runners"]}
