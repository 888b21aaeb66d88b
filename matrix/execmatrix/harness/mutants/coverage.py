"""Rule, case, mutant: the proof that each rule's cases can fail. `nox -s mutants` runs it."""

import sys
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import click
from tabulate import tabulate

from execfixtures.case import Case
from execfixtures.suite import GOLDEN_SEED, ROLES, cases_of
from execmatrix.contract.rules.catalog import RULES
from execmatrix.contract.rules.rule import Rule
from execmatrix.harness.judges.case import judge_together, mutants_of, run_case
from execmatrix.harness.mutants.mutant import Mutant
from execmatrix.harness.mutants.runner import HONEST_COMMAND, HONEST_KIT
from execmatrix.harness.participants.config import Participant
from execmatrix.harness.results import CaseResult
from execmatrix.harness.runner import CaseRunner, progress
from execmatrix.protocol.messages import Role
from execmatrix.support.patterns import matches

_JOBS = 3


class RuleCoverage(NamedTuple):
    """A rule with its cases and the mutants that break it."""

    rule: Rule
    cases: list[Case]
    mutants: list[Mutant]


@cache
def rule_coverage() -> list[RuleCoverage]:
    by_rule = {rule.id: RuleCoverage(rule, [], []) for rule in RULES.values()}
    for role in ROLES:
        for case in cases_of(role).values():
            by_rule[case.rule].cases.append(case)
        for mutant in mutants_of(role).values():
            by_rule[mutant.breaks].mutants.append(mutant)
    return list(by_rule.values())


def mutant_command(mutant_id: str) -> tuple[str, ...]:
    return (sys.executable, "-m", "execmatrix.harness.mutants", mutant_id)


def catching_case(runner: CaseRunner, mutant: Mutant) -> Case | None:
    """The first case of the mutant's rule that fails it and names that rule."""
    cases = {c.id: c for c in cases_of(mutant.role).values() if c.rule == mutant.breaks}
    results: list[CaseResult] = []
    with runner.session(Participant(mutant.id, mutant.role, mutant_command(mutant.id))) as session:
        for case in cases.values():
            results.append(run_case(case, runner.seed, session))
            if _names(results[-1], mutant.breaks):
                return case
    judge_together(mutant.role, results)
    return next((cases[result.id] for result in results if _names(result, mutant.breaks)), None)


def _names(result: CaseResult, rule: str) -> bool:
    return any(finding.rule == rule for finding in result.findings)


def check_mutants(mutants: Sequence[Mutant], seed: int) -> dict[str, str]:
    """For each mutant that was caught, the case that did it.

    A case that our honest implementation does not pass catches nothing.
    """
    with progress(len(mutants), "mutant") as advance:
        runner = CaseRunner(seed)

        def attempt(mutant: Mutant) -> Case | None:
            case = catching_case(runner, mutant)
            advance()
            return case

        catchers = runner.side_by_side(attempt, mutants, _JOBS)
    sound: set[str] = set()
    for role in ROLES:
        if cases := {case.id: case for case in catchers if case and case.role == role}:
            results = runner.run(_honest(role), list(cases.values())).results
            sound |= {result.id for result in results if result.outcome == "pass"}
    pairs = zip(mutants, catchers, strict=True)
    return {mutant.id: case.id for mutant, case in pairs if case and case.id in sound}


def _honest(role: Role) -> Participant:
    if role == "runner":
        return Participant("execmatrix", role, HONEST_COMMAND, kit=HONEST_KIT)
    return Participant("execmatrix", role, (sys.executable, "-m", "execmatrix", "serve"))


@click.command()
@click.argument("pattern", default="*")
@click.option("--seed", default=GOLDEN_SEED, help="Varies the cases' values.")
def main(pattern: str, seed: int) -> None:
    """Run the mutants whose id fits PATTERN. Exits 1 if one survives or a rule has none."""
    if pattern == "*":
        chosen = [(link, mutant) for link in rule_coverage() for mutant in link.mutants or (None,)]
    else:
        chosen = [
            (link, m) for link in rule_coverage() for m in link.mutants if matches(pattern, m.id)
        ]
    caught = check_mutants([mutant for _, mutant in chosen if mutant], seed)
    rows = [
        (link.rule.id, len(link.cases), mutant.id, caught.get(mutant.id, "SURVIVED"))
        if mutant
        else (link.rule.id, len(link.cases), "NO MUTANT", "")
        for link, mutant in chosen
    ]
    click.echo(tabulate(rows, headers=["rule", "cases", "mutant", "caught by"]))
    rules = len({link.rule for link, _ in chosen})
    click.echo(
        f"\n{len(caught)} of {len(rows)} mutants caught, for {rules} rules, with seed {seed}"
    )
    sys.exit(0 if rows and len(caught) == len(rows) else 1)


if __name__ == "__main__":
    main()
