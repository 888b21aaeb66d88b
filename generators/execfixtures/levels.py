"""What a participant at the level `core` may leave out, or declare one by one."""

from collections.abc import Mapping

PRECONDITIONS, INPUTS, VERSION = "preconditions", "inputs", "version"
OUTPUT, DESCENDANTS = "output", "descendants"
MARKERS = "markers"

# The level `full` implies all of its role's features.
FEATURES: Mapping[str, frozenset[str]] = {
    "producer": frozenset({PRECONDITIONS, INPUTS, VERSION, OUTPUT, DESCENDANTS}),
    "adapter": frozenset({MARKERS}),
    "consumer": frozenset(),
    "validator": frozenset(),
    "runner": frozenset(),
}
