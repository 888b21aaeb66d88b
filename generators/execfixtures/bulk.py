"""Any number of valid records that look like a large project's run."""

import json
from collections.abc import Iterator
from itertools import islice

from execfixtures.records import MODULES, edited, record, time_at
from execfixtures.seeded_random import SeededRandom
from execfixtures.tables import KINDS, NOT_PASSING

# Building a record costs many times more than filling in the blanks of one that is written out.
_FORMS = 997
_BLOCK = 1000
_NAMES = ("accepts", "rejects", "round_trips", "retries", "größe", "handles[a-b]", "支払い")


def bulk_lines(seed: int, count: int, artifact: str = "synthetic") -> Iterator[bytes]:
    """JSON Lines in blocks. A larger count only adds to the records of a smaller one."""
    lines = islice(_lines(seed, artifact), count)
    while block := "".join(islice(lines, _BLOCK)):
        yield block.encode()


def _lines(seed: int, artifact: str) -> Iterator[str]:
    rng, forms = SeededRandom(seed, "bulk"), list[str]()
    revision, clock, number = rng.token(40), rng.number(0, 10**10), 0
    started = time_at(clock)
    while True:
        if number < _FORMS:
            forms.append(_form(rng, revision, artifact))
        token = rng.token(64)
        microseconds = int(token[:5], 16) >> int(token[5], 16) // 2
        clock += microseconds // 1000 + 1
        completed = time_at(clock)
        yield forms[number % _FORMS] % {
            "id": token[40:],
            "number": number,
            "started": started,
            "completed": completed,
            "duration": microseconds / 1000,
            "digest": token[::-1],
        }
        started, number = completed, number + 1


def _form(rng: SeededRandom, revision: str, artifact: str) -> str:
    """A record's line, with blanks for what differs between executions."""
    kind = rng.pick(KINDS) if rng.number(0, 4) == 0 else "test"
    model = record(
        rng,
        rng.pick(NOT_PASSING) if rng.number(0, 6) == 0 else "pass",
        f"tests/test_{rng.pick(MODULES)}.py::test_{rng.pick(_NAMES)}_%(number)s",
        kind=kind,
        required=rng.number(0, 19) > 0,
        artifact=artifact,
    )
    blanks = {
        "resultId": "%(id)s",
        "startedAt": "%(started)s",
        "completedAt": "%(completed)s",
        "durationMs": "%(duration)s",
        "outputDigest": "sha256:%(digest)s",
    }
    changes: dict[str, object] = {key: blank for key, blank in blanks.items() if model[key]}
    changes |= {"subject.revision": revision, "assumptions": [], "limitations": []}
    if model.get("status") == "pass":
        changes["reason.message"] = None
    if model.get("status") == "timeout":
        changes["resourceLimits.timeoutMs"] = None
    if rng.flip():
        # An adapted record knows its source, but little of the process.
        unknown = (
            "startedAt",
            "completedAt",
            "exitCode",
            "signal",
            "outputDigest",
            "tool.version",
            "tool.source",
            "resourceLimits.timeoutMs",
        )
        changes |= dict.fromkeys(unknown) | {"inputDigests": {}, "configuration": {}}
        changes["origin.locator"] = "/checks/%(number)s"
    else:
        changes["origin"] = None
    line = json.dumps(edited(model, changes), ensure_ascii=False, separators=(",", ":"))
    return line.replace('"%(duration)s"', "%(duration)s") + "\n"
