"""The suites that were released. Their digests are pinned in a file that no generator writes."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

import msgspec

from execfixtures.case import Case
from execfixtures.suite import (
    GOLDEN_SEED,
    ROLES,
    SUITE_VERSION,
    cases_of,
    combined_digest,
    suite_digest,
)
from execmatrix.harness.cases.exploration import is_explored
from execmatrix.harness.platforms import Platform, lacking_on
from execmatrix.harness.results import SuiteVersion
from execmatrix.protocol.messages import Role
from execmatrix.support.errors import ExecmatrixError
from execmatrix.support.files import write_atomically

PINS = Path(__file__).with_name("released-suites.json")


class ReleasedSuite(msgspec.Struct, frozen=True, rename="camel", omit_defaults=True):
    """One role's cases. `sizes` counts them by the formats and capabilities that they need."""

    release: str
    digest: str
    # Of each case's id and rule.
    listing_digest: str
    sizes: Mapping[str, int]
    # The same count of those that Windows cannot stage.
    posix_sizes: Mapping[str, int] = {}

    def is_listed_by(self, ids_and_rules: Iterable[tuple[str, str]]) -> bool:
        """Whether these are exactly its cases, explored ones aside."""
        listed = [pair for pair in ids_and_rules if not is_explored(pair[0])]
        is_as_long = len(listed) == sum(self.sizes.values())
        return is_as_long and combined_digest(dict(listed)) == self.listing_digest

    def cases_beyond(self, offered: frozenset[str], platform: Platform) -> int:
        """How many cases need something that is not offered, or that the system lacks."""
        impossible = self.posix_sizes if platform == "windows" else {}
        return sum(
            size if set(needs.split()) - offered else impossible.get(needs, 0)
            for needs, size in self.sizes.items()
        )


def _read_pins(path: Path) -> dict[str, dict[Role, ReleasedSuite]]:
    return msgspec.json.decode(path.read_bytes(), type=dict[str, dict[Role, ReleasedSuite]])


RELEASED_SUITES: Mapping[tuple[str, Role], ReleasedSuite] = {
    (version, role): suite
    for version, suites in _read_pins(PINS).items()
    for role, suite in suites.items()
}


def released_suite(suite: SuiteVersion, role: Role) -> ReleasedSuite | None:
    released = RELEASED_SUITES.get((suite.version, role))
    return released if released and released.digest == suite.digest else None


def roles_changed_since_release(path: Path) -> list[Role] | None:
    """The roles whose cases differ from the pins of this suite version. None if it has no pins."""
    pinned = _read_pins(path).get(SUITE_VERSION)
    if pinned is None:
        return None
    return [
        role for role in ROLES if role not in pinned or pinned[role].digest != suite_digest(role)
    ]


def _sizes(cases: Iterable[Case]) -> dict[str, int]:
    return dict(Counter(" ".join(sorted(case.needs)) for case in cases))


def pin_suite(path: Path, release: str) -> None:
    """Add the current suite to the pins. A pin is never replaced."""
    pins = _read_pins(path)
    if SUITE_VERSION in pins:
        raise ExecmatrixError(f"suite {SUITE_VERSION} is pinned already; raise SUITE_VERSION")
    if any(suite.release == release for suites in pins.values() for suite in suites.values()):
        raise ExecmatrixError(f"release {release} has a suite already; raise its version first")
    pins[SUITE_VERSION] = {
        role: ReleasedSuite(
            release,
            suite_digest(role),
            combined_digest({case.id: case.rule for case in cases_of(role).values()}),
            _sizes(cases_of(role).values()),
            _sizes(c for c in cases_of(role).values() if lacking_on("windows", c, GOLDEN_SEED)),
        )
        for role in ROLES
    }
    write_atomically(path, msgspec.json.format(msgspec.json.encode(pins)) + b"\n")
