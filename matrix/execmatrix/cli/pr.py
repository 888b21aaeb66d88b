"""`execmatrix pr`."""

import click

from execmatrix.cli.options import gate_options, not_blank, seconds_option
from execmatrix.cli.output import finish, print_json
from execmatrix.support.text import plural, printable

_pull_request = click.argument("pull_request", metavar="[PR]", required=False)
_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
_timeout = seconds_option(
    "--timeout",
    default=120,
    show_default=True,
    help="How long to wait for rate limits and retries.",
)


@click.group("pr")
def command() -> None:
    """Judge a pull request on GitHub, and answer its review threads.

    PR is OWNER/REPO#N, a URL, a number in this checkout, or else the current branch's.
    The token comes from GH_TOKEN or GITHUB_TOKEN, and an endpoint other than github.com's from
    GITHUB_GRAPHQL_URL.

    \b
    Example:
      execmatrix pr settle && execmatrix pr status
    """


@command.command()
@_pull_request
@gate_options
@click.option(
    "-o", "--output", metavar="FILE", callback=not_blank, help="Also write the checks' records."
)
@_json
@_timeout
def status(
    pull_request: str | None,
    policy: str | None,
    allow: tuple[str, ...],
    output: str | None,
    as_json: bool,
    timeout: float,
) -> None:
    """Exit 0 if the checks satisfy the gate, no thread is open and no rule stops the merge.

    A required check that was skipped, neutral, cancelled or never reported is not green.

    \b
    Example:
      execmatrix pr status octo/app#12 --allow 'skip:deploy*'
    """
    from execmatrix.consumers.gate.policy import load_policy
    from execmatrix.consumers.pr.status import pr_status
    from execmatrix.consumers.pr.text import describe_readiness
    from execmatrix.contract.io.writer import write_records
    from execmatrix.producers.results_file import refuse_foreign_file

    if output == "-":
        raise click.UsageError("-o needs a file; --json prints the records beside the verdict")
    if output:
        refuse_foreign_file(output)
        # If no answer comes, an earlier run's records must not stand in for these.
        write_records([], output)
    readiness = pr_status(pull_request, policy=load_policy(policy, allow), timeout=timeout)
    if output:
        write_records(readiness.snapshot.records, output)
    if as_json:
        print_json(readiness.as_json())
    else:
        click.echo(describe_readiness(readiness, output, policy))
    finish(readiness.ready)


@command.command()
@_pull_request
@_json
@_timeout
def threads(pull_request: str | None, as_json: bool, timeout: float) -> None:
    """List every unresolved review thread with all its comments.

    \b
    Example:
      execmatrix pr threads octo/app#12 --json
    """
    from execmatrix.consumers.pr.text import describe_threads
    from execmatrix.consumers.pr.threads import pr_threads

    found = pr_threads(pull_request, timeout=timeout)
    if as_json:
        print_json({"threads": found})
    else:
        click.echo(describe_threads(found))


@command.command()
@_pull_request
@seconds_option("--timeout", default=1800, show_default=True, help="The bound.")
@seconds_option("--interval", help="Time between polls.  [default: 5, growing to 30]")
@click.option("--since", metavar="FILE", help="An earlier --json answer to compare with.")
@_json
def settle(
    pull_request: str | None,
    timeout: float,
    interval: float | None,
    since: str | None,
    as_json: bool,
) -> None:
    """Wait until all checks have finished, or a thread is open.

    Exit 0 means settled with no open thread, never green: failed checks settle too. An open
    thread, or reaching the bound, exits 1.

    \b
    Example:
      execmatrix pr settle octo/app#12 --json > first.json
      execmatrix pr settle octo/app#12 --json --since first.json
    """
    from execmatrix.consumers.pr.settle import load_settlement, pr_settle
    from execmatrix.consumers.pr.text import describe_settlement

    def progress(names: list[str]) -> None:
        awaited = f"{plural(len(names), 'check')}: {', '.join(names[:5])}" if names else "a check"
        click.echo(printable(f"Waiting for {awaited}"), err=True)

    earlier = None if since is None else load_settlement(since)
    settlement = pr_settle(
        pull_request, since=earlier, timeout=timeout, interval=interval, on_wait=progress
    )
    if as_json:
        print_json(settlement)
    click.echo(describe_settlement(settlement), err=as_json)
    finish(settlement.ending == "settled")


@command.command()
@click.argument("names", metavar="[PR] THREAD", nargs=-1, required=True)
@click.option("--reply", metavar="TEXT", required=True, help="What was done, or why not.")
@_timeout
def resolve(names: tuple[str, ...], reply: str, timeout: float) -> None:
    """Reply to one thread, confirm the reply, and only then resolve.

    Running it again posts no second reply.

    \b
    Example:
      execmatrix pr resolve octo/app#12 PRRT_kwDOAb --reply 'Fixed in 4f2a9c1.'
    """
    from execmatrix.consumers.pr.threads import pr_resolve

    if len(names) > 2 or names[-1].isdecimal() or "#" in names[-1] or "/pull/" in names[-1]:
        raise click.UsageError("name one THREAD, after the pull request")
    done = pr_resolve(names[0] if len(names) == 2 else None, names[-1], reply, timeout=timeout)
    how = "the reply is posted" if done.posted else "the reply was already there"
    click.echo(printable(f"{done.thread_id} is resolved; {how}."))


@command.command(hidden=True)
def serve() -> None:
    """Speak the conformance protocol as a consumer, with the readiness verdict.

    \b
    Example:
      execmatrix certify --role consumer -- execmatrix pr serve
    """
    from execmatrix.consumers.pr.status import decide
    from execmatrix.protocol.verdict_server import serve_decisions

    serve_decisions("execmatrix-pr", decide)
