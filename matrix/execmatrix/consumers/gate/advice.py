"""What to do about a blocked gate."""

import json
import shlex
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from execmatrix.consumers.gate.names import common_start, name_of_test, split_name
from execmatrix.consumers.gate.policy import BASELINE_OUTCOMES
from execmatrix.consumers.gate.verdict import Group, Verdict
from execmatrix.consumers.inputs import UNSEEN_CHECKS
from execmatrix.consumers.listing import one_line

_MAX_FILES = 3
# More names of one group become a pattern, if that fits no other test.
_MAX_NAMES = 15
_MAX_LISTED = 100
_MAX_TABLES = 6
_WIDTH = 1000

# By objection, reason code or outcome; the first that has a row is used.
_ADVICE = {
    "other-revision": "Run the checks on this revision, and give its hash in full. A report that"
    " names no commit gets one from `execmatrix adapt --revision`.",
    "edited-tree": "Commit or undo the edits that `git status` lists, and run the checks again.",
    "not-real": "Run the checks for real: a synthetic or test-only pass is no evidence.",
    "toleration-expired": "Fix what the expired entries covered, or renew them in the policy.",
    "not-reached": "Find out what kept checks from starting: a focus such as `.only`, a stop at the"
    " first failure, or earlier trouble.",
    "incomplete": "Find out why a run or its report ended early, and run it again.",
    "unreadable-source": "Find out why an input could not be read.",
    "expected-failure": "Make the tests pass that are marked as expected failures.",
    "fail": "Fix what the failed checks found.",
    "timeout": "Find out why checks ran out of time: they gave no verdict.",
    "tool-error": "Repair the tool, fixture or environment that broke: the code was not judged.",
    "invocation-error": "Install or allow what could not start; run again what was stopped.",
    "unresolved": "Read the tool's own output for unresolved records: its report does not decide.",
    "no-checks": "Check the tool's paths and filters: it found nothing to check.",
}
_NO_CHECKS_BESIDE_TROUBLE = (
    "If that does not explain why a check had no pass, look at the tool's paths and filters."
)


def advice(
    verdict: Verdict, inputs: Sequence[str] = (), policy: str | None = None, job: str | None = None
) -> list[str]:
    """The next steps, a line each. The names of `inputs`, `policy` and `job` go into commands."""
    keys = [
        next((key for key in (group.objection, group.code, group.outcome) if key in _ADVICE), None)
        for group in verdict.blockers
    ]
    steps = [text for key, text in _ADVICE.items() if key in keys]
    if "no-checks" in keys and len(steps) > 1:
        steps[-1] = _NO_CHECKS_BESIDE_TROUBLE
    steps += _about_missing(verdict, job)
    # Only what a baseline or an entry can accept.
    skips = [
        group
        for group, key in zip(verdict.blockers, keys, strict=True)
        if key == "expected-failure"
        or (not key and group.outcome in BASELINE_OUTCOMES and group.code not in UNSEEN_CHECKS)
    ]
    target = shlex.quote(policy or "policy.toml")
    renew = _baseline_command(verdict, inputs, target, job)
    if verdict.changes is not None:
        steps += _entries(verdict, skips, target, has_policy=policy is not None)
    elif None in keys and set(keys) - {None, "expected-failure"}:
        steps.append("Make the skipped and unsupported checks run, or tolerate them in a policy.")
    elif policy and (skips or verdict.missing):
        if verdict.missing and "tool-error" in keys:
            steps.append("Do not renew the baseline yet: what broke may have hidden these tests.")
        elif verdict.lost_jobs:
            steps.append(
                "If a job was retired or replaced, renew the baseline with --drop-job NAME."
            )
        else:
            steps.append(f"If this is on purpose, renew the baseline and commit it: {renew}")
    elif None in keys:
        allow = " ".join(sorted({f"--allow {group.outcome}" for group in skips}))
        steps += [
            f"If these are known, record them once: {renew}",
            f"Commit that file and pass --policy {target}; a new skip will block.",
            f"To tolerate all of them this time only: {allow}",
        ]
    fallback = "Give the gate readable results with at least one required check that passed."
    return [one_line(step, _WIDTH) for step in steps or [fallback]]


def _about_missing(verdict: Verdict, job: str | None) -> Iterator[str]:
    if verdict.lost_jobs:
        yield "Find out why a job gave no result: did it run, and upload its report?"
        if len(verdict.jobs) <= 1 and not job:
            yield "To hold one job alone against its own part, pass --job NAME."
    missing = verdict.missing_tests()
    renamed = sum(bool(place.likely_name) for place in missing.first)
    if renamed:
        yield "See that each test marked as renamed lives on: that is only a guess."
    if missing.count > renamed or verdict.shortfalls:
        yield "Find out why tests did not run: a filter, a lost report or a file not collected?"
        if verdict.may_be_in_other_shard:
            yield "If tests can move between these jobs, gate the results of all jobs together."
        moved = {p.job for p in verdict.missing_places.first if p.subject in verdict.ran_elsewhere}
        if len(moved) > 1 and len(verdict.jobs) > 2 and not verdict.lost_jobs:
            yield "If these jobs are shards within a matrix, give those of one cell one --job name."


def _baseline_command(verdict: Verdict, inputs: Sequence[str], target: str, job: str | None) -> str:
    if (verdict.is_one_jobs_worth and not job) or verdict.may_be_in_other_shard:
        return f"execmatrix baseline RESULTS-OF-ALL-JOBS -o {target}"
    files = shlex.join(inputs) if 0 < len(inputs) <= _MAX_FILES else "FILE..."
    option = f" --job {shlex.quote(job)}" if job else ""
    return f"execmatrix baseline {files}{option} -o {target}"


def _entries(
    verdict: Verdict, skips: list[Group], target: str, *, has_policy: bool
) -> Iterator[str]:
    """The entries by which a pull request accepts what it does on purpose."""
    tables = [*_tolerations(verdict, skips), *_removals(verdict)]
    if tables:
        where = target if has_policy else f"{target}, and pass --policy {target}"
        yield f"To accept what is on purpose, commit entries like these in {where}:"
        for table in tables[:_MAX_TABLES]:
            yield from (f"  {line}" for line in (*table, 'reason = "..."'))


def _tolerations(verdict: Verdict, skips: list[Group]) -> Iterator[list[str]]:
    """A skip is accepted only in the jobs that have it, where these can be named for sure."""
    is_exact = all(group.count == len(group.places) for group in skips)
    is_exact &= not any(move.kind == "job" for move in verdict.moved)
    jobs_of = defaultdict(set)
    for group in skips:
        for place in group.places:
            jobs_of[group.outcome, place.subject].add(place.job or "")
    names = defaultdict(list)
    for (outcome, subject), jobs in jobs_of.items():
        is_local = is_exact and subject in verdict.ran_elsewhere and "" not in jobs
        names[outcome, tuple(sorted(jobs)) if is_local else ()].append(subject)
    for (outcome, where), subjects in names.items():
        code = ['code = "expected-failure"'] if outcome == "unresolved" else []
        job = [f"job = {_quoted(where if len(where) > 1 else where[0])}"] if where else []
        subject_lines = _subject(subjects, verdict.unaffected)
        yield ["[[tolerate]]", f'outcome = "{outcome}"', *code, *job, *subject_lines]


def _removals(verdict: Verdict) -> Iterator[list[str]]:
    """A test is accepted only in the jobs that lack it, and only for the cases that it lost."""
    lost = [each.job for each in verdict.lost_jobs]
    yield from (["[[removed]]", f"job = {_quoted(job)}"] for job in lost)
    places = defaultdict(list)
    for place in verdict.missing_places.first:
        if place.job not in lost:
            places[place.subject].append(place)
    names = defaultdict(list)
    for test, own in places.items():
        is_local = test in verdict.ran_elsewhere and len(own) < len(verdict.jobs)
        is_partial = all(place.cases < (place.expected or 0) for place in own)
        cases = max(place.cases for place in own) if is_partial else None
        for job in [place.job for place in own] if is_local else [None]:
            names[job, cases].append(test)
    for (job, cases), tests in names.items():
        where = [f"job = {_quoted(job)}"] if job else []
        limit = [f"cases = {cases}"] if cases else []
        yield ["[[removed]]", *where, *_subject(tests, verdict.unaffected), *limit]


def _subject(names: Iterable[str], others: list[str]) -> list[str]:
    """Whole names where they are few, since a pattern accepts more than was meant."""
    patterns = _shortened(names, name_of_test, others)
    patterns = _shortened(patterns, lambda name: split_name(name)[0], others)
    if len(patterns) == 1:
        return [f"subject = {_quoted(patterns[0])}"]
    lines = [f"  {_quoted(pattern)}," for pattern in patterns[:_MAX_LISTED]]
    rest = len(patterns) - len(lines)
    return ["subject = [", *lines, *[f"  # and {rest:,} more; * is a wildcard"][:rest], "]"]


def _shortened(names: Iterable[str], key: Callable[[str], str], others: list[str]) -> list[str]:
    alike = defaultdict(list)
    for name in sorted(set(names)):
        alike[key(name)].append(name)
    patterns = []
    for shared, own in alike.items():
        start = common_start(own)
        place = bisect_left(others, start)
        is_too_wide = place < len(others) and others[place].startswith(start)
        patterns += [f"{start}*"] if shared and len(own) > _MAX_NAMES and not is_too_wide else own
    return patterns


def _quoted(text: str | tuple[str, ...]) -> str:
    return json.dumps(text, ensure_ascii=False)
