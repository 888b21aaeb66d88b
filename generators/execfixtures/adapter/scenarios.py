"""A scenario is a few reports that appear under one path in turn, each with its records."""

from collections.abc import Sequence

from execfixtures.case import FOLDER, Scenario
from execfixtures.reports.dialect import Dialect, Variant
from execfixtures.reports.report import SampleCheck, SampleReport, Timing
from execfixtures.seeded_random import SeededRandom

_PLAIN_NAMES = ("checkStock_{}", "Prüft_größe_{}_検査", "timeout_error_skipped_{}_failed")
_FREE_NAMES = ("""keeps <b> & "{}" [it's 1/2] 🙂""", "spells out " + "one more step, " * 20 + "{}")


def name_styles(dialect: Dialect) -> tuple[str, ...]:
    return _PLAIN_NAMES + (_FREE_NAMES if dialect.free_names else ())


def timings(dialect: Dialect) -> tuple[Timing, ...]:
    return ("stated", "zero") if dialect.always_timed else ("stated", "zero", "absent")


def check(
    rng: SeededRandom, variant: Variant, style: str = _PLAIN_NAMES[0], timing: Timing = "stated"
) -> SampleCheck:
    return SampleCheck(variant, style.format(rng.token(10)), timing)


def scenario_of(rng: SeededRandom, reports: Sequence[SampleReport]) -> Scenario:
    """The request is the first step's. Neither the path nor the files' names tell anything."""
    path = f"{FOLDER}/{rng.token(12)}"
    files = {report.text: rng.token(12) for report in reports}
    steps = [
        {
            "file": files[report.text],
            "request": {
                "type": "adapt",
                "format": report.dialect.format,
                "path": path,
                "exitCode": report.exit_code,
                "expectAnswer": report.dialect.expect_answer,
                "revision": report.revision,
            },
            "host": report.host,
            "password": report.password,
            "records": report.records,
        }
        for report in reports
    ]
    contents = {name: text.encode() for text, name in files.items()}
    return Scenario(steps[0]["request"], {"steps": steps}, contents)  # type: ignore[arg-type]
