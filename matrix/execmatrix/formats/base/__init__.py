"""All that the author of a format imports. Each name is loaded on first use."""

from typing import TYPE_CHECKING

from execmatrix.support.lazy import lazy_exports

if TYPE_CHECKING:
    from execmatrix.contract.classification import CONTRADICTORY as CONTRADICTORY
    from execmatrix.contract.classification import INCOMPLETE as INCOMPLETE
    from execmatrix.contract.classification import NO_CHECKS as NO_CHECKS
    from execmatrix.contract.classification import PASSED as PASSED
    from execmatrix.contract.classification import UNKNOWN_WORD as UNKNOWN_WORD
    from execmatrix.contract.classification import Classification as Classification
    from execmatrix.contract.classification import exactly as exactly
    from execmatrix.contract.classification import one_of as one_of
    from execmatrix.contract.records import Record as Record
    from execmatrix.contract.records import Tool as Tool
    from execmatrix.formats.base.carry import appearance as appearance
    from execmatrix.formats.base.carry import caption as caption
    from execmatrix.formats.base.json_report import JsonObject as JsonObject
    from execmatrix.formats.base.json_report import JsonReport as JsonReport
    from execmatrix.formats.base.json_report import at as at
    from execmatrix.formats.base.json_report import number as number
    from execmatrix.formats.base.json_report import text as text
    from execmatrix.formats.base.lines import line_blocks as line_blocks
    from execmatrix.formats.base.lines import report_lines as report_lines
    from execmatrix.formats.base.markers import BROKE as BROKE
    from execmatrix.formats.base.markers import CRASHED as CRASHED
    from execmatrix.formats.base.markers import EXPECTED_FAILURE as EXPECTED_FAILURE
    from execmatrix.formats.base.markers import FAILED as FAILED
    from execmatrix.formats.base.markers import SETUP_BROKE as SETUP_BROKE
    from execmatrix.formats.base.markers import SKIPPED as SKIPPED
    from execmatrix.formats.base.markers import TIMED_OUT as TIMED_OUT
    from execmatrix.formats.base.markers import milliseconds as milliseconds
    from execmatrix.formats.base.pending import PendingEntries as PendingEntries
    from execmatrix.formats.base.pending import PendingEntry as PendingEntry
    from execmatrix.formats.base.pending import attempt as attempt
    from execmatrix.formats.base.pending import records_of as records_of
    from execmatrix.formats.base.pending import with_attempts as with_attempts
    from execmatrix.formats.base.signature import Signature as Signature
    from execmatrix.formats.base.source import Format as Format
    from execmatrix.formats.base.source import Source as Source
    from execmatrix.formats.base.source import StatusRow as StatusRow
    from execmatrix.formats.base.source import Writer as Writer
    from execmatrix.formats.base.source import locate as locate
    from execmatrix.formats.base.status_map import Markers as Markers
    from execmatrix.formats.base.status_map import Status as Status
    from execmatrix.formats.base.status_map import StatusMap as StatusMap
    from execmatrix.formats.base.stray_text import StrayLines as StrayLines
    from execmatrix.formats.base.totals import TOTALS as TOTALS
    from execmatrix.formats.base.totals import check_totals as check_totals
    from execmatrix.formats.base.xml_stream import plain_tag as plain_tag
    from execmatrix.formats.base.xml_stream import xml_elements as xml_elements

if not TYPE_CHECKING:  # So that a type checker still reports a name that does not exist.
    __getattr__, __dir__ = lazy_exports(__name__, __file__)
