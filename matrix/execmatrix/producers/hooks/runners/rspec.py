"""What RSpec's words stand for."""

from execmatrix.contract.classification import INCOMPLETE, PASSED
from execmatrix.formats.base import markers
from execmatrix.producers.hooks.runners.table import ASSERTION_FAILED, RunnerTable, WordRow

TABLE = RunnerTable(
    (
        WordRow("passed", "", PASSED),
        WordRow("pending", "", markers.SKIPPED),
        WordRow("pending-failure", "", markers.EXPECTED_FAILURE),
        WordRow("failed", "before", markers.SETUP_BROKE),
        WordRow("failed", "", ASSERTION_FAILED, "RSpec::(?:Expectations|Mocks)::"),
        WordRow("failed", "", markers.FAILED),
        WordRow("unfocused", "", markers.NOT_REACHED, text="a focused example hid this one"),
        WordRow("unreached", "", markers.NOT_REACHED, text="the run ended before this example"),
        WordRow("unfinished", "", INCOMPLETE, text="RSpec ended in this example"),
        WordRow("exception", "", markers.SETUP_BROKE),
    )
)
