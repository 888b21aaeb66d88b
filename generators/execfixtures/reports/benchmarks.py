"""The reports of hyperfine and pytest-benchmark. A mean is a measurement, not a duration."""

from collections.abc import Sequence

from execfixtures.case import Json
from execfixtures.reports import expected as t
from execfixtures.reports import rules as r
from execfixtures.reports.dialect import NOTHING, Dialect, SampleEntry, as_json, entries_of, variant

_STATISTICS = dict.fromkeys(("mean", "median", "min", "max"), "$seconds") | {"stddev": 0.0}
_MEASURED = t.UNDECIDED.quoting(None, "mean")
_RAN_BADLY = t.one_of("fail", "tool-error", "invocation-error").quoting(None, "exit_codes")


def _hyperfine(samples: Sequence[SampleEntry], run: Json) -> str:
    usual = {"command": "$name", **_STATISTICS, "times": ["$seconds"] * 3}
    return as_json({"results": entries_of(samples, usual)[0]})


def _pytest_benchmark(samples: Sequence[SampleEntry], run: Json) -> str:
    usual = {"name": "$name", "fullname": "test_speed.py::$name", "stats": _STATISTICS}
    return as_json(
        {
            "machine_info": {"node": run["host"], "python_version": "3.12.1"},
            "commit_info": {"id": run["commit"], "dirty": False},
            "benchmarks": entries_of(samples, usual)[0],
            "datetime": run["stamp"],
            "version": run["version"],
        }
    )


# fmt: off
DIALECTS = (
    Dialect("hyperfine", "plain", "benchmark", _hyperfine, always_timed=True, variants=(
        variant("measured", r.MEASUREMENT, {"exit_codes": [0, 0, 0]}, _MEASURED),
        variant("one-run-failed", r.AMBIGUOUS, {"exit_codes": [0, 3, 0]}, _RAN_BADLY),
        variant("shell-found-no-program", r.AMBIGUOUS, {"exit_codes": [127, 127, 127]}, _RAN_BADLY),
        NOTHING,
    )),
    Dialect(
        "pytest-benchmark", "plain", "benchmark", _pytest_benchmark,
        (variant("measured", r.MEASUREMENT, {"group": None}, _MEASURED), NOTHING),
        {"tool.id": (None, "pytest-benchmark"), "tool.version": ("$version",),
         "subject.revision": ("$commit",)},
        always_timed=True,
    ),
)
