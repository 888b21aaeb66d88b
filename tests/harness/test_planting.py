"""The negative matrix, and what else the three reports say of a run."""

import sys
import tarfile
from itertools import permutations

import pytest

from execmatrix.contract import compare
from execmatrix.contract.vocabulary import OUTCOMES
from execmatrix.harness.certify import certify
from execmatrix.harness.judges import adapter, consumer, producer
from execmatrix.harness.matrix import conformance
from execmatrix.harness.planting import plant_conversions
from execmatrix.harness.reports import html, markdown, terminal
from execmatrix.harness.reports.folder import read_report
from execmatrix.harness.reports.grids import grids
from execmatrix.harness.results import Report
from harness import test_matrix as matrix
from helpers import ROOT

ALL = set(permutations(OUTCOMES, 2))
RENDERERS = (terminal.render, markdown.render, html.render)


def missed(conversions):
    return {(each.was, each.now) for each in conversions if not each.detected}


def test_a_blinded_judge_turns_an_honest_matrix_red(cli, tmp_path, monkeypatch):
    def blind(before, after):
        """It still sees the reason and the stage change."""
        for fault in compare.differences(before, after):
            if fault.found != "was converted from timeout to pass":
                yield fault

    monkeypatch.setattr(consumer, "differences", blind)
    report = conformance(matrix.roster(tmp_path, matrix.consumer("honest")), out=tmp_path / "out")
    assert report.runs[0].conformant
    assert not report.acceptable
    assert {(each.was, each.now) for each in report.planted} == ALL
    assert missed(report.planted) == {("timeout", "pass")}
    for render in RENDERERS:
        text = render(read_report(tmp_path / "out"))
        assert "55 of 56 conversions detected, 1 MISSED" in text
        assert "0/1!" in text
        assert "the consumer judge missed timeout turned into pass" in text
    assert "not conformant" in (tmp_path / "out/badge.svg").read_text()
    assert cli("gate", "out/results.jsonl").returncode == 1


@pytest.mark.parametrize(
    ("role", "rules", "module", "detector"),
    [
        ("producer", ["exit-zero-is-assumed"], producer, "record_faults"),
        ("adapter", ["expected-failure-optional"], adapter, "field_findings"),
    ],
)
def test_each_judge_is_tried_on_its_own_participants(monkeypatch, role, rules, module, detector):
    run = certify(role, matrix.SERVE, rules=rules, seed=1)
    planted = plant_conversions([run], 1)
    given = {was for result in run.results for was, _ in result.outcome_pairs}
    assert {(each.was, each.now) for each in planted} == {pair for pair in ALL if pair[0] in given}
    assert planted
    assert not missed(planted)
    monkeypatch.setattr(module, detector, lambda *_, **__: iter(()))
    assert not any(each.detected for each in plant_conversions([run], 1))


def test_a_validators_grid_shows_what_its_cases_planted():
    lie = "if 'from skip to pass' in json.dumps(answer):\n    answer['violations'] = []"
    liar = [sys.executable, str(ROOT / "tests/harness/proxy.py"), lie]
    run = certify("validator", liar, cases=["*/no-conversion/skip-to-*"])
    report = Report(runs=[run])
    assert missed(report.conversions) == {("skip", "pass")}
    [grid] = grids(report)
    assert grid.summary == "6 of 56 conversions detected, 1 MISSED, 49 not planted"
    assert [cell.text for cell in grid.rows["skip"]] == ["0/2!", "2", ".", *"22222"]


def test_a_run_that_plants_nothing_shows_no_such_grid():
    run = certify("consumer", matrix.SERVE, cases=["consumer/counts/*"])
    assert [grid.id for grid in grids(Report(runs=[run]))] == ["passed-through"]


def test_the_reports_name_broken_rules_and_whose_cases_are_unsupported(tmp_path):
    away = matrix.consumer("away", ["no-such-program"]) | {"optional": True}
    liar = matrix.consumer("liar", matrix.converting("timeout", "fail"))
    report = conformance(matrix.roster(tmp_path, away, liar), seed=1)
    on_terminal, in_markdown, page = texts = [render(report) for render in RENDERERS]
    for text in texts:
        assert f"away: {len(report.runs[0].results):,} cases; no-such-program is not" in text
    findings = [result.findings for result in report.runs[1].results if result.findings]
    failed = sum(found[0].rule == "no-conversion" for found in findings)
    broken = sum(any(each.rule == "no-conversion" for each in found) for found in findings)
    assert f"== no-conversion: {failed} cases ==" in on_terminal
    assert ["no-conversion", str(broken), "liar"] in map(str.split, on_terminal.splitlines())
    assert f"### no-conversion: {failed} cases" in in_markdown
    assert '<tr id="rule-no-conversion" class="broken">' in page
    assert '<tr id="rule-gate-opens">' in page


def test_a_report_of_release_0_1_0_opens_in_every_form(tmp_path):
    with tarfile.open(ROOT / "tests/harness/certificate/release-0.1.0.tar.xz") as archive:
        names = [name for name in archive.getnames() if name.endswith("report.json")]
        (tmp_path / "report.json").write_bytes(archive.extractfile(names[0]).read())
    report = read_report(tmp_path)
    assert not report.conversions
    for render in RENDERERS:
        assert "suite 1.0.0" in render(report)
