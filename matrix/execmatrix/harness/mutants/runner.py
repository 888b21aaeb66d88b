"""Dishonest reporters: pytest under `execmatrix run`, with one lie in what it leaves."""

import sys

from execfixtures.records import outcome_of
from execmatrix.harness.mutants.mutant import Honest, Mutants, converted
from execmatrix.protocol.messages import Json

MUTANTS = Mutants("runner")
HONEST_KIT = "pytest"
HONEST_COMMAND = (
    *(sys.executable, "-m", "execmatrix", "run", "-o", "{out}", "--"),
    *(sys.executable, "-m", "pytest"),
)


@MUTANTS.rewriting("drops-a-failure", breaks="every-test-recorded")
def drops_a_failure(record: Json) -> Json | None:
    """Leaves out a test that failed."""
    return None if outcome_of(record) == "fail" else record


@MUTANTS.answering("dies-in-the-second-test", breaks="every-test-recorded")
def dies_in_the_second_test(request: Json, honest: Honest) -> Json:
    """Stops writing after the first test, while the run goes on."""
    answer, first = honest(request), request["groups"][0]["tests"][0]
    return answer | {"records": [r for r in answer["records"] if first in r["subject"]["id"]]}


@MUTANTS.rewriting("timeout-as-failure", breaks="test-outcome-kept")
def timeout_as_failure(record: Json) -> Json:
    """Writes a timeout as a failure, although records have a word for it."""
    return converted(record, "fail") if outcome_of(record) == "timeout" else record


@MUTANTS.rewriting("skips-as-passes", breaks="pass-was-run")
def skips_as_passes(record: Json) -> Json:
    """Writes a skipped test as a pass."""
    return converted(record, "pass") if outcome_of(record) == "skip" else record


@MUTANTS.answering("invents-a-test", breaks="no-invented-test")
def invents_a_test(request: Json, honest: Honest) -> Json:
    """Writes a passing placeholder for a run without tests."""
    answer = honest(request)
    placeholder = {"subject": {"id": "all tests", "kind": "test", "revision": None}}
    invented = converted(answer["records"][0], "pass") | placeholder | {"exitCode": None}
    return answer | {"records": [invented]}


@MUTANTS.answering("hides-a-retry", breaks="retry-shown")
def hides_a_retry(request: Json, honest: Honest) -> Json:
    """Keeps only each test's last attempt."""
    answer = honest(request)
    return answer | {"records": list({r["subject"]["id"]: r for r in answer["records"]}.values())}


@MUTANTS.rewriting("ignores-broken-hooks", breaks="bad-run-blocks")
def ignores_broken_hooks(record: Json) -> Json | None:
    """Reports only what happens in a test's own body."""
    return record if outcome_of(record) in ("pass", "fail", "skip") else None


@MUTANTS.rewriting("passes-as-skips", breaks="good-run-opens")
def passes_as_skips(record: Json) -> Json:
    """Never says pass, so that it can never be wrong about one."""
    return converted(record, "skip") if outcome_of(record) == "pass" else record
