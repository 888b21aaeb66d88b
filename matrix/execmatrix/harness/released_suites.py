"""What is known of the suites of earlier releases, whose cases this release no longer has."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from execfixtures.suite import combined_digest
from execmatrix.harness.exploration import is_explored
from execmatrix.harness.results import Suite
from execmatrix.protocol.messages import Role


class ReleasedSuite(NamedTuple):
    """One role's cases. `sizes` counts them by the formats and capabilities that they need."""

    release: str
    digest: str
    # Of each case's id and rule.
    listing_digest: str
    sizes: Mapping[str, int]

    def is_listed_by(self, ids_and_rules: Iterable[tuple[str, str]]) -> bool:
        """Whether these are exactly its cases, explored ones aside."""
        listed = [pair for pair in ids_and_rules if not is_explored(pair[0])]
        is_as_long = len(listed) == sum(self.sizes.values())
        return is_as_long and combined_digest(dict(listed)) == self.listing_digest

    def cases_beyond(self, offered: frozenset[str]) -> int:
        """How many cases need something that is not offered."""
        return sum(size for needs, size in self.sizes.items() if set(needs.split()) - offered)


RELEASED_SUITES: Mapping[tuple[str, Role], ReleasedSuite] = {
    ("1.0.0", "producer"): ReleasedSuite(
        "0.1.0",
        "sha256:783c216eeafccd04afc690db238510a037a2014757197f8efe728f2023d97d75",
        "sha256:c1d0a338a5fa2bb2040f665505096359725c6320c6aa25057ab486ad05e037bc",
        {"": 190, "junit": 48},
    ),
    ("1.0.0", "adapter"): ReleasedSuite(
        "0.1.0",
        "sha256:83cf7233dc313b8c2e9bbec3c710b85aa6b0ae152e1d76a5d74d94f26df74498",
        "sha256:a92f38db191398a7b48b7105fdc0fc5985765c5a4d7fb72a070f6f2dd82516a2",
        {
            "junit": 132,
            "tap": 59,
            "go-test": 26,
            "ctrf": 36,
            "sarif": 40,
            "hyperfine": 13,
            "pytest-benchmark": 11,
            "z3": 30,
            "cvc5": 33,
            "spin": 23,
            "formal-summary": 56,
            "formal-tool-summary": 45,
            "loop-summary": 21,
            "verify-lite": 23,
            "conformance-summary": 44,
            "security-summary": 29,
            "benchmark-summary": 20,
        },
    ),
    ("1.0.0", "consumer"): ReleasedSuite(
        "0.1.0",
        "sha256:c64972990d3fe83448d6e0e869837260a10d087f0e56c5d0c374f56266ad052d",
        "sha256:a45ecdd5f9e6770feabe91de8f654e2fcff1a51fc13e78aa3ce9e0492ff9b030",
        {
            "claims": 35,
            "claims policy": 1,
            "claims revision": 1,
            "": 375,
            "policy": 90,
            "revision": 12,
        },
    ),
    ("1.0.0", "validator"): ReleasedSuite(
        "0.1.0",
        "sha256:6ef2888118650dad70a77e8f2bd3c7af4d9711bfc060e17a02ad5acba64acb67",
        "sha256:3b5d9cb24f938c7834f327e918591ceffdf3b5920d2bbe8c97a294e8b017f643",
        {"": 1017},
    ),
}


def released_suite(suite: Suite, role: Role) -> ReleasedSuite | None:
    released = RELEASED_SUITES.get((suite.version, role))
    return released if released and released.digest == suite.digest else None
