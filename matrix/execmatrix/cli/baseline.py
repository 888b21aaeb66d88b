"""`execmatrix baseline`."""

import click

from execmatrix.cli.options import input_options, not_blank, paths_argument
from execmatrix.cli.output import complain, finish
from execmatrix.support.text import plural

_NAMES_SHOWN = 20


@click.command("baseline")
@paths_argument("files", metavar="FILE...")
@click.option(
    "-o",
    "--output",
    metavar="POLICY",
    callback=not_blank,
    help="Create this policy, or renew the baseline in it. Your own entries stay.",
)
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if POLICY is out of date.")
@click.option("--job", metavar="NAME", callback=not_blank, help="These are one job's results.")
@click.option(
    "--drop-job",
    "drop_jobs",
    metavar="NAME",
    multiple=True,
    help="Forget this retired job. Other jobs that the results lack keep their entries.",
)
@input_options
def command(
    files: tuple[str, ...],
    output: str | None,
    check: bool,
    job: str | None,
    drop_jobs: tuple[str, ...],
    ignore: tuple[str, ...],
    filtered: bool,
) -> None:
    """Write today's skips and checks, job by job, as a policy to commit.

    With that policy a new skip blocks the gate, and so does a check that vanished. Failures are
    never tolerated.

    \b
    Example:
      execmatrix baseline junit.xml -o policy.toml
      execmatrix gate junit.xml --policy policy.toml
    """
    from execmatrix.consumers.gate.baseline import baseline, write_baseline
    from execmatrix.consumers.gate.baseline_file import baseline_text
    from execmatrix.consumers.gate.text import move_text
    from execmatrix.consumers.listing import titled
    from execmatrix.formats.inputs.reader import Inputs

    inputs = Inputs(files, ignore=ignore, filtered=filtered)
    if output is not None and output != "-":
        found = write_baseline(inputs, output, job=job, drop_jobs=drop_jobs, check=check)
    elif check or drop_jobs:
        raise click.UsageError("--check and --drop-job need -o POLICY")
    else:
        found = baseline(inputs, job=job)
        click.echo(baseline_text(found.roster).encode(), nl=False)
    for remark in inputs.remarks():
        complain(remark)
    jobs = len(found.roster.cases)
    headline = (
        f"The baseline expects {plural(len(found.expect), 'check')}"
        + f" in {jobs:,} jobs" * (jobs > 1)
        + f" and tolerates {len(found.tolerate):,} that did not run."
    )
    if any(max(cases.values(), default=0) > 1 for cases in found.roster.cases.values()):
        headline += " A parametrised test counts once."
    if check:
        stale = "out of date. Run this command without --check, and commit the policy."
        headline = f"The baseline is {'up to date.' if found.was_up_to_date else stale}"
    lists = {
        "Newly expected": found.new_tests,
        "Newly tolerated": found.added,
        "Dropped from the baseline": found.dropped,
        "Moved": list(map(move_text, found.moved)),
        "Jobs that these results lack, whose entries stay": found.kept_jobs,
        "Neither passed nor tolerated": found.troubled,
    }
    lines = (line for title, names in lists.items() for line in titled(title, names, _NAMES_SHOWN))
    click.echo("\n".join([headline, *lines]), err=True)
    finish(found.was_up_to_date or not check)
