"""Writing JUnit XML: entries, and the suite with the counters that they add up to."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial
from html import escape

from execfixtures.case import Json
from execfixtures.reports import expected as t
from execfixtures.reports import rules as r
from execfixtures.reports.dialect import (
    TIMED,
    Dialect,
    Place,
    SampleEntry,
    Variant,
    filled,
    variant,
)

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>'
_COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
_SUITE = '<testsuite name="stock" $counters time="99.5" timestamp="$stamp" hostname="$host">'


def element(tag: str, text: str = "", **attributes: str) -> str:
    head = "".join(f' {key}="{escape(value)}"' for key, value in attributes.items())
    head = head.replace("\n", "&#10;")
    return f"<{tag}{head}>{escape(text, quote=False)}</{tag}>" if text else f"<{tag}{head}/>"


def case(body: str = "", name: str = "$name", classname: str = "stock", **more: str) -> str:
    time = "" if "time" in more else "$time"
    head = element("testcase", classname=classname, name=name, **more).removesuffix("/>") + time
    return f"{head}>{body}</testcase>" if body else f"{head}/>"


def entries(
    id: str,
    rule: str,
    xml: str,
    *expectations: t.ExpectedRecord,
    place: Place = "anywhere",
    **miscounted: int,
) -> Variant:
    """`miscounted` is by how much a counter differs from what the entries show."""
    return variant(id, rule, [xml, miscounted], *expectations, place=place)


def whole_file(id: str, rule: str, xml: str, *expectations: t.ExpectedRecord) -> Variant:
    """A report that has no suite around it, or brings its own."""
    return variant(id, rule, [xml, None], *expectations, place="alone")


def verdict(
    id: str,
    truth: t.ExpectedRecord,
    tag: str = "failure",
    text: str = "",
    *,
    rule: str = r.MARKER,
    entry: Json | None = None,
    **attributes: str,
) -> Variant:
    """One entry with one element. `entry` holds the attributes of the <testcase>."""
    markers = [*attributes.values(), *filter(None, [(entry or {}).get("status")])]
    xml = case(element(tag, text, **attributes), **(entry or {}))
    return entries(id, rule, xml, truth.quoting(tag, *markers))


def dialect(
    id: str, *variants: Variant, root: str | None = "", suite: str = _SUITE, status: str = ""
) -> Dialect:
    """A root with a name names the tool; others can only be guessed. None is for a bare suite."""
    bare = case(status=status) if status else case()
    # The table calls an entry with the status run a bare one, so that word is not demanded.
    passed = t.PASSED.quoting(None, "testcase", *filter(None, [status]))
    tools = (id,) if root else (None,) if id == "plain" else (None, id)
    variants = (entries("passed", r.OWN_WORD, bare, passed), *variants)
    write = partial(_write, root, suite)
    return Dialect("junit", id, "test", write, variants, {**TIMED, "tool.id": tools})


def _write(root: str | None, suite: str, samples: Sequence[SampleEntry], run: Json) -> str:
    lines, counts = [], Counter[str]()
    for (_, _, says, _, _), values in samples:
        if says:
            time = "" if values["seconds"] is None else f' time="{values["seconds"]}"'
            xml, miscounted = filled(says, values | {"name": escape(values["name"]), "time": time})
            if miscounted is None:
                return f"{DECLARATION}\n{xml}\n"
            lines += [f"    {xml}"] if xml else []
            counts.update(miscounted)
            markup = re.sub(r"<!\[CDATA\[.*?]]>", "", xml)
            counts.update(
                {key: len(re.findall(rf"<{tag}\b", markup)) for key, tag in _COUNTED.items()}
            )
    counters = " ".join(f'{key}="{counts[key]}"' for key in _COUNTED)
    lines = ["  " + filled(suite, run | {"counters": counters}), *lines, "  </testsuite>"]
    if root is not None:
        lines = [f'<testsuites name="{root}">' if root else "<testsuites>", *lines, "</testsuites>"]
    return "\n".join([DECLARATION, *lines, ""])
