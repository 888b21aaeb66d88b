"""The verdict when subjects are expected."""

from execfixtures.case import Json, Scenario
from execfixtures.consumer.model import scenario_for
from execfixtures.consumer.parts import (
    CASES,
    NAMES,
    add,
    among_passes,
)
from execfixtures.records import nth, record, subject_id
from execfixtures.seeded_random import SeededRandom
from execfixtures.tables import KINDS, NOT_PASSING, NOT_REAL


def _expected_optional(rng: SeededRandom, traits: Json, place: int = 1) -> Scenario:
    subject = subject_id(rng)
    optional = record(rng, **traits, subject=subject, required=False)
    return scenario_for(among_passes(rng, optional, place=place), expected=[subject])


_EXPECTED = {name: {"preset": name} for name in NOT_PASSING} | {
    f"{artifact}-pass": {"artifact": artifact} for artifact in NOT_REAL
}
for turn, (label, traits) in enumerate(_EXPECTED.items()):
    varied = traits | {"kind": nth(KINDS, turn), "observed": turn % 3 == 0}
    text = f"An optional record ({label}) blocks if its subject is expected."
    add(
        f"expected/optional/{label}",
        "expected-is-required",
        text,
        _expected_optional,
        traits=varied,
    )


@CASES.case("expected/optional/real-pass", rule="gate-opens")
def expected_optional_pass(rng: SeededRandom) -> Scenario:
    """An expected subject's optional pass is the required record that a gate needs."""
    subject = subject_id(rng)
    return scenario_for([record(rng, subject=subject, required=False)], expected=[subject])


@CASES.case("expected/all-present", rule="optional-never-blocks")
def all_present(rng: SeededRandom) -> Scenario:
    """All expected subjects pass; further subjects may be there, and stay optional."""
    records = [record(rng, subject=name) for name in NAMES.values()]
    unexpected = [record(rng), record(rng, "assertion-failure", required=False)]
    return scenario_for(records + unexpected, expected=list(NAMES.values()))


@CASES.case("expected/named-twice", rule="gate-opens")
def named_twice(rng: SeededRandom) -> Scenario:
    """A subject that is expected twice needs one record."""
    return scenario_for([record(rng, subject="unit")], expected=["unit", "unit"])


@CASES.case("expected/missing/beside-a-repeat", rule="expected-is-present")
def beside_a_repeat(rng: SeededRandom) -> Scenario:
    """Two records of one expected subject do not make up for another subject."""
    return scenario_for([record(rng, subject="unit") for _ in range(2)], expected=["unit", "lint"])


@CASES.case("expected/optional/beside-a-pass", rule="expected-is-required")
def beside_a_pass(rng: SeededRandom) -> Scenario:
    """All records of an expected subject are required, also one between two of its passes."""
    records = [record(rng, n, "unit", required=n == "pass") for n in ("pass", "crash", "pass")]
    return scenario_for(records, expected=["unit"])


def _missing(rng: SeededRandom, present: str, absent: str, place: int) -> Scenario:
    token = rng.token(6)
    records = among_passes(rng, record(rng, subject=present.format(token)))
    expected = [records[0]["subject"]["id"], records[2]["subject"]["id"]]
    expected.insert(place, absent.format(token))
    return scenario_for(records, expected=expected)


# A subject that is present, and one that is expected.
_NEAR_MISSES = {
    "unrelated": ("lint-{}", "integration-{}"),
    "prefix": ("unit-{}::test_one", "unit-{}"),
    "suffix": ("tests/unit-{}", "unit-{}"),
    "longer": ("unit-{}", "unit-{}::test_one"),
    "letter-case": ("unit-{}", "Unit-{}"),
    "brackets": ("unit-{}a", "unit-{}[ab]"),
    "non-ascii": ("große-{}", "größe-{}"),
    "decomposed": ("cafe\u0301-{}", "caf\u00e9-{}"),
    "padded": ("unit-{} ", "unit-{}"),
    "built-in": ("unit-{}", "constructor"),
}
for turn, (label, (present, absent)) in enumerate(_NEAR_MISSES.items()):
    text = f"{absent.format('N')} is expected, and {present.format('N')} does not stand in for it."
    add(
        f"expected/missing/{label}",
        "expected-is-present",
        text,
        _missing,
        present=present,
        absent=absent,
        place=turn % 3,
    )


@CASES.case("expected/missing/only-one", rule="expected-is-present")
def only_expected_missing(rng: SeededRandom) -> Scenario:
    """The one expected subject has no record."""
    return scenario_for(among_passes(rng), expected=[subject_id(rng)])


@CASES.case("expected/missing/last-of-many", rule="expected-is-present")
def last_of_many_missing(rng: SeededRandom) -> Scenario:
    """Of 300 expected subjects, only the last has no record."""
    expected = [subject_id(rng) for _ in range(300)]
    records = [record(rng, subject=name, observed=False) for name in expected[:-1]]
    return scenario_for(records, expected=expected)
