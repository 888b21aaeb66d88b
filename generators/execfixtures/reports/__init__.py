"""Sample reports in every format that the contract covers, with the records that they yield."""

from execfixtures.reports import benchmarks, ctrf, go_test, junit, junit_tools, sarif, solvers, tap
from execfixtures.reports.ae_framework import evidence, formal, summaries
from execfixtures.reports.dialect import Dialect
from execfixtures.reports.dotnet import nunit, trx, xunit
from execfixtures.reports.runners import (
    cargo_test,
    cucumber,
    jest,
    mocha,
    playwright,
    robot,
    rspec,
    testng,
)

_MODULES = (junit, junit_tools, tap, go_test, ctrf, sarif, benchmarks,
            solvers, formal, evidence, summaries, cargo_test, trx, nunit, xunit,
            testng, robot, jest, mocha, playwright, rspec, cucumber)  # fmt: skip
# A format's first dialect is the one in its own words.
DIALECTS: tuple[Dialect, ...] = tuple(dialect for module in _MODULES for dialect in module.DIALECTS)
# Beside that one, an audit sends these, whose markers never make a word greener than it looks.
_ALSO_AUDITED = {("junit", "pytest"), ("tap", "node")}


def main_dialect(format: str) -> Dialect:
    return next(dialect for dialect in DIALECTS if dialect.format == format)


def audited_dialects(format: str) -> list[Dialect]:
    others = (d for d in DIALECTS if d.format == format and (format, d.id) in _ALSO_AUDITED)
    return [main_dialect(format), *others]
