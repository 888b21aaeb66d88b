"""The system that the harness runs on, and the cases that Windows cannot stage.

Only the harness says which system that is. Nothing that a participant answers has a say.
"""

import re
import sys
from typing import Literal, TypeAlias

from execfixtures.case import Case, Scenario
from execmatrix.harness.witness.probe import CRASH_STATUSES

Platform: TypeAlias = Literal["posix", "windows"]

THIS_PLATFORM: Platform = "windows" if sys.platform == "win32" else "posix"


def lacking_on(platform: Platform, case: Case, seed: int) -> str | None:
    """What the case needs that this system does not have."""
    if platform == "posix" or case.role != "producer":
        return None
    return next((need for need, is_needed in _needs(case.scenario(seed)) if is_needed), None)


def _needs(scenario: Scenario) -> list[tuple[str, object]]:
    plan, check = scenario.expected["plan"], scenario.request["check"]
    steps = plan["steps"]
    deaths = {step[1] for step in steps if step[0] == "die"}.difference(CRASH_STATUSES)
    children = {step[1] for step in steps if step[0] == "fork"}
    # A deadline ends a whole tree there too, but no child is in a group, or outside it.
    children -= {"child"} if plan["deadlinePasses"] else set()
    ending = scenario.expected["truth"]["run"] or {}
    return [
        ("POSIX signals", deaths or plan["cancelAfter"] or any(s[0] == "trap" for s in steps)),
        ("POSIX process groups", children),
        ("POSIX symbolic links", plan["links"]),
        ("POSIX file names", any(re.search(r"[*\\]", name) for name in scenario.files)),
        ("POSIX permissions", ending.get("reason") == "spawn-denied"),
        ("the POSIX program env", check["command"][0] == "env"),
    ]
