"""The detector of a second report, in the text that is not a report's own."""

import re
from codecs import BOM_UTF8
from functools import cache, cached_property, lru_cache

from execmatrix.formats.base.markers import COLOUR
from execmatrix.formats.base.signature import Signature
from execmatrix.formats.base.source import Source
from execmatrix.formats.registry import SIGNATURES, added_signatures
from execmatrix.formats.unread import SUMMARIES, UNREAD

# An element starts a line or follows other markup, also that of a file with no last line end;
# a log's sentence may only mention one. A declaration proves nothing, since tests print XML too.
_ELEMENT = r"(?:^|[>}\]])\s*+<(?:[\w.-]{1,40}+:)?(?=\w)"
_MAX_TAG_LENGTH = 500
_LOG_LINE = r'\{.{0,200}?"(?:level|levelname|lvl|msg)"\s*+:\s*+["\d]'
_KEY = r'"([\w$@-]{1,40}+)"\s*+:\s*+([\[{]?)'
# What is left of an XML report that lost its start.
_REMAINS = r"(?i)</(?:\w++:)?(?:testcase|testsuites?)>|<(?:failure|error|skipped)(?:/>|\s++\w++=)"
_RECORDS = Signature(
    keys=("schemaVersion resultId",),
    schemas=("execution-result", "invocation-error", "migration-unresolved"),
)


class _Patterns:
    """All signatures, in the form in which a line is searched. Each is compiled on first use."""

    def __init__(self) -> None:
        read = [*SIGNATURES.items(), *added_signatures().items(), ("records", _RECORDS)]
        unread = [(row.title, row.signature) for row in UNREAD]
        self._named = [*read, *unread, *SUMMARIES.items()]
        self._signatures = [signature for _, signature in self._named]
        self.read_keys = [keys for _, signature in read for keys in signature.flat_keys()]
        self.all_keys = self.read_keys + [keys for _, each in unread for keys in each.flat_keys()]
        self.known_keys = frozenset[str]().union(*self.all_keys)
        self._verdicts: dict[tuple[str, ...], re.Pattern[str]] = {}

    @cached_property
    def elements(self) -> re.Pattern[str]:
        return re.compile("|".join(filter(None, (s.element or s.root for s in self._signatures))))

    @cached_property
    def excerpts(self) -> re.Pattern[str]:
        schemas = "|".join(re.escape(schema) for s in self._signatures for schema in s.schemas)
        excerpts = [s.excerpt for s in self._signatures if s.excerpt]
        return re.compile("|".join([rf'"schemaVersion"\s*+:\s*+"(?:{schemas})/', *excerpts]))

    def writer_of(self, line: str, own: tuple[str, ...]) -> str | None:
        """The tool whose verdict starts this line, unless it is one of `own`."""
        if own not in self._verdicts:
            groups = [
                f"(?P<row{index}>{pattern})"
                for index, (name, s) in enumerate(self._named)
                # XML is noticed by its elements.
                if name not in own and (pattern := s.verdict or ("" if s.root else s.line))
            ]
            self._verdicts[own] = re.compile("|".join(groups))
        if not (verdict := self._verdicts[own].match(line)):
            return None
        name, signature = self._named[int(str(verdict.lastgroup).removeprefix("row"))]
        return signature.label or name


_patterns = cache(_Patterns)


class StrayLines:
    """The lines that a reader has no use for, which may hold a second report.

    `own` names the formats whose verdicts the reader takes itself.
    A second report is not read: where the one ends and the other begins is only a guess.
    """

    def __init__(self, source: Source, own: tuple[str, ...] = ()) -> None:
        self._source = source
        self._own = own
        self._keys: set[str] = set()
        self._found: tuple[str, int] | None = None

    def add(self, line: str, number: int, *, among_tests: bool = False) -> None:
        """Between two tests, text that sounds like a verdict is what a test printed."""
        if not self._found and (report := self.report_in(line, among_tests=among_tests)):
            self._found = report, number

    def report_in(self, line: str, *, among_tests: bool = False) -> str | None:
        is_json_line = line.startswith('{"') and line.endswith("}")
        if "<" in line and not is_json_line and _has_report_element(line):
            return "XML"
        if ('"' in line or line.startswith(("{", "["))) and self._is_json_report(line, among_tests):
            return "JSON"
        if among_tests or not (text := line.strip()):
            return None
        writer = _patterns().writer_of(text, self._own)
        return writer and f"the text of {writer}"

    def check(self) -> None:
        """Raises InputError if there was a second report."""
        if self._found:
            report, number = self._found
            problem = f"holds a second report, in {report}; give each report a file of its own"
            raise self._source.damaged(problem, number)

    def _is_json_report(self, line: str, among_tests: bool) -> bool:
        if line.startswith(("{", "[")):
            self._keys = set()
        keys = {key + end for key, bracket in re.findall(_KEY, line) for end in ("", bracket)}
        if new := (keys & _patterns().known_keys) - self._keys:
            self._keys |= new
            is_log = among_tests or bool(re.match(_LOG_LINE, line))
            if _mark_report(frozenset(self._keys), is_log):
                return True
        return bool(_patterns().excerpts.search(line))


@lru_cache(maxsize=256)
def _mark_report(keys: frozenset[str], is_log: bool) -> bool:
    # Without nesting, the unread formats' keys are too common to count in a log or among tests.
    patterns = _patterns()
    return any(map(keys.issuperset, patterns.read_keys if is_log else patterns.all_keys))


def _has_report_element(line: str) -> bool:
    starts = (element.end() for element in re.finditer(_ELEMENT, line))
    return any(_patterns().elements.match(line, at, at + _MAX_TAG_LENGTH) for at in starts)


def check_banner(banner: bytes, source: Source, first_line: int = 1) -> None:
    """Raises InputError if the banner holds another report, a part of one, or zero bytes."""
    if not banner.replace(BOM_UTF8, b"").strip():
        return
    stray = StrayLines(source)
    for number, raw in enumerate(banner.splitlines(), first_line):
        line = re.sub(COLOUR, "", raw.decode("utf-8-sig", "replace"))
        if "\0" in line:
            raise source.damaged("has zero bytes, as a crash leaves in place of lost data", number)
        if re.search(_REMAINS, line):
            raise source.damaged("holds the end of another report before its own start", number)
        stray.add(line, number)
    stray.check()
