"""Hypothesis strategies for records in plain JSON. No golden byte comes from them."""

from datetime import datetime, timedelta, timezone

from hypothesis import strategies as st

from execfixtures.case import Json
from execfixtures.records import ABSENT, edited, field_paths, record, value_at, with_preset
from execfixtures.seeded_random import SeededRandom
from execfixtures.tables import (
    ARTIFACT_STATUSES,
    CANDIDATES,
    KINDS,
    OUTCOMES,
    PRESETS,
    STAGES,
)
from execfixtures.validator.invalid import FLAWS

_TEXT = st.text(max_size=12)
_NAMES = st.text(min_size=1, max_size=12)
# The digit keeps it from being a placeholder in anybody's list.
_FACTS = _TEXT.map("{}1".format)
_DIGESTS = st.binary(min_size=32, max_size=32).map(lambda raw: f"sha256:{raw.hex()}")
_MILLISECONDS = st.integers(0, 10**12) | st.floats(0, 10**12)
_ZONES = st.integers(-1439, 1439).map(lambda minutes: timezone(timedelta(minutes=minutes)))
_INSTANTS = st.datetimes(datetime(1971, 1, 1), datetime(2200, 1, 1), timezones=_ZONES)
_SCALARS = st.none() | st.booleans() | st.integers(-(2**53), 2**53) | st.floats(-1e15, 1e15) | _TEXT
_VALUES = st.recursive(
    _SCALARS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_TEXT, inner, max_size=3),
    max_leaves=4,
)
_FIELDS: dict[str, st.SearchStrategy[object]] = {
    "producer.id": _NAMES,
    "producer.version": _FACTS,
    "subject.id": _NAMES,
    "subject.kind": st.sampled_from(KINDS),
    "subject.revision": _FACTS,
    "required": st.booleans(),
    "reason.message": _TEXT,
    "durationMs": _MILLISECONDS,
    "tool.id": _FACTS,
    "tool.version": _FACTS,
    "tool.source": _FACTS,
    "inputDigests": st.dictionaries(_NAMES, _DIGESTS, max_size=2),
    "outputDigest": _DIGESTS,
    "configuration": st.dictionaries(_TEXT, _VALUES, max_size=3),
    "resourceLimits.timeoutMs": _MILLISECONDS,
    "assumptions": st.lists(_NAMES, max_size=2),
    "limitations": st.lists(_NAMES, max_size=2),
    "artifactStatus": st.sampled_from(ARTIFACT_STATUSES),
    "origin": st.none()
    | st.fixed_dictionaries(
        {
            "format": _NAMES,
            "digest": _DIGESTS,
            "locator": st.none() | _TEXT,
            "value": st.none() | _TEXT,
        }
    ),
}
_ENDINGS: st.SearchStrategy[Json] = st.one_of(
    st.just({}),
    st.integers(-1, 255).map(lambda code: {"exitCode": code, "signal": None}),
    st.sampled_from(("SIGKILL", "SIGUSR1")).map(lambda name: {"exitCode": None, "signal": name}),
)
_WORDS = (
    *OUTCOMES, *STAGES, *dict.fromkeys(preset.reason for preset in PRESETS.values()),
    "execution-result/v1", "invocation-error/v1", "migration-unresolved/v1",
    "", " ", "unknown", "Unknown", "SIGKILL", "2025-03-01T12:00:00Z", "sha256:" + "0" * 64,
)  # fmt: skip


@st.composite
def valid_records(draw: st.DrawFn) -> Json:
    """Any record that keeps every rule. Its id comes from its content, so that ids never clash."""
    name = draw(st.sampled_from(list(PRESETS)))
    built = record(SeededRandom(0, name), name, observed=draw(st.booleans()))
    paths = draw(st.lists(st.sampled_from(list(_FIELDS)), unique=True))
    changes = {path: draw(_FIELDS[path]) for path in paths} | draw(_ENDINGS)
    if draw(st.booleans()):
        start, end = sorted([draw(_INSTANTS), draw(_INSTANTS)])
        changes |= {"startedAt": start.isoformat(), "completedAt": end.isoformat()}
    built = with_preset(edited(built, changes), name)
    if "candidates" in built:
        built["candidates"] = sorted(draw(st.sets(st.sampled_from(CANDIDATES), min_size=2)))
    return built | {"resultId": SeededRandom(0, ascii(built)).token(24)}


@st.composite
def nearly_valid_records(draw: st.DrawFn) -> Json:
    """A valid record after one edit, which usually breaks a rule and sometimes only comes close."""
    if draw(st.booleans()):
        flaw = draw(st.sampled_from([flaw for flaw in FLAWS if flaw.changes]))
        return flaw.record(SeededRandom(0, flaw.name))
    original = draw(valid_records())
    path = draw(st.sampled_from([*field_paths(original), "status", "candidates", "tool.extra"]))
    words = st.sampled_from(_WORDS)
    replacements = [st.just(ABSENT), words, st.lists(words, max_size=3), _VALUES]
    if path in field_paths(original) and isinstance(held := value_at(original, path), str):
        replacements.append(_misspellings(held))
    return edited(original, {path: draw(st.one_of(replacements))})


def _misspellings(text: str) -> st.SearchStrategy[str]:
    return st.builds(
        lambda place, cut, added: text[:place] + added + text[place + cut :],
        st.integers(0, len(text)),
        st.integers(0, 1),
        st.sampled_from(["", *"09٣aAzZ \n:+-."]),
    )
