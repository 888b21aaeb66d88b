"""Every row of commands."""

from functools import cache

from execmatrix.harness.rows.exports import export_rows
from execmatrix.harness.rows.row import Row
from execmatrix.harness.rows.steps import stored_rows
from execmatrix.harness.rows.summaries import summary_rows
from execmatrix.harness.rows.verdicts import verdict_rows


@cache
def command_rows() -> dict[str, Row]:
    """By name. A file of cases that has the name of a generated row adds to that row."""
    rows: dict[str, Row] = {}
    for row in (*stored_rows(), *verdict_rows(), *summary_rows(), *export_rows()):
        stored = rows[row.name].cases if row.name in rows else ()
        rows[row.name] = row._replace(cases=[*stored, *row.cases])
    return rows
