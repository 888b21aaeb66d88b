"""`execmatrix task`."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from execmatrix.cli.options import Command, seconds_option
from execmatrix.cli.output import complain, finish, print_json

if TYPE_CHECKING:
    from execmatrix.consumers.task.ledger import Ledger
    from execmatrix.consumers.task.model import Reply

_task_id = click.argument("task_id", metavar="ID")
_actor = click.option("--actor", metavar="NAME", required=True, help="Who is acting.")
_op = partial(
    click.option, "--op", metavar="OP", help="An id of your choice; repeating it is a replay."
)


def _note_json(context: click.Context, _option: click.Parameter, wanted: bool) -> bool:
    """Tells the group, which prints refusals."""
    context.meta[__name__] = wanted
    return wanted


_json = click.option("--json", "as_json", is_flag=True, callback=_note_json, help="Print JSON.")


def _held_task(function: Command) -> Command:
    claim = click.option("--claim", metavar="OP", required=True, help="The --op of your claim.")
    return _task_id(_actor(claim(function)))


def _validator_options(function: Command) -> Command:
    for option in (
        click.option("--label", metavar="TEXT", help="A private note on the validator."),
        click.option("--folder", metavar="DIR", help="Where it runs.  [default: this folder]"),
        seconds_option("--timeout", help="Its time limit.  [default: none]"),
    ):
        function = option(function)
    return function


class _RefusalGroup(click.Group):
    """A command group that prints the ledger's refusal and exits 1."""

    def invoke(self, ctx: click.Context) -> None:
        from execmatrix.consumers.task.model import Refusal

        try:
            super().invoke(ctx)
        except Refusal as refusal:
            complain(refusal)
            if ctx.meta[__name__]:
                print_json({"refused": refusal.cause, "message": refusal.message})
            finish(False)


@click.group("task", cls=_RefusalGroup)
@click.option("--store", metavar="PATH", help="The ledger: a .json file, or .db for SQLite.")
@click.pass_context
def command(context: click.Context, store: str | None) -> None:
    """Keep tasks that only a real pass of their validator completes.

    A refusal exits 1, names its cause and changes nothing.

    \b
    Example:
      execmatrix task --store tasks.db add fix-login -- pytest tests/login
      execmatrix task --store tasks.db claim fix-login --actor ada --op c1
      execmatrix task --store tasks.db complete fix-login --actor ada --claim c1 --op d1
    """
    context.obj = store


def _ledger() -> "Ledger":
    from execmatrix.consumers.task.ledger import Ledger

    # Checked only here, so that a subcommand's --help needs no store.
    store = click.get_current_context().obj
    if not store:
        raise click.UsageError("name the ledger: execmatrix task --store PATH ...")
    return Ledger(store)


def _print_reply(reply: "Reply", as_json: bool) -> None:
    from execmatrix.consumers.task.text import describe_answer

    if reply.replayed:
        complain(f"a replay of {reply.answer.op}: nothing changed, and this is its first answer")
    _print(reply.answer, describe_answer, as_json)


def _print(value: Any, describe: Callable[[Any], str], as_json: bool) -> None:
    if as_json:
        print_json(value)
    else:
        click.echo(describe(value))


@command.command()
@_task_id
@click.argument("words", metavar="[-- CMD...]", nargs=-1)
@_validator_options
@_op()
@_json
def add(
    task_id: str, words: tuple[str, ...], op: str | None, as_json: bool, **options: Any
) -> None:
    """Add an open task, with or without a validator.

    \b
    Example:
      execmatrix task --store tasks.db add fix-login --timeout 10m -- pytest tests/login
    """
    from execmatrix.consumers.task.requests import Validator

    declares = words or any(value is not None for value in options.values())
    _print_reply(
        _ledger().add(task_id, Validator(words, **options) if declares else None, op=op), as_json
    )


@command.command("list")
@_json
def list_tasks(as_json: bool) -> None:
    """List all tasks, oldest first.

    \b
    Example:
      execmatrix task --store tasks.db list
    """
    from execmatrix.consumers.task.text import describe_tasks

    tasks = _ledger().tasks()
    _print({"tasks": tasks}, lambda _: describe_tasks(tasks), as_json)


@command.command()
@_task_id
@_json
def show(task_id: str, as_json: bool) -> None:
    """Show a task and its history; with --json, its attempts' records too.

    \b
    Example:
      execmatrix task --store tasks.db show fix-login --json
    """
    from execmatrix.consumers.task.text import describe_task, task_as_json

    ledger = _ledger()
    task = ledger.show(task_id)
    if as_json:
        print_json(task_as_json(task, ledger.records(task)))
    else:
        click.echo(describe_task(task))


@command.command()
@_task_id
@_actor
@_op(required=True, help="An id of your choice, which becomes the claim's reference.")
@seconds_option(
    "--lease",
    is_flag=False,
    flag_value="45m",
    help="Expire after this long: 45m if no length follows, 24h at most.",
)
@_json
def claim(task_id: str, as_json: bool, **options: Any) -> None:
    """Claim a free task: softly, until it is released, or with a lease.

    \b
    Example:
      execmatrix task --store tasks.db claim fix-login --actor ada --op c1 --lease 30m
    """
    _print_reply(_ledger().claim(task_id, **options), as_json)


@command.command()
@_held_task
@_op()
@_json
def renew(task_id: str, as_json: bool, **options: Any) -> None:
    """Give your live lease its full length again.

    \b
    Example:
      execmatrix task --store tasks.db renew fix-login --actor ada --claim c1
    """
    _print_reply(_ledger().renew(task_id, **options), as_json)


@command.command()
@_held_task
@_op()
@_json
def release(task_id: str, as_json: bool, **options: Any) -> None:
    """Give up your claim, which frees the task.

    \b
    Example:
      execmatrix task --store tasks.db release fix-login --actor ada --claim c1
    """
    _print_reply(_ledger().release(task_id, **options), as_json)


@command.command()
@_held_task
@click.argument("words", metavar="-- CMD...", nargs=-1, required=True)
@_op(required=True)
@click.option(
    "--expect-revision", type=int, metavar="N", required=True, help="The revision you last read."
)
@click.option("--preview", is_flag=True, help="Make every check, and write nothing.")
@_validator_options
@_json
def revise(task_id: str, words: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Bind or replace the validator, without running it.

    \b
    Example:
      execmatrix task --store tasks.db revise fix-login --actor ada --claim c1 \\
          --op r1 --expect-revision 2 -- pytest tests/login tests/session
    """
    from execmatrix.consumers.task.requests import Validator

    validator = Validator(words, *map(options.pop, ("folder", "label", "timeout")))
    reply = _ledger().revise(task_id, validator, **options)
    if options["preview"] and not reply.replayed:
        complain("a preview: nothing was written")
    _print_reply(reply, as_json)


@command.command()
@_held_task
@_json
def validator(task_id: str, as_json: bool, **options: Any) -> None:
    """Read the private validator back, as the holder of the claim.

    \b
    Example:
      execmatrix task --store tasks.db validator fix-login --actor ada --claim c1
    """
    from execmatrix.consumers.task.text import describe_validator

    _print(_ledger().validator(task_id, **options), describe_validator, as_json)


@command.command()
@_held_task
@_op(required=True)
@click.option("--show-output", is_flag=True, help="Show its output, which may quote its command.")
@_json
def complete(task_id: str, as_json: bool, **options: Any) -> None:
    """Run the validator; only a real pass completes the task.

    Any other outcome is kept under its true name, leaves the task open, and exits 1.

    \b
    Example:
      execmatrix task --store tasks.db complete fix-login --actor ada --claim c1 --op d1
    """
    reply = _ledger().complete(task_id, **options)
    _print_reply(reply, as_json)
    if reply.answer.attempt and reply.answer.attempt.reason == "ambiguous-value":
        complain("the validator did not pass, and does not say whether it found a fault or broke")
    if not reply and not options["show_output"]:
        complain("the task stays open; to see the validator's output, add --show-output")
    finish(bool(reply))


@command.command(hidden=True)
def serve() -> None:
    """Speak the conformance protocol as a consumer, on temporary stores of --store's kind.

    \b
    Example:
      execmatrix certify --role consumer -- execmatrix task --store kind.db serve
    """
    from execmatrix.consumers.task.participant import CompletionParticipant
    from execmatrix.protocol.verdict_server import serve_decisions

    serve_decisions("execmatrix-task", CompletionParticipant(_ledger().path.suffix).decide)
