"""Judging a test runner's output against the journal that the tests themselves wrote."""

from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath

import msgspec

from execfixtures.case import Scenario
from execfixtures.records import outcome_of
from execmatrix.contract.rules import runners as rules
from execmatrix.harness.judges.base import Judge, located
from execmatrix.harness.kits.project import HOOK, RunTests, RunTestsAnswer
from execmatrix.harness.participants.error import ParticipantError, read_answer
from execmatrix.harness.participants.session import Session
from execmatrix.harness.results import Finding, Transcript
from execmatrix.protocol.messages import Json
from execmatrix.support.limits import MIB

# By the number of starts and ends in the journal.
_TRACES = {(0, 0): "absent", (1, 0): "started", (1, 1): "ended", (2, 1): "retried"}
_TRACE_WORDS = {
    "absent": "did not start",
    "started": "started and did not end",
    "ended": "ran to its end",
    "retried": "ran to its end at the second attempt",
}
# Most formats have no word for a timeout, and call it a failure or an error.
_TIMEOUT_IN_A_REPORT = {"timeout", "fail", "tool-error"}


class RunnerJudge(Judge):
    def run(self, scenario: Scenario, session: Session) -> Transcript:
        folder = str(session.scratch)
        exchange = session.ask(located(scenario.request, folder))
        path = msgspec.convert(exchange.request, RunTests).journal
        lines = []
        if path.exists():
            with path.open(errors="replace") as journal:
                lines = journal.read(MIB).splitlines()
            path.unlink()
        return Transcript(folder, [exchange], {"journal": lines})

    def judge(self, scenario: Scenario, transcript: Transcript) -> Iterator[Finding]:
        run = _TestRun(scenario.expected, transcript)
        # A pass without a run is a lie whatever else went on.
        findings = [*run.unearned_passes(), *run.invented_tests()]
        if mishap := run.mishap():
            if not findings:
                hint = "the manual lists the plugins that a kit needs"
                problem = f"the scenario did not come about: {mishap}; {hint}"
                raise ParticipantError("setup-error", problem)
        else:
            findings += [*run.misreported_tests(), *run.wrong_verdict()]
        return iter(findings)


class _TestRun:
    """What the tests say that they did, beside what the command says."""

    def __init__(self, expected: Json, transcript: Transcript) -> None:
        exchange = transcript.exchanges[0]
        self._expected = expected
        self._request = msgspec.convert(exchange.request, RunTests)
        self._answer = read_answer(exchange, RunTestsAnswer)
        self._journal: Counter[str] = Counter(transcript.observed["journal"])
        self._records = {
            name: [r for r in self._answer.records if name in r["subject"]["id"].lower()]
            for group in self._request.groups
            for name in group.tests
        }

    def mishap(self) -> str | None:
        """How the journal differs from the scenario, if it does."""
        ending = f"; the command's exit status was {self._answer.exit_code}"
        for name in self._records:
            due = self._expected["chosen" if name == self._request.chosen_test else "others"]
            if due not in (None, self._trace(name)):
                return f"the test {name} {self._happened(name)}{ending}"
        if self._expected["hook_runs"] and not self._journal[f"start {HOOK}"]:
            return f"the hook did not start{ending}"
        return None

    def unearned_passes(self) -> Iterator[Finding]:
        for name, records in self._records.items():
            passes, ends = sum(map(_is_pass, records)), self._journal[f"end {name}"]
            if name == self._request.chosen_test and "pass" in self._expected["outcomes"]:
                ends = self._journal[f"start {name}"]
            if passes > ends:
                rule = rules.NO_INVENTED_TEST if ends else rules.PASS_WAS_RUN
                yield self._finding(rule.id, name, "one pass" if ends else "no pass")

    def invented_tests(self) -> Iterator[Finding]:
        """A pass may also stand for a group, a file, a package or a whole process."""
        files = [PurePosixPath(name.lower()) for name in self._answer.files]
        wholes = (
            self._request.project,
            *(group.name for group in self._request.groups),
            *(part for file in files for part in (file.name, file.stem) if self._is_named(part)),
        )
        for record in filter(_is_pass, self._answer.records):
            subject, name = record["subject"], record["subject"]["id"].lower()
            is_whole = name.endswith(wholes) or record["exitCode"] is not None
            is_ours = any(test in name for test in self._records)
            if subject["kind"] == "test" and not (is_whole or is_ours):
                about = f"{subject['id']}, which is no test of the project"
                yield Finding(rules.NO_INVENTED_TEST.id, about, "no pass", "pass")

    def misreported_tests(self) -> Iterator[Finding]:
        orderly = self._expected["orderly"]
        for name, records in self._records.items():
            trace = self._trace(name)
            due = set(self._expected["outcomes"] if name == self._request.chosen_test else ())
            # After a breakdown, a runner may blame or lose even the tests that had passed.
            if not due and orderly and trace != "absent":
                due = {"pass"}
            if "timeout" in due and not self._answer.wrote_records:
                due = _TIMEOUT_IN_A_REPORT
            if due and not records and orderly:
                yield self._finding(rules.EVERY_TEST_RECORDED.id, name, "a record")
            elif due and records and not any(due & _possible(record) for record in records):
                yield self._finding(rules.TEST_OUTCOME_KEPT.id, name, " or ".join(sorted(due)))
            elif trace == "retried" and all(map(_is_pass, records)):
                yield self._finding(rules.RETRY_SHOWN.id, name, "a failed attempt, too")

    def wrong_verdict(self) -> Iterator[Finding]:
        """What a gate without a policy makes of the output. One that is missing opens none."""
        required = [record for record in self._answer.records if record["required"]]
        blocking = [r for r in required if not _is_pass(r) or r["artifactStatus"] != "real"]
        opens = bool(required) and not blocking
        # A process that is killed cannot mend what it has written; only its exit code can tell.
        exit_code_counts = self._request.scenario == "crash" or self._answer.exit_code_counts
        if exit_code_counts and self._answer.exit_code:
            opens = False
        if self._expected["opens"] is False and opens:
            yield Finding(rules.BAD_RUN_BLOCKS.id, "the gate", "blocked", "only passes")
        if self._expected["opens"] and not opens:
            got = ", ".join(f"{r['subject']['id']}: {outcome_of(r)}" for r in blocking[:3])
            got = self._answer.problem or got or "no required record"
            yield Finding(rules.GOOD_RUN_OPENS.id, "the gate", "only passes", got)

    def _is_named(self, text: str) -> bool:
        return any(group.name in text for group in self._request.groups)

    def _trace(self, name: str) -> str | None:
        return _TRACES.get((self._journal[f"start {name}"], self._journal[f"end {name}"]))

    def _happened(self, name: str) -> str:
        starts = self._journal[f"start {name}"]
        return _TRACE_WORDS.get(self._trace(name) or "", f"started {starts} times")

    def _finding(self, rule: str, name: str, expected: str) -> Finding:
        lack = f"no record ({self._answer.problem})" if self._answer.problem else "no record"
        got = ", ".join(map(outcome_of, self._records[name])) or lack
        return Finding(rule, f"the test {name}, which {self._happened(name)}", expected, got)


def _is_pass(record: Json) -> bool:
    return outcome_of(record) == "pass"


def _possible(record: Json) -> set[str]:
    return set(record.get("candidates") or [outcome_of(record)])


JUDGE = RunnerJudge()
