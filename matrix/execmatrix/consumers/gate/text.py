"""A verdict in words: what blocks, what to do next, and what was let through."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence

from execmatrix.consumers.gate.policy import BASELINE_OUTCOMES, Toleration
from execmatrix.consumers.gate.verdict import DETAIL_WIDTH, Group, Verdict
from execmatrix.consumers.inputs import UNSEEN_CHECKS
from execmatrix.consumers.listing import (
    TROUBLE_FIRST,
    bullets,
    collapse_whitespace,
    one_line,
    tally,
    titled,
)
from execmatrix.contract.vocabulary import Outcome
from execmatrix.support.text import plural

_MAX_GROUPS = 10
_MAX_NAMES = 10
_MAX_EXAMPLES = 3

# By objection, reason code or outcome; the first that has a row is used.
_ADVICE = {
    "other-revision": "Run the checks on this revision, and give its hash in full. A report that"
    " names no commit gets one from `execmatrix adapt --revision`.",
    "edited-tree": "Commit or undo the edits that `git status` lists, and run the checks again.",
    "not-real": "Run the checks for real: a synthetic or test-only pass is no evidence.",
    "toleration-expired": "Fix what the expired entries covered, or renew them in the policy.",
    "no-checks": "Check the tool's paths and filters: it found nothing to check.",
    "incomplete": "Find out why a run or its report ended early, and run it again.",
    "unreadable-source": "Find out why an input could not be read.",
    "expected-failure": "Fix the expected failures that are required, or make them optional.",
    "fail": "Fix what the failed checks found.",
    "timeout": "Find out why checks ran out of time: they gave no verdict.",
    "tool-error": "Repair the tool, fixture or environment that broke: the code was not judged.",
    "invocation-error": "Install or allow what could not start; run again what was stopped.",
    "unresolved": "Read the tool's own output for unresolved records: its report does not decide.",
}


def describe(verdict: Verdict, inputs: Sequence[str] = (), policy: str | None = None) -> str:
    """A few dozen lines at most. The names of `inputs` and `policy` go into suggested commands."""
    total = sum(verdict.counts.values())
    records = f"{plural(total, 'record')} ({tally(verdict.counts)})" if total else "no records"
    sections = [
        f"Gate {verdict.word}: {records}{_exit_code_only(verdict)}".splitlines(),
        list(_objections(verdict)),
        list(_non_blocking(verdict)),
        [] if verdict.satisfied else ["Next:", *_advice(verdict, inputs, policy)],
    ]
    return "\n\n".join("\n".join(section) for section in sections if section)


def _exit_code_only(verdict: Verdict) -> str:
    if not verdict.exit_code_only:
        return ""
    return (
        f"; only an exit code was seen for {plural(verdict.exit_code_only, 'check')}\n"
        "  If tests ran, give `run` their report with --report. If not, declare --pass-exit 0."
    )


def _objections(verdict: Verdict) -> Iterator[str]:
    yield from titled("Inputs that cannot be trusted", verdict.problems)
    yield from _blockers(verdict.blockers, verdict.revision)
    yield from titled("Expected, but missing", verdict.missing)
    yield from titled(
        "Too few passes",
        [f"{s.passes:,} of at least {s.minimum:,} for {s.subject}" for s in verdict.shortfalls],
    )
    if not verdict.required_passes and not verdict.blockers:
        yield "No required check has a real pass."


def _blockers(groups: list[Group], revision: str | None) -> Iterator[str]:
    # Every reason gets its largest group shown before any gets a second.
    ranks = Counter[object]()
    ranked = []
    for group in groups:
        kind = group.objection, group.code
        ranked.append((ranks[kind], TROUBLE_FIRST.index(group.outcome), group))
        ranks[kind] += 1
    ranked.sort(key=lambda entry: entry[:2])
    for _, _, group in sorted(ranked[:_MAX_GROUPS], key=lambda entry: entry[1]):
        yield f"{group.count:,} {group.outcome} / {group.code}{_detail(group, revision)}"
        limit = _MAX_NAMES if len(groups) <= _MAX_EXAMPLES else _MAX_EXAMPLES
        yield from bullets(group.subjects, group.count, limit)
    if rest := [group for _, _, group in ranked[_MAX_GROUPS:]]:
        yield f"... and with other messages: {_tally(rest)}"


def _detail(group: Group, revision: str | None) -> str:
    detail = one_line(collapse_whitespace(group.detail or ""))
    match group.objection:
        case "other-revision":
            found = f"revision {detail}" if detail else "no stated revision"
            return f", for {found} instead of {one_line(revision or '')}"
        case "edited-tree":
            return f", but tracked files were edited, so it is no evidence for revision {detail}"
        case "not-real":
            return f", but {detail}"
        case "toleration-expired":
            return f", whose toleration expired on {detail}"
    cut = "..." if len(group.detail or "") == DETAIL_WIDTH else ""
    return f": {detail}{cut}" if detail else ""


def _non_blocking(verdict: Verdict) -> Iterator[str]:
    if verdict.tolerated:
        yield f"Tolerated: {_tally(verdict.tolerated)}"
    for title, groups in (
        ("Flaky, passed on a later attempt", verdict.flaky),
        ("Optional, so not counted", verdict.optional),
    ):
        if groups:
            yield f"{title}: {_tally(groups)}"
            names = (
                f"{subject} ({group.outcome} / {group.code}{_detail(group, verdict.revision)})"
                for group in groups
                for subject in group.subjects
            )
            yield from bullets(names, sum(group.count for group in groups), _MAX_EXAMPLES)
    # After a partial run an entry may only seem to be unneeded.
    if not verdict.missing and not verdict.problems:
        yield from titled("Policy entries no longer needed", list(map(_entry, verdict.unneeded)))


def _entry(entry: Toleration) -> str:
    subject = f" of {entry.subject}" if entry.subject else ""
    message = f' with the message "{entry.message}"' if entry.message else ""
    return f"{entry.outcome}{subject}{message}"


def _advice(verdict: Verdict, inputs: Sequence[str], policy: str | None) -> Iterator[str]:
    files = shlex.join(inputs) if 0 < len(inputs) <= _MAX_EXAMPLES else "FILE..."
    target = shlex.quote(policy or "policy.toml")
    baseline = one_line(f"execmatrix baseline {files} -o {target}", 1000)
    keys = [
        next((key for key in (group.objection, group.code, group.outcome) if key in _ADVICE), None)
        for group in verdict.blockers
    ]
    steps = [advice for key, advice in _ADVICE.items() if key in keys]
    if verdict.missing or verdict.shortfalls:
        steps.append("Run the whole suite, and gate the reports of all its jobs together.")
    if verdict.missing and policy:
        steps.append(f"If checks of the baseline were removed on purpose: {baseline}")
    skips = {
        group.outcome
        for group in verdict.blockers
        if group.outcome in BASELINE_OUTCOMES and group.code not in UNSEEN_CHECKS
    }
    if None in keys and steps:
        steps.append("Make the skipped and unsupported checks run, or tolerate them in a policy.")
    elif None in keys:
        allow = " ".join(f"--allow {outcome}" for outcome in sorted(skips))
        steps += [
            f"If these are known, record them once: {baseline}",
            f"Commit that file and pass --policy {one_line(target)}; a new skip will block.",
            f"To tolerate all of them this time only: {allow}",
        ]
    fallback = "Give the gate readable results with at least one required check that passed."
    yield from (f"  {step}" for step in steps or [fallback])


def _tally(groups: Sequence[Group]) -> str:
    counts = Counter[Outcome]()
    for group in groups:
        counts[group.outcome] += group.count
    return tally(counts)
