"""The parts of a test's name: where the test is, and which of its cases a record is for."""

import os.path
import re

# It compares item by item, so it serves lists of steps as well as texts.
common_start = os.path.commonprefix

# Each finds a test's own name, before what a runner adds for one case.
_BEFORE_CASE = re.compile(
    r"""
      (?:Test|Fuzz|Example|Benchmark)\w*+ (?=/)           # Go: TestAdd/small
    | [\w.$+<>`]++ (?=\[.*\]$)                            # pytest, JUnit 4: test_add[1-2]
    | [\w.$+<>`]++ (?=\(.*\)$|\(.*\)\ ?\[\d|\{.*\}\[\d)   # NUnit, JUnit 5: add(int)[1]
    | \w++ (?=\ with\ data\ set\ |/\d+$)                  # PHPUnit, GoogleTest: Adds/0
    | \w++/\w++\.\w++ (?=/)                               # GoogleTest by CTest: All/Sums.Adds/0
    | test\w*+ (?=\ [(\[].*[)\]]$)                        # unittest: test_add (n=1)
    | (?=\[\d+\]\ )                                       # JUnit 5 by Gradle: [1] 2, 3
    """,
    re.VERBOSE | re.DOTALL,
)
# Where a name begins to change from run to run: a doctest's or an RSpec example's line, an
# object's address, or a row of a Cucumber outline with its title.
_UNSTABLE = re.compile(
    r" \(line \d+\)$| example at \S+:\d+$|:?0x[0-9a-f]{12}|::(?:(?!::).)*+::example \d+$"
)
_GROUP = re.compile(r"(?:[^:]|:(?!:))*+::(?:\w++::)*+")
_DOTTED = re.compile(r"\S*/|\S*\.(?=\w{5,}$)")
_WORD = re.compile(r"(?:::| > |[./\\])*+(?:(?!::| > )[^./\\])*+")


def name_of_test(subject: str) -> str:
    """The subject without its parameters, which is the same for all cases of one test."""
    group = _GROUP.match(subject)
    found = _BEFORE_CASE.match(subject, group.end() if group else 0)
    if found:
        return subject[: found.end()] or subject
    may_be_unstable = "(line " in subject or "example " in subject or "0x" in subject
    found = _UNSTABLE.search(subject) if may_be_unstable else None
    return (subject[: found.start()] or subject) if found else subject


def split_name(test: str) -> tuple[str, str]:
    """The file, class or other group, with its separator, and the name within it."""
    ends = [at + len(mark) for mark in ("::", " > ") if (at := test.rfind(mark)) >= 0]
    end = max(ends) if ends else found.end() if (found := _DOTTED.match(test)) else 0
    return test[:end], test[end:]


def steps_of(group: str) -> list[str]:
    """The folders, modules and classes of a group, each with the separator before it."""
    return [step for step in _WORD.findall(group.removesuffix(" > ").rstrip(":./")) if step]
