"""Cases for consumers: the gate's verdict, the counts, the records passed on, and claims."""

from execfixtures.consumer import claims, expected, flaky, gate, passing, policy, revision  # noqa: F401 - they add cases
from execfixtures.consumer.exploration import explore
from execfixtures.consumer.model import scenario_for
from execfixtures.consumer.parts import CASES

__all__ = ["CASES", "explore", "scenario_for"]
