"""What a consumer must know of pytest's tests: two spellings of a name, and skips that hide passes.

Stored names may have the spelling that release 0.1.0 read from JUnit. It differs for a test that is
named like its module (`test_a` for `test_a::test_a`), and for a path that holds a `[`.
"""

import re
from collections.abc import Sequence

from execmatrix.contract.records import Record
from execmatrix.formats.junit.pytest_names import subject_id
from execmatrix.support.patterns import PatternIndex

# How a message begins that is about a whole module. Its bare name is then no test's.
ABOUT_A_MODULE = ("collection skipped", "collection fail", "collect failed")
_NO_PARAMETERS = "got empty parameter set"
_DOT_OUTSIDE_BRACKETS = re.compile(r"(\[[^\]]*+\]?)|\.")


def other_spelling(record: Record) -> str | None:
    """The second name of the same pytest test, if it has one."""
    if record.tool.id != "pytest":
        return None
    name = record.subject.id
    head, separator, test = name.partition("::")
    if "[" in head:
        return subject_id(name) if head.endswith(".py") else _with_path(head, test)
    if separator:
        return head if head == test else None
    is_entry = record.origin and record.origin.format == "junit" and record.origin.locator
    is_module = (record.reason.message or "").startswith(ABOUT_A_MODULE)
    return f"{name}::{name}" if is_entry and not is_module else None


def patterns_for(index: PatternIndex[str], record: Record) -> Sequence[str]:
    """The patterns that fit the record's subject in either spelling."""
    found, other = index.fitting(record.subject.id), other_spelling(record)
    return [*found, *index.fitting(other)] if other else found


def current_spelling(record: Record) -> str:
    """The subject's id as the plugin spells it."""
    name = record.subject.id
    if record.tool.id != "pytest":
        return name
    head, separator, _ = name.partition("::")
    return name if separator and not head.endswith(".py") else other_spelling(record) or name


def _with_path(head: str, test: str) -> str:
    """The id does not say where the file's name ends. Classes are known by their capital."""
    names = [test] if test else []
    while (last := head.rpartition(".")[2])[:1].isupper() and last.isidentifier():
        names.insert(0, last)
        head = head.rpartition(".")[0]
    start = head.index("[")
    path = _DOT_OUTSIDE_BRACKETS.sub(lambda found: found[1] or "/", head[start:])
    return "::".join([f"{head[:start]}{path}.py", *names])


def may_hide_passes(record: Record) -> bool:
    """pytest reports a test as skipped if one subtest was, however many others passed."""
    cannot_have_run = (*ABOUT_A_MODULE, _NO_PARAMETERS)
    message = record.reason.message or ""
    return record.tool.id == "pytest" and not message.startswith(cannot_have_run)
