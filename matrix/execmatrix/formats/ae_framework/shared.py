"""What these artifacts share: their versions, and the formal runners' words and facts."""

from collections.abc import Mapping
from typing import Any

from execmatrix.contract.classification import (
    CONTRADICTORY,
    EXIT_ZERO_MEANS_PASS,
    Classification,
    exactly,
    one_of,
)
from execmatrix.contract.records import Subject
from execmatrix.contract.vocabulary import BEFORE_LAUNCH, Kind
from execmatrix.formats.base.json_report import JsonReport, at, number, text
from execmatrix.formats.base.source import NAMELESS, Source
from execmatrix.formats.base.status_map import Status


def require_version(report: JsonReport, *known: str) -> str:
    version = text(at(report.root, "schemaVersion"))
    if version is None or version not in known:
        problem = f"has the schemaVersion {version or 'of no artifact'}, not {' or '.join(known)}"
        raise report.damage or report.source.damaged(problem)
    return version


# The runners' names. Existing readers take an `ok` under one of them as proof of every claim.
KINDS: Mapping[str, Kind] = {
    **dict.fromkeys(("tla", "apalache", "alloy", "smt", "csp", "spin", "model"), "model-check"),
    "kani": "model-check",
    "lean": "proof",
    "conformance": "conformance",
}
NOT_FOUND = "summary_not_found"
FAILED = one_of("fail", "tool-error", "invocation-error")
NO_VERDICT = one_of("pass", "fail")
CLEAN_EXIT = exactly(
    "check-passed", assumptions=(EXIT_ZERO_MEANS_PASS, "the-model-names-an-invariant")
)

# What exit 0 says, by runner. Most of their tools exit 0 on a violation too.
EXIT_ZERO = {
    "tla, code 0": CLEAN_EXIT,
    "apalache, code 0": CLEAN_EXIT,
    "smt": one_of("pass", "fail", "skip"),
    "spin": one_of("pass", "fail", "tool-error"),
    # Its runner writes death by a signal as exit 0.
    "csp": one_of("pass", "fail", "tool-error", "invocation-error"),
    "conformance": one_of("pass", "skip", "invocation-error"),
    "a code other than 0": CONTRADICTORY,
}
# z3 exits 1 when it is asked for a model after `unsat`.
FAILED_SMT = {"smt": one_of("pass", "fail", "tool-error", "invocation-error")}

ABSENT = (
    "tool_not_available", "solver_not_available", "java_not_available", "compile_not_available",
    "jar_not_set", "jar_not_found",
)  # fmt: skip
BAD_INPUT = ("file_not_found", "project_not_found", "config_not_found", "invalid_input")
REJECTED = ("gen_failed", "compile_failed")
# A denied launch and too much output are written as absence too, but have a duration.
_TIMED = {"with a duration": one_of("invocation-error", "tool-error")}
_LEAN_HIDES = "Lean's runner writes a denied launch or too much output in the same way"

# The words that a per-tool summary has as its status and a formal summary as its reason.
CAUSES = (
    Status("error", "fail", exactly("process-error")),
    Status("out_of_memory", "fail", exactly("resource-exhausted")),
    Status("unsupported", "skip", exactly("capability-unavailable", "launched")),
    Status("run_cmd_unsupported", "skip", exactly("capability-unavailable", "planned")),
    # Apalache's runner writes it for any output that holds "timeout:".
    Status("timeout", "skip", exactly("deadline-exceeded"), {"apalache, not code 124": one_of()}),
    *(Status(word, "skip", exactly("executable-missing"), _TIMED) for word in ABSENT),
    *(Status(word, "skip", exactly("input-missing")) for word in BAD_INPUT),
    Status("no_file", "skip", exactly("disabled")),
    Status("detected", "skip", exactly("disabled")),
)


def qualifiers_of(runner: str, code: int | None, duration: Any) -> list[str]:
    """What refines a word in the tables above, the strongest first."""
    qualifiers = [f"{runner}, code {code}", runner] if runner in KINDS else []
    if runner == "apalache" and code != 124:
        qualifiers.append("apalache, not code 124")
    return [*qualifiers, "with a duration"] if duration is not None else qualifiers


def believed(
    source: Source, runner: str, name: str, meaning: Classification, code: int | None, duration: Any
) -> dict[str, Any]:
    """An entry's facts, less those that the runners make up."""
    subject = Subject(name or NAMELESS, KINDS.get(runner, "other"), source.revision)
    # 124 to 127 come from a wrapper, and two runners turn a signal into 0.
    made_up = code in range(124, 128) or (code == 0 and runner in ("csp", "conformance"))
    no_process = meaning.stage in BEFORE_LAUNCH
    exit_code = None if made_up or no_process or abs(code or 0) >= 2**32 else code
    # A launch that failed is timed too, and SPIN's time includes compiling.
    launched = meaning.ran or exit_code is not None
    timed = launched and runner != "spin"
    return {
        "subject": subject,
        "exit_code": exit_code,
        "duration_ms": number(duration) if timed else None,
        "limitations": (_LEAN_HIDES,)
        if (runner, meaning.reason) == ("lean", "executable-missing")
        else (),
    }
