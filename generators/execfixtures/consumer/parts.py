"""What the consumer's cases are made of."""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta

from execfixtures.case import Cases, Json, case_adder
from execfixtures.records import ASSUMPTION, edited, nth, record, subject_id, time_at
from execfixtures.seeded_random import SeededRandom
from execfixtures.tables import ARTIFACT_STATUSES, KINDS, NOT_REAL, TYPICAL

CASES = Cases("consumer")
add = case_adder(CASES)

# Long past and far ahead: a consumer that reads its own clock is wrong about one of them.
PAST_YEAR, FUTURE_YEAR = 2021, 2071
# Today and a last day, where one part of the date alone gives the wrong order.
TURNS_OF_THE_CALENDAR = {
    "last-month": ("2071-10-01", "2071-09-30"),
    "next-month": ("2021-01-31", "2021-02-01"),
    "new-years-eve": ("2071-01-01", "2070-12-31"),
    "far-ahead": ("2021-12-31", "9999-01-01"),
}
LONG_RUN = 1100
# Each outcome once, as a record that is no real pass.
BLOCKERS: dict[str, Json] = {
    outcome: {"preset": name} for outcome, name in TYPICAL.items() if outcome != "pass"
} | {f"{artifact}-pass": {"artifact": artifact} for artifact in NOT_REAL}
# Checks may be missing behind these. The contract says of no-checks that only an entry which names
# the reason covers it, and leaves a gate free to ask the same for the other two.
HIDING_CHECKS = ("no-checks", "incomplete", "unreadable-source")
NAMES = {
    "non-ascii": "Tests/Größe.py::test_支払い_🙂",
    "punctuated": 'test_parse[a.b+(c)|^$?]\\d "quoted" <b>&amp;',
    "spaced": " two  words\tand a\nline break ",
    "long": "very/" * 120 + "long",
    "built-in": "constructor",
}


def assorted(preset: str) -> list[Json]:
    """The traits of one record for each kind, among which the other traits take turns."""
    return [
        {
            "preset": preset,
            "subject": f"{nth(('größe', 'size', 'size'), turn // 2)}/{preset}/{kind}",
            "kind": kind,
            "artifact": nth(ARTIFACT_STATUSES, turn),
            "observed": turn % 4 == 1,
        }
        for turn, kind in enumerate(KINDS)
    ]


def among_passes(rng: SeededRandom, *records: Json, place: int = 1) -> list[Json]:
    """The records before (place 0), between (1) or after (2) two real passes."""
    passes = [record(rng, observed=False), record(rng, observed=False)]
    return [*passes[:place], *records, *passes[place:]]


def unusual_passes_of(rng: SeededRandom) -> list[Json]:
    """Real passes with facts that tempt a consumer to doubt them."""
    odd: Json = {"exitCode": 10, "durationMs": 0, "origin": None, "reason.message": "error: fail"}
    return [edited(record(rng), {path: value}) for path, value in odd.items()]


def for_revision(records: Iterable[Json], revision: str | None) -> list[Json]:
    return [edited(record, {"subject.revision": revision}) for record in records]


def attempts(rng: SeededRandom, *all_traits: Json) -> list[Json]:
    """Records of one subject and revision, whose numbers, times and order all agree."""
    subject, start = subject_id(rng), rng.number(0, 10**10)
    records = for_revision((record(rng, **t, subject=subject) for t in all_traits), rng.token(40))
    for number, attempt in enumerate(records, start=1):
        attempt |= {"configuration": {"attempt": number}, "origin": None}
        if attempt["startedAt"]:
            began = start + 60_000 * number
            ended = began + int(attempt["durationMs"]) + 1
            attempt |= {"startedAt": time_at(began), "completedAt": time_at(ended)}
    return records


def claim(
    rng: SeededRandom,
    *evidence: str,
    accepts: Sequence[str] = (ASSUMPTION,),
    expires: str | None = None,
) -> Json:
    """With `expires`, the claim has a waiver."""
    waiver = expires and {"owner": "platform team", "reason": "accepted risk", "expires": expires}
    return {
        "id": f"claim-{rng.token(8)}",
        "evidence": list(evidence),
        "assumptions": list(accepts),
        "waiver": waiver,
    }


def claim_on(rng: SeededRandom, evidence: Sequence[Json], expires: str | None = None) -> Json:
    return claim(rng, *dict.fromkeys(r["subject"]["id"] for r in evidence), expires=expires)


def toleration(outcome: str, **narrowed: str | None) -> Json:
    everything = dict.fromkeys(("subject", "message", "reasonCode", "expires"))
    return {"outcome": outcome} | everything | narrowed


def day_in(rng: SeededRandom, year: int) -> str:
    return days_after(f"{year}-01-01", rng.number(0, 364))


def days_after(day: str, days: int) -> str:
    return (date.fromisoformat(day) + timedelta(days)).isoformat()
