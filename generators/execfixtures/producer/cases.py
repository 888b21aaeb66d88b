"""The producer's cases: each variant as a request, a probe plan and an expected answer."""

import hashlib
from collections import Counter
from collections.abc import Hashable, Mapping
from functools import partial
from typing import Any

from execfixtures.case import FOLDER, Cases, Json, Scenario
from execfixtures.producer import endings, facts, oracle, reports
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
# Each takes a second or more, and has an outcome that other variants reach both ways.
_SLOW = ("deadline-ignored", "leaves-a-deaf-child", "takes-a-while", "output-stays-open")
_PLAIN = {trait: options[0] for trait, options in TRAITS.items()}


def scenario_of(plan: CheckPlan) -> Scenario:
    rng = plan.rng
    tool, token = f"check-{rng.token(6)}", rng.token(20)
    report_path = f"{rng.token()}.xml"
    report = report_text(plan.report) if plan.report else None
    files = {name: text.encode("latin-1") for name, (text, _) in plan.inputs.items()}
    if plan.report and plan.report.left_over:
        files[report_path] = junit([PlannedTest(f"test_{rng.token()}", "", 1)]).encode()
    if plan.launch_fault == "spawn-denied":
        files[tool] = b"#!/bin/sh\n"
    steps: list[Step] = [["write", 2, f"{rng.token()}\n", 1], ["write", 1, *plan.output]]
    if report is not None:
        steps.append(["save", f"{FOLDER}/{report_path}", report])
    if plan.report and plan.report.state == "backdated":
        steps.append(["backdate", f"{FOLDER}/{report_path}", rng.number(600, 100_000)])
    steps += [["sleep", _LEAST_MILLISECONDS], *plan.steps]
    if plan.ending.on_term:
        steps.append(["trap", plan.ending.on_term])
    probe_plan = {
        "tool": None if plan.launch_fault in ("executable-missing", "spawn-denied") else tool,
        "steps": [*steps, ["ready"], plan.ending.step],
        "versionSteps": _version_steps(plan, tool),
        "repeatedFiles": {name: times for name, (_, times) in plan.inputs.items() if times > 1},
        "deadlinePasses": plan.ending.deadline and not oracle.obstacle(plan),
        "cancelAfter": [] if oracle.obstacle(plan) else list(plan.ending.cancel_after),
        "runs": plan.runs,
        "restart": plan.restart,
    }
    environment = {"capabilities": plan.capabilities, "network": plan.network}
    check = _check(plan, tool, token, report_path)
    request = {"type": "produce", "check": check, "environment": environment}
    return Scenario(
        request, {"plan": probe_plan, "truth": _expected_answer(plan, token, report)}, files
    )


def _check(plan: CheckPlan, tool: str, token: str, report_path: str) -> Json:
    rng = plan.rng
    probe = [f"{'.' if plan.relative_command else FOLDER}/{tool}", "-I", "-S", f"{FOLDER}/{PROBE}"]
    too_long = [TOO_LONG] if plan.launch_fault == "spawn-failed" else []
    version_command = [*probe, "--version"]
    if plan.version_fault == "missing":
        version_command[0] = f"{FOLDER}/check-{rng.token(6)}"
    version_timeout_ms = rng.number(100, 150) * (1 if plan.version_fault == "hangs" else 5000)
    return {
        "subject": {"id": plan.subject, "kind": plan.kind, "revision": plan.revision},
        "command": [*probe, f"--token={token}", *plan.arguments, *too_long],
        "folder": FOLDER,
        "versionCommand": version_command if plan.version else None,
        "versionTimeoutMs": version_timeout_ms if plan.version else None,
        "inputs": [*plan.inputs, *plan.absent_inputs],
        "timeoutMs": rng.number(250, 350) if plan.ending.deadline else plan.timeout_ms,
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


def _version_steps(plan: CheckPlan, tool: str) -> list[Step]:
    banner: Step = ["write", 1, f"{tool} {plan.version}\n", 1]
    steps: dict[str | None, list[Step]] = {
        "fails": [banner, ["exit", 1]],
        "crashes": [banner, ["die", "SIGSEGV"]],
        "hangs": [banner, ["linger"]],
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
    return {
        "launched": not oracle.obstacle(plan),
        "run": run and _row(run),
        "entries": entries,
        "reportDigest": None if report is None else _digest(report.encode()),
        "inputDigests": {name: _digest_repeated(*text) for name, text in plan.inputs.items()},
        "outputDigest": _digest_repeated(*plan.output),
        "version": None if plan.version_fault else plan.version,
        "token": token,
        "password": plan.report.password if plan.report else None,
    }


def _row(row: oracle.OutcomeRow) -> Json:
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


def _cases() -> Cases:
    cases = Cases("producer")
    # Counted apart, so that a producer which reads no report meets the whole spread too.
    for variants, needs in ((_WITHOUT_REPORT, ()), (reports.VARIANTS, ("junit",))):
        met: Counter[Hashable] = Counter()
        for variant in variants:
            row = oracle.row_of_run(_plan_of(variant, True, _PLAIN, SeededRandom(0, "")))
            outcome, reason = (row.outcome, row.reason) if row else ("report", "report")
            for required in (True,) if variant.name in _SLOW else (True, False):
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
    return scenario_of(plan)
