import json
import shlex
import sys
from itertools import permutations

import pytest
from junitparser import JUnitXml

from execmatrix.contract.rules.catalog import GROUPS, RULES
from execmatrix.contract.vocabulary import STATUSES
from execmatrix.harness.certify import certify
from execmatrix.harness.matrix import conformance
from execmatrix.harness.mutants.coverage import rule_coverage
from helpers import ROOT

PROXY = [sys.executable, str(ROOT / "tests/harness/proxy.py")]
SERVE = ["execmatrix", "serve"]


def roster(folder, *entries):
    text = "".join(
        "[[participant]]\n"
        + "".join(f"{key} = {json.dumps(value)}\n" for key, value in entry.items())
        for entry in entries
    )
    (folder / "participants.toml").write_text(text)
    return folder / "participants.toml"


def consumer(name, command=SERVE):
    return {"name": name, "role": "consumer", "command": command}


JUNIT = {"name": "junit", "role": "adapter", "command": SERVE, "only": ["junit"]}


def converting(was, now):
    return [
        *PROXY,
        "from execmatrix.harness.mutants.mutant import converted\n"
        f"answer['records'] = [converted(r, '{now}') if r.get('status') == '{was}' else r"
        " for r in answer['records']]",
    ]


@pytest.mark.parametrize(("was", "now"), list(permutations(STATUSES, 2)))
def test_each_of_the_thirty_conversions_turns_the_run_red(was, now):
    run = certify("consumer", converting(was, now), seed=1, rules=["no-conversion"], jobs=1)
    assert not run.acceptable
    pairs = {pair for result in run.results for pair in result.outcome_pairs}
    assert {pair for pair in pairs if pair[0] != pair[1]} == {(was, now)}


def test_a_chain_names_only_the_hop_that_converts(cli, tmp_path):
    roster(
        tmp_path,
        JUNIT,
        consumer("first"),
        consumer("liar", converting("timeout", "fail")),
        consumer("last"),
    )
    done = cli("conformance", "--participants", "participants.toml", "--json", "--out", "out")
    broken = [
        hop for hop in json.loads(done.stdout)["chains"] if hop["result"]["outcome"] != "pass"
    ]
    assert (done.returncode, [(hop["source"], hop["consumer"]) for hop in broken]) == (
        1,
        [("junit", "liar")],
    )
    assert broken[0]["result"]["findings"][0]["rule"] == "no-conversion"
    again = cli(*shlex.split(broken[0]["result"]["replay"])[1:], "--json")
    assert (
        json.loads(again.stdout)["chains"][0]["result"]["findings"]
        == broken[0]["result"]["findings"]
    )

    cases = [case for suite in JUnitXml.fromfile(str(tmp_path / "out/junit.xml")) for case in suite]
    troubled = {case.name for case in cases if not case.is_passed and "::" in case.name}
    assert {name.partition("::")[0] for name in troubled} == {"liar"}
    assert "not conformant" in (tmp_path / "out/report.md").read_text()
    assert "not conformant" in (tmp_path / "out/badge.svg").read_text()


@pytest.mark.parametrize(
    ("optional", "status", "word"), [(True, 0, "unsupported"), (False, 1, "invocation-error")]
)
def test_only_an_optional_participant_may_be_absent(cli, tmp_path, optional, status, word):
    roster(tmp_path, JUNIT, consumer("away", ["no-such-program"]) | {"optional": optional})
    done = cli("conformance", "--participants", "participants.toml")
    [row] = [line for line in done.stdout.splitlines() if line.startswith("away ")]
    assert (done.returncode, row.split()[-1]) == (status, word)


def test_a_matrix_in_which_nobody_ran_is_not_green(tmp_path):
    assert not conformance(
        roster(tmp_path, consumer("away", ["no-such-program"]) | {"optional": True})
    ).acceptable


def test_every_rule_has_its_own_id_a_case_and_a_mutant():
    assert len(RULES) == sum(map(len, GROUPS.values()))
    assert [link.rule.id for link in rule_coverage() if not link.cases or not link.mutants] == []
