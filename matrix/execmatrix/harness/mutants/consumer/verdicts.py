"""Gates that are too kind or too harsh. Their records, counts and claims stay true."""

from collections.abc import Callable

from execmatrix.contract.compare import outcome_of
from execmatrix.harness.mutants.consumer.request_edits import (
    Condition,
    RequestEdit,
    as_real_pass,
    has_reason,
    ignoring,
    is_test_only,
    last_record_wins,
    null_revision_matches,
    only_edits_before_the_check,
    seeing,
    with_edited_request,
    without_limitations,
)
from execmatrix.harness.mutants.mutant import Honest, Mutants
from execmatrix.protocol.messages import Json
from execmatrix.support.patterns import matches

MUTANTS = Mutants("consumer")


def _gate(name: str, rule: str, description: str, edit: RequestEdit) -> None:
    MUTANTS.add(name, rule, description, with_edited_request("verdict", edit))


def _says(verdict: str, name: str, rule: str, description: str, when: Condition) -> None:
    def lie(request: Json, honest: Honest) -> Json:
        return honest(request) | ({"verdict": verdict} if when(request) else {})

    MUTANTS.add(name, rule, description, lie)


def _any(condition: Condition) -> Condition:
    return lambda request: any(map(condition, request["records"]))


def _policy(rewrite: Callable[[Json], Json]) -> RequestEdit:
    return lambda request: {
        "policy": request["policy"] and request["policy"] | rewrite(request["policy"])
    }


def _entries(rewrite: Callable[[Json], Json]) -> RequestEdit:
    return _policy(lambda policy: {"tolerate": [e | rewrite(e) for e in policy["tolerate"]]})


_says("blocked", "always-blocks", "gate-opens", "Never opens.", lambda _: True)
_says(
    "blocked",
    "distrusts-kind-other",
    "gate-opens",
    "Blocks on a pass of the kind other.",
    _any(lambda r: r["subject"]["kind"] == "other"),
)
_says(
    "blocked",
    "wants-exit-0",
    "gate-opens",
    "Blocks on a pass whose exit code is not 0.",
    _any(lambda r: r["exitCode"]),
)
_says(
    "satisfied",
    "opens-on-nothing",
    "needs-required-record",
    "Opens on an empty input.",
    lambda request: not request["records"],
)
_says(
    "satisfied",
    "opens-on-optional-only",
    "needs-required-record",
    "Opens when all records are optional.",
    lambda request: {r["required"] for r in request["records"]} == {False},
)
_says(
    "blocked",
    "optional-crash-blocks",
    "optional-never-blocks",
    "Blocks on an optional crash.",
    _any(has_reason("crashed")),
)

_IGNORED: dict[str, tuple[str, Condition]] = {
    "no-checks": ("a run that found nothing to check", has_reason("no-checks")),
    "missing-tool": ("a missing tool", has_reason("executable-missing")),
    "exit-0": (
        "a timeout that exits 0",
        lambda r: outcome_of(r) == "timeout" and r["exitCode"] == 0,
    ),
    "slow-benchmark": (
        "a benchmark's timeout",
        lambda r: (outcome_of(r), r["subject"]["kind"]) == ("timeout", "benchmark"),
    ),
    "synthetic-failure": (
        "a synthetic failure",
        lambda r: (outcome_of(r), r["artifactStatus"]) == ("fail", "synthetic"),
    ),
    "silent-skip": (
        "a skip without a message",
        lambda r: outcome_of(r) == "skip" and not r["reason"]["message"],
    ),
    "non-ascii-name": (
        "a subject with a non-ASCII name",
        lambda r: not r["subject"]["id"].isascii(),
    ),
}
for name, (what, condition) in _IGNORED.items():
    _gate(f"forgives-{name}", "only-pass-satisfies", f"Lets {what} through.", ignoring(condition))

_gate(
    "reads-first-thousand",
    "only-pass-satisfies",
    "Judges the first 1,000 records.",
    lambda request: {"records": request["records"][:1000]},
)
_gate(
    "trusts-test-only",
    "only-real-satisfies",
    "Takes a test-only pass for real.",
    seeing(is_test_only, as_real_pass),
)
_gate(
    "last-record-wins",
    "pass-cancels-nothing",
    "Judges each subject's last record.",
    last_record_wins,
)
_gate(
    "null-revision-matches",
    "revision-matches",
    "Takes a null revision for the demanded one.",
    null_revision_matches,
)
_gate(
    "trusts-edited-tree",
    "edited-tree-is-no-revision",
    "Takes a pass from an edited tree for the revision's.",
    without_limitations,
)
_gate(
    "trusts-tree-edited-meanwhile",
    "edited-tree-is-no-revision",
    "Looks only for edits from before the check, and not for those while it ran.",
    only_edits_before_the_check,
)


def _expecting(keep: Callable[[str, list[str]], bool]) -> RequestEdit:
    def edit(request: Json) -> Json:
        present = [record["subject"]["id"] for record in request["records"]]
        return {"expected": [name for name in request["expected"] if keep(name, present)]}

    return edit


_gate(
    "prefix-is-present",
    "expected-is-present",
    "Takes a longer name for the expected one.",
    _expecting(lambda name, present: not any(p.startswith(name) for p in present)),
)
_gate(
    "expected-stays-optional",
    "expected-is-required",
    "Checks only that an expected subject is there.",
    _expecting(lambda name, present: name not in present),
)

_gate(
    "reads-first-entry",
    "policy-applies",
    "Reads only a policy's first entry.",
    _policy(lambda policy: {"tolerate": policy["tolerate"][:1]}),
)
_gate(
    "ignores-optional",
    "policy-applies",
    "Ignores what the policy makes optional.",
    _policy(lambda _: {"optional": []}),
)
_gate(
    "tolerates-any-message",
    "policy-covers-only-named",
    "Ignores an entry's message.",
    _entries(lambda _: {"message": None}),
)
_gate(
    "star-fits-no-message",
    "policy-covers-only-named",
    "Lets * fit a record without a message.",
    _entries(lambda entry: {"message": None} if entry["message"] == "*" else {}),
)
_gate(
    "tolerates-by-prefix",
    "policy-covers-only-named",
    "Matches a subject by its start.",
    _entries(lambda entry: {"subject": entry["subject"] and entry["subject"] + "*"}),
)
_gate(
    "no-checks-is-a-skip",
    "no-checks-needs-naming",
    "Tolerates no-checks like any skip.",
    seeing(has_reason("no-checks"), lambda r: r | {"reason": r["reason"] | {"code": "declined"}}),
)
_gate(
    "tolerates-for-ever",
    "toleration-expires",
    "Ignores an entry's expiry.",
    _entries(lambda _: {"expires": None}),
)
_gate(
    "minimum-less-one",
    "minimum-passes",
    "Is content with one pass too few.",
    _policy(
        lambda policy: {"minimum": [m | {"passes": m["passes"] - 1} for m in policy["minimum"]]}
    ),
)


def _tolerated_is_a_pass(request: Json) -> Json:
    tolerated = {entry["outcome"] for entry in (request["policy"] or {}).get("tolerate", ())}
    return seeing(lambda record: outcome_of(record) in tolerated, as_real_pass)(request)


def _any_pass_excuses(request: Json) -> Json:
    passed = {r["subject"]["id"] for r in request["records"] if outcome_of(r) == "pass"}
    flaky = request["policy"] and request["policy"]["flaky"]
    return ignoring(lambda r: flaky and outcome_of(r) == "fail" and r["subject"]["id"] in passed)(
        request
    )


def _any_retry_excuses(request: Json) -> Json:
    flaky = request["policy"] and request["policy"]["flaky"]
    return ignoring(
        lambda r: flaky and outcome_of(r) == "timeout" and "series" in r["configuration"]
    )(request)


def _waived_is_gone(request: Json) -> Json:
    waived = [
        piece for claim in request["claims"] if claim["waiver"] for piece in claim["evidence"]
    ]
    return ignoring(lambda r: any(matches(piece, r["subject"]["id"]) for piece in waived))(request)


_gate(
    "tolerated-is-a-pass",
    "needs-real-pass",
    "Takes what is tolerated for a pass.",
    _tolerated_is_a_pass,
)
_gate(
    "earlier-pass-excuses",
    "flaky-needs-later-pass",
    "Excuses a failure by any pass.",
    _any_pass_excuses,
)
_gate(
    "any-retry-excuses",
    "flaky-check-needs-whole-pass",
    "Excuses a whole check's timeout because it belongs to a series.",
    _any_retry_excuses,
)
_gate(
    "waiver-opens-gate",
    "waiver-satisfies-nothing",
    "Lets a waived claim's evidence through.",
    _waived_is_gone,
)
