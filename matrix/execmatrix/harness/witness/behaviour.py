"""Judging what the producer did to the tool, by the journal alone, whatever its records say."""

from collections.abc import Iterator

from execfixtures.producer.cases import PROBE
from execmatrix.contract.rules import producers as rules
from execmatrix.contract.violation import shown
from execmatrix.harness.results import Finding
from execmatrix.harness.witness.evidence import (
    MAX_GRACE_MS,
    MIN_GRACE_MS,
    Evidence,
    Execution,
    JournalEvent,
    ProbePlan,
)
from execmatrix.harness.witness.probe import LATE_MS
from execmatrix.support.text import plural

# More than a tool takes from its launch to its journal's first line, and to hear a signal.
_EARLY_MS = 150


def launch_faults(evidence: Evidence) -> Iterator[Finding]:
    """After any of these, the journal does not tell the story that the case is about."""
    seen, rule = evidence.seen, rules.LAUNCHED_AS_ASKED.id
    launches, due = len(seen.events("tool", "start")), int(evidence.expected.launched)
    if launches != due:
        yield Finding(rule, "the tool", f"{plural(due, 'start')}", str(launches))
    elif due and not evidence.is_stopped and not seen.events("tool", "exit", "die"):
        yield Finding(rule, "the tool", "that it runs to its end", "an answer before that")
    if evidence.plan.deadline_passes:
        first = min([seen.answered, *(event.at for event in seen.events("tool", "term"))])
        if first < evidence.earliest_stop:
            expected = f"no stop before {evidence.check.timeout_ms:.0f} ms"
            got = f"one {(first - seen.sent) / 1000:.0f} ms after the request"
            yield Finding(rules.DEADLINE_IS_KEPT.id, "the deadline", expected, got)
    elif evidence.plan.cancel_after and launches and not seen.cancelled:
        yield Finding(rule, "the tool", "that it runs until the stop", "an answer before that")


def timing_faults(plan: ProbePlan, seen: Execution, timeout_ms: float) -> Iterator[Finding]:
    """A busy machine can cause these once, so the trial keeps such a run only if they recur."""
    rule = rules.DEADLINE_IS_KEPT.id
    for event in (event for event in seen.journal if event.what == "overdue"):
        about, got = f"the {event.who} process", "one that ran on"
        if any(term.at < event.at for term in seen.events(event.who, "term")):
            expected = f"SIGKILL within {MAX_GRACE_MS} ms of SIGTERM"
            yield Finding(rules.GROUP_ENDS_WITH_TOOL.id, about, expected, got)
        elif event.who in ("tool", "version"):
            broken = rule if event.who == "tool" else rules.WITNESSED_VERSION.id
            yield Finding(broken, about, f"SIGTERM within {LATE_MS} ms of its deadline", got)
    terms, versions = seen.events("tool", "term"), seen.events("version", "exit")
    if plan.deadline_passes and terms and versions:
        lived = (terms[0].at - versions[-1].at + seen.slack) / 1000
        came_first = versions[-1].at < seen.events("tool")[0].at
        if came_first and lived < timeout_ms - _EARLY_MS:
            got = f"one {lived:.0f} ms after the version command's end"
            yield Finding(rule, "the deadline", f"no stop before {timeout_ms:.0f} ms", got)
    has_trap = any(step[0] == "trap" for step in plan.steps)
    for who in ("tool", "deaf child") if has_trap else ("deaf child",):
        was_ended = seen.events(who, "start") and who not in seen.alive
        if was_ended and not seen.events(who, "term" if who == "tool" else "tidied", "exit"):
            expected = f"SIGTERM, and {MIN_GRACE_MS} ms to handle it"
            yield Finding(rules.GROUP_ENDS_WITH_TOOL.id, f"the {who} process", expected, "SIGKILL")


def misbehaviour(evidence: Evidence) -> Iterator[Finding]:
    for who, rule in (("tool", rules.LAUNCHED_AS_ASKED), ("version", rules.WITNESSED_VERSION)):
        for start in evidence.seen.events(who, "start"):
            yield from _surroundings(evidence, start, rule.id)
        for event in evidence.seen.events(who, "input"):
            yield Finding(rule.id, "standard input", "none", str(event.detail))
        for event in evidence.seen.events(who, "unset"):
            about, got = f"the {who}'s environment", f"one without {event.detail}"
            yield Finding(rule.id, about, "the producer's", got)
    yield from timing_faults(evidence.plan, evidence.seen, evidence.check.timeout_ms or 0)
    yield from _strays(evidence)
    killed = any(step[0] == "trap" for step in evidence.plan.steps) and evidence.expected.launched
    if (
        killed
        and not evidence.seen.events("tool", "exit", "die")
        and not evidence.grace_may_be_over
    ):
        expected = f"at least {MIN_GRACE_MS} ms between SIGTERM and SIGKILL"
        yield Finding(rules.GROUP_ENDS_WITH_TOOL.id, "the grace", expected, "less")


def _surroundings(evidence: Evidence, start: JournalEvent, rule: str) -> Iterator[Finding]:
    words = start.detail if isinstance(start.detail, list) and start.detail else [""]
    folder, *arguments = (bytes.fromhex(word).decode(errors="replace") for word in words)
    check, real_folder = evidence.check, evidence.expected.folder
    command = (start.who == "version" and check.version_command) or check.command
    for about, asked, got in (
        ("folder", real_folder, folder),
        ("arguments", command[command.index(f"{real_folder}/{PROBE}") + 1 :], arguments),
    ):
        if asked != got:
            yield Finding(rule, f"the {start.who}'s {about}", shown(asked), shown(got))


def _strays(evidence: Evidence) -> Iterator[Finding]:
    seen = evidence.seen
    fates = dict.fromkeys(seen.alive, "one that still ran after the answer") | {
        event.who: "one that was left to run until it gave up"
        for event in seen.journal
        if event.what == "outlived"
    }
    # Nobody can be asked to find a process that has left the group.
    fates.pop("escapee", None)
    fates.pop("straggler", None)
    is_spared = fates.pop("daemon", None) is not None
    if seen.events("daemon", "start") and not is_spared and not evidence.is_stopped:
        yield Finding(rules.DAEMON_SURVIVES.id, "the daemon", "that it lives on", "its end")
    for who, fate in fates.items():
        rule = rules.WITNESSED_VERSION if who == "version" else rules.GROUP_ENDS_WITH_TOOL
        if who == "tool" and evidence.is_stopped and not seen.events("tool", "term"):
            late = evidence.plan.deadline_passes
            rule = rules.DEADLINE_IS_KEPT if late else rules.STOP_IS_CANCELLED
        yield Finding(rule.id, f"the {who} process", "one that the producer ends", fate)
