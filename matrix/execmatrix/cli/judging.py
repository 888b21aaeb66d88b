"""The gate's options, and the step from them to a verdict, for `gate` and `summary`."""

from typing import TYPE_CHECKING, Any, NamedTuple

import click

from execmatrix.cli.options import Command, gate_options, input_options, not_blank, revision_option

if TYPE_CHECKING:
    from execmatrix.consumers.gate.verdict import Verdict
    from execmatrix.formats.inputs.reader import Inputs

_OPTIONS = (
    click.option(
        "--against",
        metavar="BASE",
        multiple=True,
        help="The base branch's results. Its skips are tolerated; a new skip or a vanished test"
        " blocks.",
    ),
    click.option(
        "--job",
        metavar="NAME",
        callback=not_blank,
        help="These are one job's results: hold them against its part of the baseline or base.",
    ),
    click.option(
        "--expect",
        metavar="SUBJECT",
        multiple=True,
        help="This subject must be present, and its records are required. * is a wildcard.",
    ),
    click.option(
        "--expect-from",
        metavar="FILE",
        multiple=True,
        help="Every subject of this earlier run must be present.",
    ),
    revision_option,
    gate_options,
    input_options,
)


def verdict_options(command: Command) -> Command:
    """Adds the parameters that `judge` takes as `options`."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


class Judged(NamedTuple):
    """A verdict, the inputs that were read for it, and the verdict in words."""

    verdict: "Verdict"
    inputs: "Inputs"
    text: str


def read_inputs(paths: tuple[str, ...], options: dict[str, Any]) -> "Inputs":
    from execmatrix.formats.inputs.reader import Inputs

    return Inputs(paths, ignore=options["ignore"], filtered=options["filtered"])


def gate_arguments(options: dict[str, Any]) -> dict[str, Any]:
    """The options as keyword arguments of `gate` and `summarise`."""
    from execmatrix.consumers.gate.policy import load_policy

    if not all(map(str.strip, options["against"])):
        raise click.BadParameter("it is empty", param_hint="--against")
    return {
        "policy": load_policy(options["policy"], options["allow"]),
        **{name: options[name] for name in ("expect", "job", "revision")},
        **{
            name: read_inputs(options[name], options) if options[name] else None
            for name in ("expect_from", "against")
        },
    }


def judge(files: tuple[str, ...], options: dict[str, Any]) -> Judged:
    """Read the files once and gate them."""
    from execmatrix.consumers.gate.evaluate import gate
    from execmatrix.consumers.gate.text import describe

    inputs = read_inputs(files, options)
    verdict = gate(inputs, **gate_arguments(options))
    return Judged(verdict, inputs, describe(verdict, files, options["policy"], options["job"]))
