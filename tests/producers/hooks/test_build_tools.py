"""The reports of Maven and Gradle, with shell scripts for their wrappers and once with Maven."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ENV = Path(__file__).parents[3] / ".nox/tools/new/env"
MAVEN, GRADLE = "echo '[INFO] Scanning for projects...'", "echo '> Task :a:test'"
SUREFIRE, RESULTS = "target/surefire-reports", "build/test-results/test"


def writing(folder, name, attributes=""):
    text = f'<testsuite {attributes}><testcase name="{name}"/></testsuite>'
    return f"mkdir -p {folder}; echo '{text}' > {folder}/TEST-{name}.xml"


def told(records):
    return [f"{record.subject.id} {record.reason.code}" for record in records]


@pytest.mark.parametrize(("sign", "place"), [(MAVEN, SUREFIRE), (GRADLE, RESULTS)])
def test_each_module_is_read_but_no_stale_report(run, sign, place):
    run(writing(f"a/{place}", "old"))
    os.utime(f"a/{place}/TEST-old.xml", (1e9, 1e9))
    records = run(f"{sign}; {writing(f'a/{place}', 'x')}; {writing(f'b/c/{place}', 'y')}")
    assert told(records) == ["x check-passed", "y check-passed", "sh check-passed"]


@pytest.mark.parametrize(
    "script",
    [
        "echo '> Task :b:test UP-TO-DATE'",
        writing(f"b/{RESULTS}", "old", 'timestamp="2020-01-02T03:04:05"'),
    ],
)
def test_a_module_whose_results_gradle_reused_is_a_skip(run, script):
    run(writing(f"b/{RESULTS}", "old"))
    os.utime(f"b/{RESULTS}/TEST-old.xml", (1e9, 1e9))
    records = run(f"{GRADLE}; {writing(f'a/{RESULTS}', 'x')}; {script}")
    assert told(records) == ["x check-passed", "gradle run declined", "sh check-passed"]


@pytest.mark.parametrize(
    ("line", "place"),
    [("[ERROR] Failed to execute goal compile", SUREFIRE), ("> Task :b:compile FAILED", RESULTS)],
)
def test_a_swallowed_failure_of_a_later_module_blocks(run, line, place):
    records = run(f"{writing(f'a/{place}', 'x')}; echo '{line}'")
    assert records[1].reason.code == "contradictory"


def test_a_quiet_gradle_tells_of_a_failure_on_standard_error(run):
    records = run(f"{writing(f'a/{RESULTS}', 'x')}; echo 'BUILD FAILED in 2s' >&2")
    assert told(records)[:2] == ["x check-passed", "gradle run contradictory"]


@pytest.mark.parametrize("name", ["initializationError", "executionError", "classMethod"])
def test_a_broken_hook_of_a_class_is_no_failure_under_gradle(run, name):
    case = f'<testcase name="{name}" classname="A"><failure type="java.lang.Error"/></testcase>'
    script = f"mkdir -p {RESULTS}; echo '<testsuite>{case}</testsuite>' >{RESULTS}/TEST-A.xml"
    assert run(f"{GRADLE}; {script}")[0].reason.code == "setup-error"


@pytest.mark.integration
@pytest.mark.parametrize(
    ("goals", "reasons"),
    [
        ("test", ["check-passed"] * 4),
        ("compile", ["check-passed"]),
    ],
)
def test_maven_started_by_its_path(run, goals, reasons):
    if not ENV.exists():
        pytest.skip("the runners are not installed")
    within = ["sh", "-c", '. "$0"; exec "$@"', ENV]
    kit = [sys.executable, "-m", "execmatrix.harness.kits", "maven", "pass", "project"]
    subprocess.run([*within, *kit], check=True, capture_output=True)
    records = run([*within, "sh", "-c", f"cd project; $(command -v mvn) -q {goals}"])
    assert [record.reason.code for record in records] == reasons
