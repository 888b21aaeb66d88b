"""What the commands that drive participants share."""

import signal
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import click

from execmatrix.cli.clearing import ClearingCommand
from execmatrix.cli.output import finish
from execmatrix.support.files import STOP_SIGNALS
from execmatrix.support.text import printable

if TYPE_CHECKING:
    from execmatrix.harness.results import ParticipantRun, Report

out_option = click.option(
    "--out", metavar="DIR", type=click.Path(file_okay=False), help="Write the reports here."
)
fail_fast_option = click.option(
    "--fail-fast", is_flag=True, help="Stop at the first case that does not pass."
)
seed_option = click.option(
    "--seed",
    metavar="N",
    type=click.IntRange(0, 2**53 - 1),
    help="Replay the run that had this seed.  [default: a new one]",
)
patience_option = click.option(
    "--patience",
    metavar="SECONDS",
    type=click.FloatRange(0, min_open=True),
    default=20.0,
    show_default=True,
    help="How long to wait for an answer.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")


class ReportingCommand(ClearingCommand):
    """A command that leaves no earlier verdict in `--out` after a usage error."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, output="out", clear=self._withdraw, **kwargs)

    def _withdraw(self, out: str, words: Sequence[str]) -> None:
        from execmatrix.harness.reports.folder import withdraw_reports

        if "--list" not in words:
            # Only `merge` reads reports, and one of its shards may lie in `--out`.
            withdraw_reports(out, inputs=words if self.name == "merge" else ())


def stop_like_ctrl_c() -> None:
    """Participants have sessions of their own, so only we can end them when we are told to stop."""
    for number in STOP_SIGNALS:
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)


def conclude(report: "Report", as_json: bool, note: str | None) -> NoReturn:
    from execmatrix.harness.reports.terminal import render
    from execmatrix.support.markup import json_text

    click.echo(json_text(report, indent=-1) if as_json else render(report))
    if note:
        click.echo(printable(note), err=True)
    finish(report.acceptable)


def conclude_certification(run: "ParticipantRun", out: str | None, as_json: bool) -> NoReturn:
    from execmatrix.harness.certificate.statement import CERTIFICATE, earns_certificate
    from execmatrix.harness.results import Report

    if not earns_certificate(run):
        note = "No certificate: that takes every case, answered, under one --seed."
    elif out is None:
        note = "Add --out DIR for the certificate and the reports."
    elif run.conformant:
        note = f"Certificate: {out}/{CERTIFICATE}"
    else:
        note = f"Not certified; {out}/{CERTIFICATE} records that."
    conclude(Report(runs=[run]), as_json, f"{note} Report: {out}/report.html" if out else note)
