"""The level `core`, from the answer to hello to the certificate."""

import json
import shutil
import sys

import pytest

from execfixtures.suite import cases_of
from execmatrix.harness.certificate.verify import verify
from execmatrix.harness.certify import certify
from execmatrix.harness.judges.case import not_offered
from execmatrix.protocol.messages import HelloAnswer, Implementation
from forging import forge
from helpers import ROOT

WRAPPER = ROOT / "examples/core-producer/wrapper.py"


@pytest.fixture(scope="module")
def earned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("core")
    run = certify("producer", [sys.executable, str(WRAPPER)], out=folder, seed=4)
    assert [(r.id, r.message) for r in run.results if r.is_trouble] == []
    return folder


def test_the_wrapper_certifies_and_everything_names_its_level(earned, cli):
    predicate = json.loads((earned / "certificate.json").read_bytes())["predicate"]
    assert (predicate["conformant"], predicate["level"]) == (True, "core")
    assert "is a conformant core producer" in cli("verify", earned).stdout
    for name in ("badge.svg", "report.md", "report.html"):
        assert "core" in (earned / name).read_text().replace("core-", ""), name


def test_a_certificate_cannot_be_raised_to_the_full_level(earned, tmp_path):
    folder = shutil.copytree(earned, tmp_path / "copy")
    forge(folder, lambda parts: parts[0]["hello"].pop("level"))
    # Also a case that the core is asked, since its answer was judged more mildly.
    assert any("producer/exit-zero/required" in problem for problem in verify(folder).problems)


@pytest.mark.parametrize(
    ("old", "new", "case", "rule"),
    [
        (', "level": "core"', "", "disabled", "disabled-is-skip"),
        (', "level": "core"', "", "exit-zero", "witnessed-output"),
        ('"capabilities": []', '"capabilities": ["version"]', "version", "witnessed-version"),
        ('"capabilities": []', '"capabilities": ["output"]', "exit-zero", "witnessed-output"),
        ('"version": None', '"version": "1.0"', "exit-zero", "witnessed-version"),
    ],
)
def test_what_is_declared_or_stated_is_judged(tmp_path, old, new, case, rule):
    program = tmp_path / "wrapper.py"
    program.write_text(WRAPPER.read_text().replace(old, new))
    run = certify("producer", [sys.executable, str(program)], cases=[f"producer/{case}/required"])
    assert rule in {finding.rule for finding in run.results[0].findings}


def asked(role, formats=(), capabilities=(), level="full"):
    hello = HelloAnswer(1, role, Implementation("x", "1"), [*formats], [*capabilities], level)
    return {case.id: case.rule for case in cases_of(role).values() if not not_offered(case, hello)}


def test_the_core_has_launch_deadline_signals_cancellation_and_exit_code():
    assert set(asked("producer", level="core").values()) >= {
        "failed-launch-is-named", "deadline-is-kept", "crash-is-tool-error", "stop-is-cancelled",
        "declared-exit-decides", "other-exit-is-unresolved",
    }  # fmt: skip


def test_a_core_adapter_gets_plain_junit_until_it_declares_markers():
    core, full = asked("adapter", ["junit"], level="core"), asked("adapter", ["junit"])
    assert "adapter/junit/plain/failure" in core
    assert "adapter/junit/pytest/timeout" in full.keys() - core.keys()
    assert not any("/recorded/" in case for case in core)
    assert asked("adapter", ["junit"], ["markers"], "core") == full
