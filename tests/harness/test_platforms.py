"""Cases that Windows cannot stage, and that nobody elsewhere can get out of."""

import json
import sys

import pytest

from execfixtures.suite import cases_of
from execmatrix import certify, merge_reports, verify
from execmatrix.contract.rules.producers import is_crash_status
from execmatrix.harness.cases.releases import _read_pins, pin_suite
from execmatrix.harness.platforms import lacking_on
from execmatrix.harness.witness.probe import CRASH_STATUSES
from execmatrix.support.errors import InputError
from forging import forge
from helpers import EXECMATRIX

CASES = cases_of("producer")
SIGNALLED = "producer/dies-by-sigterm/required"
POSSIBLE = "producer/exit-zero/required"


def posix_only(seed):
    return {case.id for case in CASES.values() if lacking_on("windows", case, seed)}


def test_the_same_cases_need_posix_with_every_seed():
    assert posix_only(1) == posix_only(2)
    assert SIGNALLED in posix_only(1)
    asked = {CASES[name].rule for name in CASES.keys() - posix_only(1)}
    assert {case.rule for case in CASES.values()} - asked == {
        "other-signal-is-terminated",
        "stop-is-cancelled",
        "deadline-is-timeout",
        "daemon-survives",
    }


def test_a_release_pins_how_many_they_are(tmp_path):
    (pins := tmp_path / "pins.json").write_text("{}")
    pin_suite(pins, "9.9.9")
    [suites] = _read_pins(pins).values()
    offered = frozenset().union(*(case.needs for case in CASES.values()))
    counts = [suites["producer"].cases_beyond(offered, system) for system in ("posix", "windows")]
    assert counts == [0, len(posix_only(1))]


def test_a_crash_status_is_no_ordinary_exit_code():
    assert all(map(is_crash_status, CRASH_STATUSES.values()))
    assert not any(map(is_crash_status, [*range(256), 0xC000013A, 2**32 - 1, 0x80004005]))


@pytest.mark.parametrize("claim", [{"platform": "windows"}, {"capabilities": ["windows"]}])
def test_a_participant_cannot_say_that_it_is_on_windows(claim):
    hello = {"protocol": 1, "role": "producer", "formats": [], "capabilities": []} | claim
    hello["implementation"] = {"id": "windows", "version": "11"}
    program = f"input(); print({json.dumps(hello)!r}, flush=True); input()"
    run = certify("producer", [sys.executable, "-c", program], cases=[SIGNALLED])
    assert (run.platform, [result.outcome for result in run.results]) == ("posix", ["tool-error"])


def test_transcripts_from_here_do_not_pass_for_those_of_windows(tmp_path, monkeypatch):
    chosen = {name: CASES[name] for name in (POSSIBLE, SIGNALLED)}
    for module in ("runner", "certificate.verify"):
        monkeypatch.setattr(f"execmatrix.harness.{module}.cases_of", lambda _: chosen)
    certify("producer", [*EXECMATRIX, "serve"], cases=list(chosen), out=tmp_path)
    assert verify(tmp_path).problems == []

    def drop_the_signal(parts):
        [entry] = (part for part in parts if part.get("id") == SIGNALLED)
        entry.update(outcome="unsupported", reason="capability-unavailable", transcript=None)

    forge(tmp_path, drop_the_signal)
    assert [problem.partition(":")[0] for problem in verify(tmp_path).problems] == [SIGNALLED]
    forge(tmp_path, lambda parts: parts[0].update(platform="windows"))
    assert [problem.partition(":")[0] for problem in verify(tmp_path).problems] == [POSSIBLE]


def test_shards_of_two_systems_are_not_merged(tmp_path):
    certify("producer", [*EXECMATRIX, "serve"], cases=[POSSIBLE], out=tmp_path)
    report = json.loads((tmp_path / "report.json").read_text())
    report["runs"][0]["platform"] = "windows"
    (tmp_path / "other.json").write_text(json.dumps(report))
    with pytest.raises(InputError, match="another system"):
        merge_reports([tmp_path / "report.json", tmp_path / "other.json"])
