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
_COMMENT = '<!-- <testcase name="old"><failure/></testcase> -->'


def as_saved(report: SampleReport) -> list[SampleReport]:
    """As editors, shells and other writers leave a file."""
    text = report.text
    saved = [replace(report, encoding="utf-8-sig"), replace(report, text=text.rstrip("\n"))]
    if text.startswith("<?xml"):
        for name in ("UTF-16", "ISO-8859-1"):
            # Python's own utf-16 follows the machine's byte order.
            mark, encoding = ("\ufeff", "utf-16-le") if name == "UTF-16" else ("", "latin-1")
            declared = _DECLARATION.sub(f'<?xml version="1.0" encoding="{name}"?>', text)
            saved.append(replace(report, text=mark + declared, encoding=encoding))
    elif text.startswith("{"):
        documents = text.splitlines() if report.dialect.format in _IN_JSON_LINES else [text]
        packed = (json.dumps(json.loads(one), separators=(",", ":")) + "\n" for one in documents)
        saved.append(replace(report, text="".join(packed)))
    return saved


def in_other_xml(report: SampleReport) -> SampleReport:
    """With CDATA, comments, character references, and attributes reversed in single quotes."""
    text = _ELEMENT_TEXT.sub(lambda found: f"><![CDATA[{unescape(found[1])}]]>", report.text)
    text = _TAG_OR_CDATA.sub(lambda found: _respelled_tag(found[0]), text)
    return replace(report, text=text.replace("</testsuite>", f"{_COMMENT}</testsuite >"))


def _respelled_tag(tag: str) -> str:
    if tag.startswith("<!"):
        return tag
    attributes = "".join(
        f"\n\t{key} = '{_respelled_value(value)}'" for key, value in _ATTRIBUTE.findall(tag)[::-1]
    )
    return re.sub("/?>", lambda end: f"{attributes} {end[0]}", _ATTRIBUTE.sub("", tag))


def _respelled_value(value: str) -> str:
    for old, new in (("&gt;", ">"), ("&quot;", '"'), ("'", "&apos;"), ("🙂", "&#x1F642;")):
        value = value.replace(old, new)
    return value.replace("ü", "&#252;")
