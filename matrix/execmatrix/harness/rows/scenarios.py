"""The generators' consumer scenarios as cases of a row, and as files for its command."""

from collections.abc import Callable, Iterator
from functools import partial

import msgspec

from execfixtures.case import Case, Scenario
from execfixtures.consumer import scenario_for
from execfixtures.records import AWKWARD, awkward_records, outcome_of, record
from execfixtures.seeded_random import SeededRandom
from execfixtures.suite import cases_of
from execfixtures.tables import NOT_REAL, PRESETS
from execmatrix.harness.results import Finding
from execmatrix.harness.rows.row import Row, RowCase, ScenarioCheck, Workspace
from execmatrix.protocol.consumer_files import ConsumerFiles
from execmatrix.protocol.messages import Consume, Json

_MARKS: dict[str, Json] = {"required": {}, "optional": {"required": False}} | {
    artifact: {"artifact": artifact} for artifact in NOT_REAL
}


def _every_reason(rng: SeededRandom, marks: Json) -> Scenario:
    return scenario_for([record(rng, preset, **marks) for preset in PRESETS])


def _one_among_passes(rng: SeededRandom, preset: str) -> Scenario:
    return scenario_for([record(rng), record(rng, preset), record(rng)])


def _awkward(rng: SeededRandom) -> Scenario:
    return scenario_for([each for name in AWKWARD for each in awkward_records(rng, name)])


def outcome_cases() -> list[Case]:
    """Every reason with every mark, each reason among passes, and awkward records."""
    cases = [
        (f"every-reason/{name}", f"Every reason, {name}.", partial(_every_reason, marks=marks))
        for name, marks in _MARKS.items()
    ]
    cases += [
        (name, f"One record ({name}) among passes.", partial(_one_among_passes, preset=name))
        for name in PRESETS
    ]
    cases.append(("awkward", "Records with awkward texts and numbers.", partial(_awkward)))
    return [Case(name, "consumer", "no-conversion", text, build) for name, text, build in cases]


def generated_cases(wanted: Callable[[Case], bool]) -> list[Case]:
    return list(filter(wanted, cases_of("consumer").values()))


def claim_cases() -> list[Case]:
    return generated_cases(lambda case: "claims" in case.needs)


def scenario_row(name: str, check: ScenarioCheck, cases: list[Case]) -> Row:
    def examine(case: Case, space: Workspace) -> Iterator[Finding]:
        scenario = case.build(space.rng)
        space.records += scenario.request["records"]
        yield from check(space, scenario)

    rows = [
        RowCase(
            f"{name}/{case.id.removeprefix('consumer/')}",
            case.rule,
            case.description,
            partial(examine, case),
        )
        for case in cases
        # To a command, a file without records is a damaged input. The stored cases cover that.
        if not case.id.endswith("/no-record")
    ]
    return Row(name, "consumer", rows, check)


def files_of(scenario: Scenario, space: Workspace) -> ConsumerFiles:
    return ConsumerFiles(msgspec.convert(scenario.request, Consume), space.folder)


def distinct_records(scenario: Scenario) -> list[Json]:
    return list({each["resultId"]: each for each in scenario.request["records"]}.values())


def is_real_pass(found: Json) -> bool:
    return outcome_of(found) == "pass" and found["artifactStatus"] == "real"
