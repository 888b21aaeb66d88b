"""Counts, and records that are hard to pass on unchanged. Every other case checks both as well."""

from itertools import product

from execfixtures.case import Scenario
from execfixtures.consumer.model import scenario_for
from execfixtures.consumer.parts import CASES, add, among_passes, assorted
from execfixtures.records import AWKWARD, any_record, awkward_records, nth, record, subject_id
from execfixtures.seeded_random import SeededRandom
from execfixtures.tables import ARTIFACT_STATUSES, KINDS, NOT_REAL, PRESETS, TYPICAL


def _every_sort(rng: SeededRandom, outcome: str) -> Scenario:
    names = [name for name, preset in PRESETS.items() if preset.outcome == outcome]
    sorts = product(names, (True, False), ARTIFACT_STATUSES, (True, False))
    records = [
        record(
            rng,
            name,
            kind=nth(KINDS, turn),
            required=required,
            artifact=artifact,
            observed=observed,
        )
        for turn, (name, required, artifact, observed) in enumerate(sorts)
    ]
    records += (
        record(rng, names[0], kind=kind, required=required)
        for kind, required in product(KINDS, (True, False))
    )
    records += (record(rng, **traits) for name in names for traits in assorted(name))
    return scenario_for(records)


for outcome in TYPICAL:
    text = f"Every sort of {outcome} is passed on and counted as {outcome}."
    add(f"passes-on/{outcome}", "no-conversion", text, _every_sort, outcome=outcome)


def _every_preset(rng: SeededRandom, observed: bool) -> Scenario:
    return scenario_for([record(rng, name, observed=observed) for name in PRESETS])


add(
    "passes-on/nulls",
    "no-invented-fact",
    "What was not observed stays null or empty.",
    _every_preset,
    observed=False,
)
add(
    "passes-on/facts",
    "no-dropped-fact",
    "Every observed fact is passed on.",
    _every_preset,
    observed=True,
)


@CASES.case("passes-on/awkward-values", rule="no-changed-fact")
def awkward_values(rng: SeededRandom) -> Scenario:
    """Zeros, offsets, fine fractions, long or foreign text and extensions stay as they are."""
    return scenario_for([awkward for name in AWKWARD for awkward in awkward_records(rng, name)])


@CASES.case("passes-on/not-real", rule="never-raised-to-real")
def not_real(rng: SeededRandom) -> Scenario:
    """Synthetic and test-only records stay so."""
    sorts = product(TYPICAL.values(), NOT_REAL)
    return scenario_for([record(rng, name, artifact=artifact) for name, artifact in sorts])


@CASES.case("passes-on/missing-subject", rule="no-invented-record")
def missing_subject(rng: SeededRandom) -> Scenario:
    """An expected subject that is missing gets no record."""
    return scenario_for(among_passes(rng), expected=[subject_id(rng)])


@CASES.case("passes-on/lookalikes", rule="no-dropped-record")
def lookalikes(rng: SeededRandom) -> Scenario:
    """Records that differ only in their id are different records, also optional ones."""
    originals = [record(rng), record(rng, "declined", required=False), record(rng, "crash")]
    copies = [
        r | {"resultId": f"{r['resultId']}{end}"} for r in originals for end in ("a", "A", "a ")
    ]
    return scenario_for(originals + copies)


@CASES.case("counts/all-different", rule="eight-counts")
def all_different(rng: SeededRandom) -> Scenario:
    """No two outcomes have the same count, and optional and synthetic records are among them."""
    sizes = enumerate(rng.shuffled(list(TYPICAL.values())), start=3)
    records = [
        record(rng, name, required=turn != 1, artifact=nth(ARTIFACT_STATUSES, turn), observed=False)
        for size, name in sizes
        for turn in range(size)
    ]
    return scenario_for(rng.shuffled(records))


@CASES.case("counts/zeros", rule="eight-counts")
def zeros(rng: SeededRandom) -> Scenario:
    """An outcome without a record has the count 0."""
    return scenario_for([record(rng)])


@CASES.case("unknown-keys", rule="gate-opens")
def unknown_keys(rng: SeededRandom) -> Scenario:
    """A key that the protocol lacks is ignored."""
    known = scenario_for(among_passes(rng))
    return Scenario(known.request | {"comment": "nightly"}, known.expected)


@CASES.case("counts/long-run", rule="eight-counts")
def long_run(rng: SeededRandom) -> Scenario:
    """Hundreds of mixed records are all counted and passed on."""
    return scenario_for([any_record(rng) for _ in range(300)])


def _duplicated(rng: SeededRandom, names: tuple[str, ...]) -> Scenario:
    records = [record(rng, name) for name in names]
    reordered = [
        {
            key: dict(reversed(v.items())) if isinstance(v, dict) else v
            for key, v in reversed(r.items())
        }
        for r in records
    ]
    return scenario_for([records[0], *records, *reordered])


add(
    "duplicates/passes",
    "duplicates-count-once",
    "Identical passes count once, and satisfy.",
    _duplicated,
    names=("pass", "pass"),
)
add(
    "duplicates/every-outcome",
    "duplicates-count-once",
    "Duplicates count once, in whatever order their keys are.",
    _duplicated,
    names=tuple(TYPICAL.values()),
)
