"""Other spellings of one report, which must give the same records."""

import json
import re
from dataclasses import replace
from html import unescape

from execfixtures.reports.report import SampleReport

_IN_JSON_LINES = ("go-test", "cucumber")
_DECLARATION = re.compile(r"<\?xml[^>]*>")
_ELEMENT_TEXT = re.compile(r">([^<>]+)(?=</(?:failure|error|skipped|system-out)>)")
_TAG_OR_CDATA = re.compile(r"<!\[CDATA\[.*?]]>|<\w[^>]*>", re.DOTALL)
_ATTRIBUTE = re.compile(r' ([\w:.-]+)="([^"]*)"')
_COMMENT = '<!-- <testcase name="old"><failure/></testcase>\n<![CDATA[ it\'s -->'
# What may stand before an XML document's root, and the encoding that goes with it.
PROLOGS = {
    "utf-16": ('\ufeff<?xml version="1.0" encoding="UTF-16"?>', "utf-16-le"),
    "big-endian": ('\ufeff<?xml version="1.0" encoding="utf-16"?>', "utf-16-be"),
    "latin-1": ('<?xml version="1.0" encoding="ISO-8859-1"?>', "latin-1"),
    "lower-case-latin-1": (
        "<?xml version='1.0' encoding='iso-8859-1' standalone='no'?>",
        "latin-1",
    ),
    "undeclared": ("", "utf-8"),
    "styled": (
        '<?xml version="1.0"?>\n<?xml-stylesheet href="a.xsl"?>\n<!-- <a> --><!DOCTYPE report>',
        "utf-8",
    ),
}


def with_prolog(prolog: str, xml: str) -> str:
    return _DECLARATION.sub(prolog, xml, count=1)


def as_saved(report: SampleReport) -> list[SampleReport]:
    """As editors, shells and other writers leave a file."""
    text = report.text
    saved = [replace(report, encoding="utf-8-sig"), replace(report, text=text.rstrip("\n"))]
    if text.startswith("<?xml"):
        for prolog, encoding in PROLOGS.values():
            saved.append(replace(report, text=with_prolog(prolog, text), encoding=encoding))
    elif text.startswith("{"):
        documents = text.splitlines() if report.dialect.format in _IN_JSON_LINES else [text]
        packed = (json.dumps(json.loads(one), separators=(",", ":")) + "\n" for one in documents)
        saved.append(replace(report, text="".join(packed)))
    return saved


def ill_formed(junit: str) -> dict[str, str]:
    """By name, what is left of a JUnit report with the root `testsuites` after an accident."""
    end = junit.rindex("</testsuites>")
    return {
        "cut-in-a-tag": junit[: junit.rindex("<testcase") + len("<testcase cla")],
        "cut-in-a-comment": f"{junit}<!-- written b",
        "unclosed-root": junit[:end],
        "crossed-tags": junit.replace("</testsuite>", "</testcase>"),
        "closed-twice": f"{junit}</testsuites>\n",
        "text-after-the-root": f"{junit}Segmentation fault\n",
        "other-root": junit.replace("testsuites", "html"),
    }


def in_other_spelling(junit: str) -> str:
    """With CDATA, comments, character references, and attributes reversed in single quotes."""
    text = _ELEMENT_TEXT.sub(lambda found: f"><![CDATA[{unescape(found[1])}]]>", junit)
    text = _TAG_OR_CDATA.sub(lambda found: _respelled_tag(found[0]), text)
    return text.replace("</testsuite>", f"{_COMMENT}</testsuite >")


def _respelled_tag(tag: str) -> str:
    if tag.startswith("<!"):
        return tag
    attributes = "".join(
        f"\n\t{key} = '{_respelled_value(value)}'" for key, value in _ATTRIBUTE.findall(tag)[::-1]
    )
    return re.sub("/?>", lambda end: f"{attributes} {end[0]}", _ATTRIBUTE.sub("", tag))


def _respelled_value(value: str) -> str:
    for old, new in (
        ("&gt;", ">"),
        ("&quot;", '"'),
        ("&#x27;", "'"),
        ("'", "&apos;"),
        ("🙂", "&#x1F642;"),
    ):
        value = value.replace(old, new)
    return value.replace("ü", "&#252;").replace("ö", "&#xf6;").replace("&amp;", "&#38;")
