"""`execmatrix run`."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from execmatrix.cli.clearing import ClearingCommand
from execmatrix.cli.options import Command, gate_options, not_blank, seconds_option
from execmatrix.cli.output import finish
from execmatrix.contract.vocabulary import KINDS
from execmatrix.support.limits import MAX_EXIT_CODE

_POSITIVE = click.FloatRange(0, min_open=True)


def _exit_option(name: str, meaning: str) -> Callable[[Command], Command]:
    help = f"This exit code means {meaning}."
    codes = click.IntRange(0, MAX_EXIT_CODE)
    return click.option(name, metavar="N", type=codes, multiple=True, help=help)


def _text_option(*names: str, metavar: str, help: str) -> Callable[[Command], Command]:
    return click.option(*names, metavar=metavar, callback=not_blank, help=help)


def _file_of(output: str | None) -> str | None:
    return None if output in ("-", "/dev/stdout") else output


def _clear(output: str, _other_words: Sequence[str]) -> None:
    from execmatrix.producers.results_file import mark_unstarted

    # On a command line that is wrong, this -o may be the tool's: no new file is made for it.
    if _file_of(output) and Path(output).stat().st_size:
        mark_unstarted(output)


@click.command(
    "run",
    cls=ClearingCommand,
    output="output",
    clear=_clear,
    context_settings={"allow_interspersed_args": False},
)
@click.argument("words", metavar="-- CMD...", nargs=-1, type=click.UNPROCESSED)
@_text_option("-o", "--output", metavar="FILE", help="Write the records here.")
@_text_option("--subject", metavar="ID", help="The check's name; by default the executable's.")
@click.option(
    "--kind", type=click.Choice(KINDS, case_sensitive=False), help="What sort of check it is."
)
@_text_option("--revision", metavar="REV", help="What is checked; by default git's HEAD.")
@seconds_option("--timeout", help="End the tool after this long, such as 90 or 15m.")
@_exit_option("--pass-exit", "a pass")
@_exit_option("--fail-exit", "that the check failed")
@_exit_option("--error-exit", "that the tool broke")
@_exit_option("--skip-exit", "that the tool declined")
@click.option(
    "--report",
    metavar="PATH",
    multiple=True,
    help="A report that the tool will write, a folder of them, or a pattern. Repeat for more.",
)
@_text_option("--format", metavar="NAME", help="The format of that report, or else of the output.")
@_text_option("--profile", metavar="NAME", help="A tool's profile, a .toml file, loop or none.")
@click.option(
    "--expect-answer",
    type=click.Choice(["sat", "unsat"], case_sensitive=False),
    help="A solver's good answer.",
)
@click.option("--threshold-ms", metavar="MS", type=_POSITIVE, help="A benchmark's highest mean.")
@click.option("--attempts", metavar="N", type=click.IntRange(1), help="Try until it passes.")
@click.option(
    "--input", "inputs", metavar="PATH", multiple=True, help="Record this input's digest."
)
@_text_option("--checks", metavar="FILE", help="Run the checks of this TOML file, not a command.")
@_text_option("--job", metavar="NAME", help="The CI job that this run is, such as linux.")
@click.option("--jobs", metavar="N", type=click.IntRange(1), help="Run so many at a time, not one.")
@gate_options
def command(
    words: tuple[str, ...],
    output: str | None,
    revision: str | None,
    checks: str | None,
    job: str | None,
    jobs: int | None,
    policy: str | None,
    allow: tuple[str, ...],
    **options: Any,
) -> None:
    """Run a check, record what happened, and exit as the gate would.

    Without -o the records go to standard output, and the tool's output to standard error.

    \b
    Example:
      execmatrix run -o results.jsonl -- pytest
      execmatrix run --timeout 600 --fail-exit 1 -- make lint
      execmatrix run --checks checks.toml
    """
    from execmatrix.consumers.annotations import annotations
    from execmatrix.consumers.gate.evaluate import gate
    from execmatrix.consumers.gate.policy import load_policy
    from execmatrix.consumers.gate.text import describe
    from execmatrix.contract.io.writer import stream_records
    from execmatrix.producers.checks.config import load_checks, one_check
    from execmatrix.producers.process.signals import interrupt_on_signals
    from execmatrix.producers.process.supervise import STDERR, STDOUT
    from execmatrix.producers.run import opened_run

    output = _file_of(output)
    with opened_run(output, STDOUT if output else STDERR) as runner:
        runner.refuse_as_output(policy, checks)
        if {"-o", "--output"} & {
            revision,
            job,
            *options.values(),
            *options["inputs"],
            *options["report"],
        }:
            raise click.UsageError("the option before -o has no value")
        if bool(words) == bool(checks):
            raise click.UsageError("give either a command after --, or --checks FILE")
        if checks and any(options.values()):
            raise click.UsageError("with --checks, each check's options belong in that file")
        rules = load_policy(policy, allow)
        config = load_checks(checks) if checks else one_check(words, options)
        results = runner.run(config, revision, jobs, stdin=not checks, job=job)
        runner.relay.end_line()
        if not output:
            runner.relay.drain(1, runner.stop)
            if not runner.stop.is_set:
                interrupt_on_signals()
            stream_records(results, sys.stdout.buffer)
        verdict = gate(results.unnumbered(), policy=rules, job=job, partial=True)
        text = describe(verdict, [output] if output else [], policy, job)
        text += f"\n{annotations(verdict)}"
        runner.relay.send(STDERR, text.encode(errors="backslashreplace"))
    finish(verdict.satisfied)
