"""The planner: it makes a runnable check of its configuration and its tool's profile."""

import os
from collections.abc import Sequence

from msgspec.structs import replace

from execmatrix.contract.records import Subject
from execmatrix.producers.checks.check import Check, Hooks, ReportSpec, declared
from execmatrix.producers.checks.config import CheckConfig, words_of
from execmatrix.producers.checks.profile import (
    Profile,
    ReportRecipe,
    choose_profile,
    option_value,
    recipes_of,
    with_module_apart,
    without_options,
)
from execmatrix.producers.provenance import sanitize_text
from execmatrix.support.config import normalize_word
from execmatrix.support.errors import ExecmatrixError
from execmatrix.support.process.programs import portable_name

_VERSION_SECONDS = 30
# No report of tests tells of these: nyc and c8, coverage.py, pytest-cov and SimpleCov.
_COVERAGE_MARKERS = dict.fromkeys(
    (
        "ERROR: Coverage for ",
        "Coverage failure: total of ",
        "FAIL Required test coverage of ",
        " is below the expected minimum coverage ",
    ),
    "threshold-exceeded",
)


def plan(config: CheckConfig) -> Check:
    """The check, as yet without a revision."""
    command = with_module_apart(words_of(config.command))
    profile, tool_at, arguments_at = choose_profile(command, config.profile)
    report, added = _report_of(
        config, profile, command[arguments_at if tool_at is not None else 0 :]
    )
    version_command = words_of(config.version_command or ())
    if not version_command and tool_at is not None and profile.version is not None:
        version_command = [*command[: tool_at + 1], *profile.version]
    dropped = set(profile.drop)
    if report and report.hidden:
        dropped.update(*(recipe.hides for recipe in recipes_of(profile)))
    # An option may also stand between the tool's name and its subcommand.
    options_at = arguments_at if tool_at is None else tool_at + 1
    before, after = (
        without_options(words, dropped, profile.switches)
        for words in (command[options_at:arguments_at], command[arguments_at:])
    )
    hooks = _hooks_of(config, profile)
    output_markers = _COVERAGE_MARKERS if report and tool_at is None else {}
    output_markers = output_markers | dict(profile.output_markers)
    return Check(
        Subject(config.name, config.kind or profile.kind or "other", None),
        [*command[:options_at], *before, *added, *after],
        config.folder,
        config.timeout,
        tool=None
        if tool_at is None
        else profile.tool or sanitize_text(portable_name(command[tool_at])),
        version_command=version_command,
        version_timeout=config.version_timeout
        or min(_VERSION_SECONDS, max(config.timeout or _VERSION_SECONDS, 2)),
        inputs=config.inputs,
        exits={int(code): declared(word) for code, word in profile.exit.items()} | config.exits(),
        report=report,
        markers={text: declared(word) for text, word in profile.markers.items()},
        output_markers={text: declared(word) for text, word in output_markers.items()},
        stops_early=next((word for word in after if word in profile.stops_early), None),
        files_probe=None if tool_at is None else profile.files_probe,
        attempts=config.attempts or profile.attempts,
        enabled=config.enabled,
        needs=config.needs,
        needs_network=config.needs_network,
        required=config.required,
        artifact_status=config.artifact_status,
        job=config.job,
        hooks=hooks,
        is_runner=profile.runner and tool_at is not None,
        listener_tells_version=hooks == "named"
        and tool_at is not None
        and not config.version_command,
        after=[sanitize_text(name) for name in config.after],
    )


def _hooks_of(config: CheckConfig, profile: Profile) -> Hooks:
    """A runner below a tool that has a report of its own was started by that tool on purpose."""
    has_report = bool(recipes_of(profile))
    if profile.hooks is False or (has_report and not profile.hooks):
        return "off"
    if config.report or config.format:
        return "beside-report"
    return "named" if has_report else "wrapped"


def _report_of(
    config: CheckConfig, profile: Profile, arguments: list[str]
) -> tuple[ReportSpec | None, list[str]]:
    """The report to read, and the arguments that make the tool write it."""
    recipe, added = _recipe_for(config, profile, arguments)
    if recipe is None:
        if config.expect_answer or config.threshold_ms:
            raise ExecmatrixError(
                f"{config.name}: an expected answer or a threshold needs a tool's results to be "
                "held against; name a profile or a report"
            )
        return None, []
    format = config.format or recipe.format
    report = ReportSpec(
        recipe.channel,
        recipe.path,
        format and _known_format(format),
        config.expect_answer,
        config.threshold_ms,
        recipe.naming,
        recipe.hint,
        recipe.file,
        # Those who ask for the JSON themselves get it.
        shown=recipe.shown if set(arguments).isdisjoint(recipe.arguments) else None,
        more_paths=config.reports[1:],
        keeps_kinds=not (config.kind or profile.kind),
        hidden=frozenset(word for option in arguments for word in recipe.hides.get(option, ())),
    )
    return report, added


def _recipe_for(
    config: CheckConfig, profile: Profile, arguments: list[str]
) -> tuple[ReportRecipe | None, list[str]]:
    recipes = recipes_of(profile)
    if config.report:
        usual = recipes[-1] if recipes else ReportRecipe()
        # Only plain text cannot be recognised by its content.
        format = usual.format if usual.channel == "output" else None
        is_usual = all(option_value(arguments, o.split()) == v for o, v in usual.settings.items())
        hides = usual.hides if is_usual else {}
        return ReportRecipe(format, path=config.reports[0], naming=usual.naming, hides=hides), []
    if not recipes:
        return ReportRecipe(channel="stdout") if config.format else None, []
    recipe, added = _follow(recipes, profile, arguments, config.folder)
    if option_value(arguments, recipe.unless) is not None:
        return None, []
    for names, value in {**profile.defaults, **recipe.settings}.items():
        option, given = names.split()[0], option_value(arguments, names.split())
        if given is None:
            added.append(f"{option}={value}")
        elif given != value and names in recipe.settings:
            if profile.markers:  # They tell an empty run from a clean one without any report.
                return None, []
            raise ExecmatrixError(
                f"{config.name}: its results can be read only with {option}={value}; "
                "leave that option out, or go by the exit code alone with the profile none"
            )
    return recipe, added


def _follow(
    recipes: Sequence[ReportRecipe], profile: Profile, arguments: list[str], folder: str
) -> tuple[ReportRecipe, list[str]]:
    """The first recipe whose option the user has given, or else the last."""
    presets: list[str] = []
    if profile.presets:
        from execmatrix.producers.pytest.presets import preset_arguments  # Slow to import.

        presets = preset_arguments(arguments, folder)
    for recipe in recipes:
        given = option_value(arguments, recipe.options)
        if path := given or option_value(presets, recipe.options):
            # Repeating a preset makes sure of it, whichever settings file the tool settles on.
            repeated = [] if given else [f"{recipe.options[0]}={path}"]
            if profile.presets:
                path = os.path.expanduser(os.path.expandvars(path))  # noqa: PTH111
            return replace(recipe, channel="file", path=path), repeated
    return recipes[-1], list(recipes[-1].arguments)


def _known_format(typed: str) -> str:
    from execmatrix.formats.registry import FORMATS, RECORDS, added_formats, is_format  # Slow.

    if (name := normalize_word(typed)) != RECORDS and not is_format(name):
        known = ", ".join([*FORMATS, *added_formats(), RECORDS])
        raise ExecmatrixError(f"there is no format {typed!r}; choose from {known}")
    return name
