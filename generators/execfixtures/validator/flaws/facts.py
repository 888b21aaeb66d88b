"""Facts that are misspelled, made up or at odds with each other."""

from collections.abc import Iterator
from itertools import product

from execfixtures.records import nth
from execfixtures.situations import PROCESS_FACTS
from execfixtures.validator.flaws.flaw import HEX, THREE, TYPE, Flaw, setting

_NOON = "2025-03-01T12:00:00Z"
_NO_TIMES = {
    "no-zone": "2025-03-01T12:00:00", "space": "2025-03-01 12:00:00Z", "date-only": "2025-03-01",
    "offset-without-colon": "2025-03-01T12:00:00+0000", "no-seconds": "2025-03-01T12:00Z",
    "no-such-day": "2025-02-29T12:00:00Z", "hour-25": "2025-03-01T25:00:00Z", "empty": "",
}  # fmt: skip
_BACKWARDS = {
    "by-an-hour": "2025-03-01T11:00:00Z",
    "by-a-millisecond": "2025-03-01T11:59:59.999Z",
    "hidden-by-an-offset": "2025-03-01T13:30:00+02:00",
}
_NO_DIGESTS = {
    "no-prefix": HEX, "short": f"sha256:{HEX[1:]}", "long": f"sha256:{HEX}0",
    "upper-case": f"sha256:{HEX.upper()}", "other-hash": f"sha512:{HEX}",
}  # fmt: skip
_MADE_UP = dict(zip(PROCESS_FACTS, (_NOON, _NOON, 0, 127, "SIGKILL", f"sha256:{HEX}"), strict=True))


def flaws() -> Iterator[Flaw]:
    unlaunched = (
        "missing-tool",
        "disabled",
        "missing-capability",
        "not-reached",
        "ambiguous-before-launch",
    )
    for name, (key, value) in product(unlaunched, _MADE_UP.items()):
        yield setting(("no-process-no-facts",), f"{name}-with-{key}", name, key, value)
    yield setting(("no-process-no-facts",), "disabled-exits-0", "disabled", "exitCode", 0)
    for name, code in {"timeout-after-launch": 137, "crash": 139, "cancellation": 0}.items():
        yield setting(("exit-or-signal",), name, name, "exitCode", code)
    yield setting(("exit-or-signal",), "unresolved", "ambiguous-value", "signal", "SIGTERM")
    ends = (("startedAt", "completedAt"), ("completedAt", "startedAt"))
    for turn, ((label, time), (key, other)) in enumerate(product(_NO_TIMES.items(), ends)):
        yield setting(
            ("rfc3339-time",), f"{key}-{label}", nth(THREE, turn), key, time, **{other: None}
        )
    for name, (label, time) in zip(THREE, _BACKWARDS.items(), strict=True):
        text = f"A record that starts at {_NOON} and ends at {time}."
        yield Flaw(("time-order",), label, text, name, {"startedAt": _NOON, "completedAt": time})
    places = ("outputDigest", "origin.digest", "inputDigests.lockfile")
    for turn, (path, (label, digest)) in enumerate(product(places, _NO_DIGESTS.items())):
        yield setting(("sha256-digest",), f"{path}-{label}", nth(THREE, turn), path, digest)
    facts = ("tool.id", "tool.version", "tool.source", "producer.version", "subject.revision")
    for turn, (path, word) in enumerate(product(facts, ("unknown", ""))):
        rules = ("no-placeholder",) if word else ("no-placeholder", TYPE)
        yield setting(rules, f"{path}-{word or 'empty'}", nth(THREE, turn), path, word)
    zeros = "sha256:" + "0" * 64
    yield setting(("no-placeholder",), "all-zero-revision", "pass", "subject.revision", zeros)
