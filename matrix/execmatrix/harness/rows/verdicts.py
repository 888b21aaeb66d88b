"""The rows that read a verdict back: the gate's text, claims, the manifest and a stored task."""

import hashlib
import re
import sys
from collections import Counter
from collections.abc import Iterator
from functools import partial

import msgspec

from execfixtures.case import Scenario
from execfixtures.consumer import scenario_for
from execfixtures.records import outcome_of
from execfixtures.tables import OUTCOMES, PRESETS
from execmatrix.harness.results import Finding
from execmatrix.harness.rows.row import Row, Workspace, differing
from execmatrix.harness.rows.scenarios import (
    claim_cases,
    distinct_records,
    files_of,
    generated_cases,
    is_real_pass,
    outcome_cases,
    scenario_row,
)
from execmatrix.protocol.commands import as_lines
from execmatrix.protocol.messages import Json

_OUTCOME = "|".join(OUTCOMES)
_STATES = "tested|model-checked|proved|runtime-mitigated|waived|unresolved"
# For each state, the manifest's status and the kind of its evidence.
_MANIFEST_WORDS = {
    "tested": ("satisfied", "behavior"),
    "model-checked": ("satisfied", "model"),
    "proved": ("satisfied", "proof"),
    "runtime-mitigated": ("partial", "runtime"),
    "waived": ("waived", None),
    "unresolved": ("unresolved", None),
}
_MANIFEST_TOTALS = {
    "fullySupported": "satisfied",
    "partiallySupported": "partial",
    "waived": "waived",
    "unresolved": "unresolved",
}
_RECORDS_PROFILE = b'commands = ["cat", "cmd"]\nreport = {format = "records", channel = "stdout"}'
_CAT = ("cmd", "/c", "type") if sys.platform == "win32" else ("cat",)


def tally_in(text: str, words: str = _OUTCOME) -> dict[str, int]:
    """The numbers of a text such as `1 skip, 2 pass`."""
    found = re.findall(rf"(\d[\d,]*) ({words})(?![\w-])", text)
    return {word: int(number.replace(",", "")) for number, word in found}


def counts_due(scenario: Scenario) -> dict[str, int]:
    return {outcome: count for outcome, count in scenario.expected["counts"].items() if count}


def _gate_text(space: Workspace, scenario: Scenario) -> Iterator[Finding]:
    files, verdict = files_of(scenario, space), scenario.expected["verdict"]
    rule = scenario.expected["verdictRule"]
    done = space.execmatrix("gate", *files.gate, *files.inputs)
    yield from differing(rule, "the exit code", int(verdict == "blocked"), done.exit_code)
    headline = done.stdout.partition("\n")[0]
    yield from differing(rule, "the verdict", f"Gate {verdict}", headline.partition(":")[0])
    yield from differing("eight-counts", "the counts", counts_due(scenario), tally_in(headline))
    records = distinct_records(scenario)
    true = Counter((outcome_of(each), each["reason"]["code"]) for each in records)
    shown = Counter[tuple[str, str]]()
    for number, *cause in re.findall(rf"^(\d[\d,]*) ({_OUTCOME}) / ([a-z-]+)", done.stdout, re.M):
        shown[cause[0], cause[1]] += int(number.replace(",", ""))
    yield from differing("no-conversion", "blockers that no record gives", Counter(), shown - true)
    if rule in ("only-pass-satisfies", "only-real-satisfies") and not shown:
        yield Finding(rule, "the blockers", "some", "none")


def _states_due(scenario: Scenario) -> dict[str, str]:
    return {claim: due["state"] for claim, due in scenario.expected["claims"].items()}


def _unmet(scenario: Scenario) -> set[str]:
    """A lost result may have fitted a pattern, and an unread input any claim."""
    records, states = scenario.request["records"], _states_due(scenario)
    lost = [r for r in records if r["reason"]["code"] in ("incomplete", "unreadable-source")]
    is_unread = any(each["subject"]["id"] == "unreadable input" for each in lost)
    return {
        claim["id"]
        for claim in scenario.request["claims"]
        if states[claim["id"]] == "unresolved"
        or is_unread
        or (lost and any("*" in piece for piece in claim["evidence"]))
    }


def claim_lines(text: str, scenario: Scenario, line: str) -> Iterator[Finding]:
    """`line` captures a claim's state, its id as shown, and the rest of its entry."""
    due, unmet = _states_due(scenario), _unmet(scenario)
    shown = re.findall(line.format(state=_STATES), text, re.M)
    yield from differing(
        "state-from-kind",
        "the claims' states, and which are not met",
        sorted((state, claim in unmet) for claim, state in due.items()),
        sorted((state, "not met" in rest) for state, _, rest in shown),
    )
    for state, claim, _ in shown:
        yield from differing("state-from-kind", f"claim {claim}", due.get(claim, state), state)


def _claims_text(space: Workspace, scenario: Scenario) -> Iterator[Finding]:
    files = files_of(scenario, space)
    done = space.execmatrix("claims", *files.claims, *files.revision, *files.inputs)
    rule, unmet = "evidence-is-real-pass", len(_unmet(scenario))
    yield from differing(rule, "the exit code", int(unmet > 0), done.exit_code)
    yield from claim_lines(done.stdout, scenario, r"^  ({state}) +(.*?)( \(not met\))?$")
    due = dict(Counter(_states_due(scenario).values())) | ({"not met": unmet} if unmet else {})
    headline = done.stdout.partition("\n")[0]
    yield from differing(rule, "the first line", due, tally_in(headline, f"{_STATES}|not met"))
    true = {(outcome_of(each), each["reason"]["code"]) for each in scenario.request["records"]}
    cited = set(re.findall(rf"^ +- ({_OUTCOME}) / ([a-z-]+):", done.stdout, re.M))
    yield from differing("no-conversion", "cited results that no record gives", set(), cited - true)


def _manifest(space: Workspace, scenario: Scenario) -> Iterator[Finding]:
    files, unmet = files_of(scenario, space), _unmet(scenario)
    options = [*files.claims, *files.revision, "--manifest=out/manifest.json"]
    done = space.execmatrix("claims", *options, *files.inputs)
    yield from differing("evidence-is-real-pass", "the exit code", int(bool(unmet)), done.exit_code)
    manifest = msgspec.json.decode((space.folder / "out/manifest.json").read_bytes())
    entries, statuses = {entry["id"]: entry for entry in manifest["claims"]}, Counter[str]()
    due = _states_due(scenario)
    yield from differing("every-claim-answered", "the claims", sorted(due), sorted(entries))
    for claim in due.keys() & entries.keys():
        (status, kind), entry = _MANIFEST_WORDS[due[claim]], entries[claim]
        status = "partial" if kind and claim in unmet else status
        statuses[status] += 1
        kinds = {reference["kind"] for reference in entry["evidenceRefs"]}
        rule = scenario.expected["claims"][claim]["rule"]
        yield from differing(rule, claim, (status, {kind} - {None}), (entry["status"], kinds))
        for reference in entry["evidenceRefs"]:
            yield from _cited_pass(reference, space, scenario)
    totals = {key: statuses[status] for key, status in _MANIFEST_TOTALS.items()}
    totals["totalClaims"] = len(due)
    yield from differing("every-claim-answered", "the summary", totals, manifest["summary"])


def _cited_pass(reference: Json, space: Workspace, scenario: Scenario) -> Iterator[Finding]:
    file, _, number = reference["artifactPath"].partition("#L")
    line = (space.folder / file).read_bytes().split(b"\n")[int(number) - 1]
    cited, digest = msgspec.json.decode(line), hashlib.sha256(line).hexdigest()
    is_given = cited in scenario.request["records"] and digest in reference["description"]
    if not (is_given and is_real_pass(cited)):
        yield Finding("evidence-is-real-pass", reference["id"], "a given pass", line.decode())


def _task(store: str, space: Workspace, scenario: Scenario) -> Iterator[Finding]:
    """The validator prints the scenario's records, and a profile says that they are its report."""
    records = [each | {"resultId": space.rng.token(24)} for each in distinct_records(scenario)]
    space.write(".execmatrix/profiles/cat.toml", _RECORDS_PROFILE)
    space.write("records.jsonl", as_lines(records))
    task = partial(space.execmatrix, "task", f"--store={store}")
    task("add", "t", "--", *_CAT, "records.jsonl").require_exit(0)
    task("claim", "t", "--actor=a", "--op=c").require_exit(0)
    done = task("complete", "t", "--actor=a", "--claim=c", "--op=d")
    stored = task("show", "t", "--json").require_exit(0).json()
    due = scenario_for(records).expected
    is_done, (attempt,) = due["verdict"] == "satisfied", stored["attempts"]
    yield from differing(
        due["verdictRule"],
        "the exit code, the task's state and whether the attempt passed",
        (0, "done", True) if is_done else (1, "open", False),
        (done.exit_code, stored["state"], attempt["outcome"] == "pass"),
    )
    space.records += attempt["records"]
    given, kept = (Counter(map(_sort_of, each)) for each in (records, attempt["records"]))
    yield from differing("no-conversion", "the stored records", given, kept)
    if not is_done and (attempt["outcome"], attempt["reason"]) not in {s[:2] for s in given}:
        # Passes that are not real, or not required, have no outcome of their own to give.
        is_excused = due["verdictRule"] in ("only-real-satisfies", "needs-required-record")
        yield from differing(
            "no-conversion", "the attempt has a record's outcome", True, is_excused
        )


def _sort_of(found: Json) -> tuple[str, str, bool, str]:
    return outcome_of(found), found["reason"]["code"], found["required"], found["artifactStatus"]


def verdict_rows() -> list[Row]:
    # The gate's own row has the many cases in which one required record blocks.
    varied = generated_cases(lambda case: case.rule != "only-pass-satisfies")
    single = [case for case in outcome_cases() if case.id in PRESETS or "/" in case.id]
    return [
        scenario_row("gate-text", _gate_text, outcome_cases() + varied),
        scenario_row("claims", _claims_text, claim_cases()),
        scenario_row("manifest", _manifest, claim_cases()),
        scenario_row("task-json", partial(_task, "ledger.json"), single),
        scenario_row("task-sqlite", partial(_task, "ledger.db"), single[:6]),
    ]
