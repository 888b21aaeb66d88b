"""From a check as a user states it to one that can be run, with the help of a profile."""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from execmatrix.contract.records import Subject
from execmatrix.producers.check import Check, Report, declared
from execmatrix.producers.commands import option_value
from execmatrix.producers.profile import (
    Match,
    ReportRecipe,
    choose_profile,
    recipes_of,
)
from execmatrix.producers.programs import storable
from execmatrix.producers.stating import StatedCheck, words_of
from execmatrix.support.errors import ExecmatrixError

_VERSION_SECONDS = 30


def plan(stated: StatedCheck) -> Check:
    """The check, as yet without a revision."""
    command = words_of(stated.command)
    match = profile, tool_at, arguments_at = choose_profile(command, stated.profile)
    report, added = _report_of(stated, match, command[arguments_at if tool_at is not None else 0 :])
    version_command = words_of(stated.version_command or ())
    if not version_command and tool_at is not None and profile.version is not None:
        version_command = [*command[: tool_at + 1], *profile.version]
    kept = [word for word in command[arguments_at:] if word not in profile.drop]
    return Check(
        Subject(stated.name, stated.kind or profile.kind or "other", None),
        [*command[:arguments_at], *added, *kept],
        stated.folder,
        stated.timeout,
        tool=None if tool_at is None else profile.tool or storable(Path(command[tool_at]).name),
        version_command=version_command,
        version_timeout=min(_VERSION_SECONDS, max(stated.timeout or _VERSION_SECONDS, 2)),
        inputs=stated.inputs,
        exits={int(code): declared(word) for code, word in profile.exit.items()} | stated.exits(),
        report=report,
        markers={text: declared(word) for text, word in profile.markers.items()},
        attempts=stated.attempts or profile.attempts,
        enabled=stated.enabled,
        needs=stated.needs,
        needs_network=stated.needs_network,
        required=stated.required,
        artifact_status=stated.artifact_status,
    )


def _report_of(
    stated: StatedCheck, match: Match, arguments: list[str]
) -> tuple[Report | None, list[str]]:
    """The report to read, and the arguments that make the tool write it."""
    recipes = recipes_of(match.profile)
    added: list[str] = []
    if stated.report:
        naming = recipes[-1].naming if recipes else "own"
        is_text = recipes and recipes[-1].channel == "output"
        recipe = ReportRecipe(
            recipes[-1].format if is_text else None, "file", stated.report, naming=naming
        )
    elif recipes:
        recipe, added = _follow(recipes, match, arguments, stated.folder)
        defaults = match.profile.defaults.items()
        added += [
            f"{names.split()[0]}={value}"
            for names, value in defaults
            if option_value(arguments, names.split()) is None
        ]
    elif stated.format:
        recipe = ReportRecipe(channel="stdout")
    elif stated.expect_answer or stated.threshold_ms:
        raise ExecmatrixError(
            f"{stated.name}: an expected answer or a threshold needs a tool's results to be held "
            "against; name a profile or a report"
        )
    else:
        return None, []
    format = stated.format or recipe.format
    if format is not None:
        _check_format(format)
    report = Report(
        recipe.channel,
        recipe.path,
        format,
        stated.expect_answer,
        stated.threshold_ms,
        recipe.naming,
        recipe.hint,
        recipe.file,
    )
    return report, added


def _follow(
    recipes: Sequence[ReportRecipe], match: Match, arguments: list[str], folder: str
) -> tuple[ReportRecipe, list[str]]:
    """The first recipe whose option the user has given, or else the last."""
    presets: list[str] = []
    if match.profile.presets:
        from execmatrix.producers.pytest_presets import preset_arguments  # Slow to import.

        presets = preset_arguments(arguments, folder)
    for recipe in recipes:
        given = option_value(arguments, recipe.options)
        if path := given or option_value(presets, recipe.options):
            # Repeating a preset makes sure of it, whichever settings file the tool settles on.
            repeated = [] if given else [f"{recipe.options[0]}={path}"]
            if match.profile.presets:
                path = os.path.expanduser(os.path.expandvars(path))  # noqa: PTH111
            return replace(recipe, channel="file", path=path), repeated
    return recipes[-1], list(recipes[-1].arguments)


def _check_format(format: str) -> None:
    from execmatrix.formats.recognition import RECORDS  # Slow to import.
    from execmatrix.formats.table import FORMATS

    if format not in (known := [*FORMATS, RECORDS]):
        raise ExecmatrixError(f"there is no format {format!r}; choose from {', '.join(known)}")
