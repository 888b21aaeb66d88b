import builtins
import collections.abc
import inspect
import os
import pathlib
import re
import typing
from collections.abc import Iterator

import msgspec

import execmatrix
from helpers import ROOT


def members_of(kind):
    is_built_by_users = not issubclass(kind, Iterator)
    for name, member in inspect.getmembers_static(kind):
        function = member.fget if isinstance(member, property) else member
        is_public = is_built_by_users if name == "__init__" else not name.startswith("_")
        if inspect.isfunction(function) and is_public:
            yield function


def types_in_signatures():
    """Our classes in the exported functions' and classes' annotations, and in theirs in turn."""
    found, waiting = set(), [getattr(execmatrix, name) for name in execmatrix.__all__]
    exported = {name: getattr(execmatrix, name) for name in execmatrix.__all__}
    while waiting:
        value = waiting.pop()
        waiting += value if isinstance(value, list) else typing.get_args(value)
        if not getattr(value, "__module__", "").startswith("exec") or value in found:
            continue
        found.add(value)
        # A name that a module imports only for type checkers must be an exported one.
        scope = exported | vars(inspect.getmodule(value))
        hints = typing.get_type_hints(value, localns=scope)
        waiting += (hint for name, hint in hints.items() if not name.startswith("_"))
        waiting += members_of(value) if isinstance(value, type) else ()
    return [value for value in found if isinstance(value, type)]


def test_every_type_in_a_public_signature_is_exported():
    kinds = types_in_signatures()
    assert {"Policy", "Verdict", "Violation", "Subject"} <= {kind.__name__ for kind in kinds}
    assert [kind for kind in kinds if getattr(execmatrix, kind.__name__, None) is not kind] == []


def test_every_exported_function_and_class_says_what_it_is():
    values = [getattr(execmatrix, name) for name in execmatrix.__all__]
    described = [value for value in values if inspect.isfunction(value) or inspect.isclass(value)]
    assert [value for value in described if '"""' not in inspect.getsource(value)] == []


def test_a_star_import_gives_the_exported_names_and_an_unknown_name_is_an_error():
    names = {}
    exec("from execmatrix import *", names)
    assert names["gate"] is execmatrix.gate
    assert not hasattr(execmatrix, "no_such_name")


def test_every_name_in_the_reference_can_be_imported():
    reference = (ROOT / "docs/api.md").read_text(encoding="utf-8").partition("## Reference")[2]
    code = re.sub(r"(?m)^\s*#.*$|'[^']*'", "", reference)
    homes = (execmatrix, builtins, typing, collections.abc, os, pathlib, msgspec)
    names = set(re.findall(r"\b[A-Z][a-z]\w+", code))
    assert [name for name in names if not any(hasattr(home, name) for home in homes)] == []
