"""The producer's cases: each variant as a request, a probe plan and an expected answer."""

import hashlib
from collections import Counter
from collections.abc import Hashable, Mapping
from functools import partial
from posixpath import dirname, join, normpath
from typing import Any

from execfixtures import levels
from execfixtures.case import FOLDER, Cases, Json, Scenario
from execfixtures.producer import awkward, endings, facts, oracle, reports
from execfixtures.producer.plan import (
    TRAITS,
    CheckPlan,
    CheckVariant,
    PlannedTest,
    Step,
    passing_plan,
)
from execfixtures.producer.reports import junit, report_text
from execfixtures.seeded_random import SeededRandom

# The harness puts the probe under this name, and a link to its interpreter under the tool's.
PROBE = "main.pyc"
# Stands for an argument that is longer than the machine allows.
TOO_LONG = "${TOO_LONG}"
# Every tool lives long enough for a made-up time or duration to show.
_LEAST_MILLISECONDS = 20

_WITHOUT_REPORT = [*endings.ENDINGS, *endings.OBSTACLES, *facts.VARIANTS]
# Each is slow, and has an outcome that other variants reach both ways.
_SLOW = (
    "deadline-ignored",
    "leaves-a-deaf-child",
    "takes-a-while",
    "output-stays-open",
    "version-gives-in",
)
# How many seconds old a report is that lies there before the launch.
_AGES = {"old": 3600, "identical": 3600, "recent": 0, "postdated": -3600}
_FEATURE_OF_RULE = {
    "witnessed-inputs": levels.INPUTS,
    "witnessed-version": levels.VERSION,
    "witnessed-output": levels.OUTPUT,
}
_PLAIN = {trait: options[0] for trait, options in TRAITS.items()}


def scenario_of(plan: CheckPlan) -> Scenario:
    rng = plan.rng
    tool, token = plan.program.format(rng.token(6)), rng.token(20)
    report_path = plan.report.path.replace("{}", rng.token()) if plan.report else ""
    report_file = report_path.removeprefix(f"{FOLDER}/")
    report = report_text(plan.report) if plan.report else None
    files = {name: text.encode("latin-1") for name, (text, _) in plan.inputs.items()}
    ages = {}
    if plan.report and (left_over := plan.report.left_over):
        other = junit([PlannedTest(f"test_{rng.token()}", "", 1)])
        files[report_file] = (report if report and left_over == "identical" else other).encode()
        ages[report_file] = _AGES[left_over]
    if plan.launch_fault == "is-a-folder":
        files[f"{tool}/README"] = b""
    links = dict(plan.links)
    if plan.launch_fault == "broken-link":
        links[tool] = rng.token()
    if plan.launch_fault == "loop-of-links":
        links[tool] = tool
    if plan.launch_fault == "spawn-denied":
        files[tool] = b"#!/bin/sh\n"
    steps: list[Step] = [["write", 2, f"{rng.token()}\n", 1], ["write", 1, *plan.output]]
    if plan.report and report is not None:
        steps.append(["save", f"{FOLDER}/{report_file}", report, plan.report.encoding])
    if plan.report and plan.report.backdating is not None:
        steps.append(["backdate", f"{FOLDER}/{report_file}", plan.report.backdating])
    steps += [["sleep", _LEAST_MILLISECONDS], *plan.steps]
    if plan.ending.on_term:
        steps.append(["trap", plan.ending.on_term])
    probe_plan = {
        "tool": tool if plan.launch_fault in (None, "spawn-failed") else None,
        "steps": [*steps, ["ready"], plan.ending.step],
        "versionSteps": _version_steps(plan),
        "repeatedFiles": {name: times for name, (_, times) in plan.inputs.items() if times > 1},
        "fileAges": ages,
        "links": links,
        "rehearsal": plan.rehearsal,
        "deadlinePasses": plan.ending.deadline and not oracle.obstacle(plan),
        "cancelAfter": [] if oracle.obstacle(plan) else list(plan.ending.cancel_after),
        "runs": plan.runs,
        "restart": plan.restart,
    }
    environment = {"capabilities": plan.capabilities, "network": plan.network} | plan.unknown_keys
    check = _check(plan, tool, token, report_path) | plan.unknown_keys
    request = {"type": "produce", "check": check, "environment": environment} | plan.unknown_keys
    return Scenario(
        request, {"plan": probe_plan, "truth": _expected_answer(plan, token, report)}, files
    )


def _check(plan: CheckPlan, tool: str, token: str, report_path: str) -> Json:
    rng = plan.rng
    probe = [f"{'.' if plan.relative_command else FOLDER}/{tool}", "-I", "-S", f"{FOLDER}/{PROBE}"]
    version_command = [*probe, "--version"]
    if plan.bare_command:
        probe = [tool, *probe[1:]] if plan.launch_fault else ["env", *probe]
    too_long = [TOO_LONG] if plan.launch_fault == "spawn-failed" else []
    if plan.version_fault == "missing":
        version_command[0] = f"{FOLDER}/check-{rng.token(6)}"
    hangs = plan.version_fault in ("hangs", "gives-in")
    version_timeout_ms = rng.number(100, 150) * (1 if hangs else 5000)
    is_limited = plan.version and (hangs or plan.has_version_deadline)
    return {
        "subject": {"id": plan.subject, "kind": plan.kind, "revision": plan.revision},
        "command": [*probe, f"--token={token}", *plan.arguments, *too_long],
        "folder": plan.folder,
        "versionCommand": version_command if plan.version else None,
        "versionTimeoutMs": version_timeout_ms if is_limited else None,
        "inputs": [*plan.inputs, *plan.absent_inputs, *plan.input_aliases],
        "timeoutMs": rng.number(*plan.passing_deadline_ms)
        if plan.ending.deadline
        else plan.timeout_ms,
        "exitCodes": [
            {"code": code, "status": status, "reason": reason}
            for code, (status, reason) in rng.shuffled(list(plan.meanings.items()))
        ],
        "report": {"path": report_path, "format": "junit"} if plan.report else None,
        "enabled": plan.enabled,
        "needs": plan.needs,
        "needsNetwork": plan.needs_network,
        "required": plan.required,
        "artifactStatus": plan.artifact_status,
    }


def _input_digest(plan: CheckPlan, target: str) -> str:
    if target in plan.inputs:
        return _digest_repeated(*plan.inputs[target])
    prefix = f"{target}/"
    links = {name: normpath(join(dirname(name), to)) for name, to in plan.links.items()}
    files = {name: links.get(name, name) for name in (*plan.inputs, *links)}
    inside = [
        name for name, file in files.items() if name.startswith(prefix) and file in plan.inputs
    ]
    listing = (
        f"{_input_digest(plan, files[name])} {name.removeprefix(prefix)}\0"
        for name in sorted(inside, key=str.encode)
    )
    return _digest("".join(listing).encode())


def _version_steps(plan: CheckPlan) -> list[Step]:
    if plan.version_steps and plan.version and not plan.version_fault:
        own = [
            [word.format(plan.version) if isinstance(word, str) else word for word in step]
            for step in plan.version_steps
        ]
        return [*own, ["exit", 0]]
    banner: Step = ["write", 1, f"check {plan.version}\n", 1]
    steps: dict[str | None, list[Step]] = {
        "fails": [banner, ["exit", 1]],
        "crashes": [banner, ["die", "SIGSEGV"]],
        "hangs": [banner, ["linger"]],
        "gives-in": [["trap", ["exit", 0]], banner, ["linger"]],
        "garbles": [["write", 1, "\xff\xfe usage: see the manual\n", 1], ["exit", 0]],
        "is-silent": [["exit", 0]],
    }
    return steps.get(plan.version_fault, [banner, ["exit", 0]])


def _expected_answer(plan: CheckPlan, token: str, report: str | None) -> Json:
    run = oracle.row_of_run(plan)
    entries = None
    if plan.report and oracle.report_is_read(plan):
        entries = [
            {
                "name": entry.name,
                "classname": entry.classname,
                "element": entry.element or None,
                "durationMs": entry.milliseconds,
                "row": _row(
                    oracle.row_of_status(
                        "report-gives-records", oracle.STATUS_OF_ELEMENT[entry.element]
                    )
                ),
            }
            for entry in plan.report.entries
        ]
    encoding = plan.report.encoding if plan.report else "utf-8"
    inputs = {name: name for name in plan.inputs} | plan.input_aliases
    return {
        "folder": FOLDER,
        "launched": not oracle.obstacle(plan),
        "run": run and _row(run),
        "entries": entries,
        "reportDigest": None if report is None else _digest(report.encode(encoding)),
        "inputDigests": {name: _input_digest(plan, target) for name, target in inputs.items()},
        "outputDigest": _digest_repeated(*plan.output),
        "version": None if plan.version_fault else plan.version,
        "token": token,
        "password": plan.report.password if plan.report else None,
    }


def _row(row: oracle.ExpectedEnding) -> Json:
    return row._asdict() | {"ran": row.ran}


def _digest_repeated(text: str, times: int) -> str:
    return _digest(text.encode("latin-1") * times)


def _digest(data: bytes) -> str:
    return "sha256:" + hashlib.sha256(data).hexdigest()


def _plan_of(
    variant: CheckVariant, required: bool, traits: Mapping[str, Any], rng: SeededRandom
) -> CheckPlan:
    plan = passing_plan(rng, required, traits)
    variant.change(plan)
    return plan


def _build(
    variant: CheckVariant, required: bool, traits: Mapping[str, Any], rng: SeededRandom
) -> Scenario:
    return scenario_of(_plan_of(variant, required, traits, rng))


def _rarest_traits(met: Counter[Hashable], conditions: list[Hashable]) -> dict[str, Any]:
    """The traits that have met these conditions least often, the first condition counting most.

    A lie that is told only for one reason or outcome, and one trait, then still meets a case.
    """
    traits: dict[str, Any] = {}
    for trait, options in TRAITS.items():
        chosen = min(options, key=lambda option: [met[c, trait, option] for c in conditions])
        met.update((condition, trait, chosen) for condition in conditions)
        traits[trait] = chosen
        conditions = [*conditions, (trait, chosen)]
    return traits


def _features_needed(plan: CheckPlan) -> set[str]:
    """Without these, a producer cannot come to the right outcome or end the right processes."""
    lacks_something = set(plan.needs) - set(plan.capabilities)
    is_offline = plan.needs_network and plan.network == "prohibited"
    needed = {
        levels.PRECONDITIONS: not plan.enabled or lacks_something or is_offline,
        levels.INPUTS: plan.absent_inputs,
        levels.DESCENDANTS: any(step[0] == "fork" for step in plan.steps),
    }
    return {feature for feature, is_needed in needed.items() if is_needed}


def _cases() -> Cases:
    cases = Cases("producer")
    # Counted apart, so that a producer which reads no report meets the whole spread too.
    for variants, formats, is_paired in (
        (_WITHOUT_REPORT, (), True),
        (reports.VARIANTS, ("junit",), True),
        (awkward.VARIANTS, (), False),
        (reports.AWKWARD, ("junit",), False),
    ):
        met: Counter[Hashable] = Counter()
        for variant in variants:
            plain = _plan_of(variant, True, _PLAIN, SeededRandom(0, ""))
            row = oracle.row_of_run(plain)
            own = filter(None, [_FEATURE_OF_RULE.get(variant.rule)])
            needs = (*formats, *own, *_features_needed(plain))
            outcome, reason = (row.outcome, row.reason) if row else ("report", "report")
            for required in (True, False) if is_paired and variant.name not in _SLOW else (True,):
                conditions: list[Hashable] = [(outcome, reason), outcome, (outcome, required)]
                build = partial(_build, variant, required, _rarest_traits(met, conditions))
                name = f"{variant.name}/{'required' if required else 'optional'}"
                cases.add(name, variant.rule, variant.description, build, needs)
    return cases


CASES = _cases()


def explore(rng: SeededRandom, offered: frozenset[str]) -> Scenario:
    """Several variants at once, on a check with any traits."""
    traits = {trait: rng.pick(options) for trait, options in TRAITS.items()}
    plan = passing_plan(rng, not rng.flip(), traits)
    groups = [endings.ENDINGS, facts.VARIANTS, facts.VARIANTS]
    if "junit" in offered and rng.flip():
        groups.insert(0, reports.VARIANTS)
    for group in groups:
        if rng.flip():
            rng.pick(group).change(plan)
    if rng.number(0, 4) == 4:
        rng.pick(endings.OBSTACLES).change(plan)
    if oracle.is_left_open(plan):
        plan.report = None
    if _features_needed(plan) - offered:
        plan = passing_plan(rng, plan.required, traits)
    return scenario_of(plan)
