"""How a tox environment ended."""

from dataclasses import replace

from execmatrix.contract.classification import EXIT_ZERO_MEANS_PASS, exactly, one_of
from execmatrix.formats.base import markers
from execmatrix.producers.hooks.runners.table import RunnerTable, WordRow

_FAILED = one_of("fail", "tool-error")
_NO_INTERPRETER = r"could not find python interpreter|Python interpreter .* not found"
TABLE = RunnerTable(
    (
        WordRow("success", "", exactly("check-passed", assumptions=(EXIT_ZERO_MEANS_PASS,))),
        WordRow("skipped", "", markers.SKIPPED),
        WordRow("unprepared", "", exactly("executable-missing"), _NO_INTERPRETER),
        WordRow("unprepared", "", markers.SETUP_BROKE, text="setup failed: {message}"),
        WordRow("refused", "", markers.SETUP_BROKE, text="it failed before any of its jobs"),
        WordRow("failed aborted", "", _FAILED),
        WordRow(
            "ignored", "", replace(_FAILED, required=False), text="{message}, which is ignored"
        ),
    ),
    runs_jobs=True,
)
