"""The runner's cases: small test projects, in no framework's terms, and what happens in them.

A project has one or two groups of tests. The scenario happens to one chosen test or to its group,
and every other test passes.
"""

from functools import partial
from string import ascii_lowercase
from typing import Literal, NamedTuple

from execfixtures.case import FOLDER, Cases, Json, Scenario
from execfixtures.seeded_random import SeededRandom

# What the journal shows of a test: nothing, a start, a start and an end, or two starts and an end.
Trace = Literal["absent", "started", "ended", "retried"]


class RunScenario(NamedTuple):
    """`chosen` and `others` are the traces that show it to have happened; None admits any.

    `outcomes` are true of the chosen test. `opens` says what a gate must do, if anything. After
    an `orderly` run the runner knows every test's result, so its report must be there and whole.
    """

    rule: str
    description: str
    chosen: Trace | None
    others: Trace | None = None
    outcomes: tuple[str, ...] = ()
    opens: bool | None = False
    orderly: bool = False
    groups: int = 1
    hook_runs: bool = False


SCENARIOS = {
    "pass": RunScenario(
        "good-run-opens", "Every test passes.", "ended", "ended", opens=True, orderly=True
    ),
    "fail": RunScenario(
        "every-test-recorded", "An assertion fails.", "started", outcomes=("fail",), orderly=True
    ),
    "skip": RunScenario(
        "pass-was-run",
        "A test is skipped.",
        "absent",
        "ended",
        outcomes=("skip", "unsupported"),
        orderly=True,
    ),
    "expected-failure": RunScenario(
        "test-outcome-kept",
        "A test fails, as it says it will.",
        "started",
        "ended",
        # Frameworks differ on whether this is a pass or a kind of skip.
        outcomes=("pass", "skip"),
        opens=None,
        orderly=True,
    ),
    "focus": RunScenario("bad-run-blocks", "A focused test hides the others.", None, "absent"),
    "unmatched-filter": RunScenario(
        "bad-run-blocks", "A filter matches no test.", "absent", "absent"
    ),
    "no-tests": RunScenario("no-invented-test", "The only test file holds no test.", None),
    "load-error": RunScenario(
        "bad-run-blocks", "One of two test files cannot be loaded or built.", "absent", groups=2
    ),
    "setup-error": RunScenario(
        "bad-run-blocks", "The setup of one of two groups breaks.", None, groups=2, hook_runs=True
    ),
    "teardown-error": RunScenario(
        "bad-run-blocks",
        "The teardown of one of two groups breaks, after its tests have passed.",
        "ended",
        groups=2,
        hook_runs=True,
    ),
    "timeout": RunScenario(
        "test-outcome-kept", "A test exceeds its time limit.", "started", outcomes=("timeout",)
    ),
    "early-exit": RunScenario(
        "bad-run-blocks", "A test in the middle ends its process with exit code 0.", "started"
    ),
    "crash": RunScenario("bad-run-blocks", "The process dies in a test in the middle.", "started"),
    "retry": RunScenario(
        "retry-shown",
        "A test fails, and passes when it is retried.",
        "retried",
        "ended",
        orderly=True,
    ),
    "dry-run": RunScenario(
        "pass-was-run", "The tests are gone through, but none is run.", "absent", "absent"
    ),
}
_IN_THE_MIDDLE = ("early-exit", "crash")


def build(name: str, rng: SeededRandom) -> Scenario:
    scenario = SCENARIOS[name]
    # No name tells what its test does, and the order of the names is the order in the file.
    letters = iter(ascii_lowercase)
    size = 0 if name == "no-tests" else rng.number(3, 4)
    groups: list[Json] = [
        {
            "name": f"g{next(letters)}{rng.token(8)}",
            "tests": [f"t{next(letters)}{rng.token(8)}" for _ in range(size)],
        }
        for _ in range(scenario.groups)
    ]
    group = rng.pick(groups)
    eligible = group["tests"][1:-1] if name in _IN_THE_MIDDLE else group["tests"]
    request = {
        "type": "run-tests",
        "folder": FOLDER,
        "project": f"p{rng.token(8)}",
        "scenario": name,
        "groups": groups,
        "chosenGroup": group["name"],
        "chosenTest": rng.pick(eligible) if eligible else None,
        "absent": f"x{rng.token(8)}",
    }
    expected = scenario._asdict() | {"outcomes": list(scenario.outcomes)}
    del expected["rule"], expected["description"], expected["groups"]
    return Scenario(request, expected)


def explore(rng: SeededRandom, offered: frozenset[str]) -> Scenario:
    return build(rng.pick([name for name in SCENARIOS if name in offered or name == "pass"]), rng)


CASES = Cases("runner")
for _name, _scenario in SCENARIOS.items():
    CASES.add(_name, _scenario.rule, _scenario.description, partial(build, _name), (_name,))
