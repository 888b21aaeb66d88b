import subprocess
import sys

import pytest
from msgspec.structs import replace

from execmatrix import adapt, gate, load_policy, project_claims, write_baseline
from execmatrix.consumers.claims.projection import Claim
from execmatrix.consumers.gate.policy import Minimum, Policy, Toleration
from execmatrix.contract.records import Origin, Tool
from helpers import make_record

OK = make_record(subject="ok")
PYTEST = Tool("pytest", None, None)
ENTRY = Origin("junit", "sha256:" + "a" * 64, "testcase 1", None)
SPELLINGS = [
    ("test_a", "test_a::test_a"),
    ("app.[id]/test_a.py::TestB::test_c[1.5]", "app.[id].test_a.TestB::test_c[1.5]"),
    ("[...slug]/sub/test_a.py::test_c", "[...slug].sub.test_a::test_c"),
]


def of_pytest(name, code="check-passed", **facts):
    return make_record(code, name, tool=PYTEST, origin=ENTRY, **facts)


@pytest.mark.parametrize(("stored", "name"), [*SPELLINGS, *(pair[::-1] for pair in SPELLINGS)])
def test_a_stored_name_fits_in_either_spelling(stored, name):
    passed, failed = of_pytest(name), of_pytest(name, "check-failed")
    assert gate([passed], expect=[stored])
    assert gate([passed], expect_from=[of_pytest(stored)])
    assert gate([passed], policy=Policy(baseline=[stored], minimum=[Minimum(1, stored)]))
    assert gate([OK, failed], policy=Policy(optional=[stored]))
    assert gate([OK, failed], policy=Policy(tolerate=[Toleration("fail", stored)]))
    assert not gate([OK, replace(failed, required=False)], policy=Policy(baseline=[stored]))
    assert project_claims([passed], [Claim("c", [stored])])[0].met
    assert not project_claims([of_pytest(stored), failed], [Claim("c", [stored])])[0].met
    assert not gate([passed, of_pytest(stored)], policy=Policy(minimum=[Minimum(2)]))
    assert gate([make_record(subject=name)], expect=[stored]).missing == [stored]


def test_one_test_is_not_two_checks():
    test, both = of_pytest("lint::lint"), ["lint", "lint::lint"]
    assert gate([test], expect=both).missing == ["lint"]
    assert gate([test], policy=Policy(baseline=both)).missing == ["lint"]
    known = Policy([Toleration("skip", "lint", literal=True)], baseline=["lint::lint"])
    assert not gate([OK, of_pytest("lint::lint", "declined")], policy=known)
    assert gate([test], expect_from=[make_record(subject="lint")]).missing == ["lint"]
    assert project_claims([test], [Claim("c", both)])[0].why == ["no result for lint"]
    assert project_claims([test, make_record(subject="lint")], [Claim("c", both)])[0].met


def test_a_module_is_not_the_test_that_is_named_like_it(tmp_path):
    module = of_pytest("test_a", "declined", message="collection skipped: no numpy")
    assert gate([OK, module], expect=["test_a::test_a"]).missing == ["test_a::test_a"]
    write_baseline([OK, module], tmp_path / "p.toml")
    policy = load_policy(tmp_path / "p.toml")
    assert gate([OK, of_pytest("test_a::test_b")], policy=policy)
    assert not gate([OK, of_pytest("test_a::test_a", "declined")], policy=policy)


def test_a_renewal_keeps_the_reason_of_a_respelled_name(tmp_path):
    path = tmp_path / "p.toml"
    write_baseline([of_pytest("a"), of_pytest("b", "declined", message="edited")], path)
    renewed = write_baseline([of_pytest("a::a"), of_pytest("b::b", "declined")], path)
    assert (renewed.added, renewed.dropped) == ([], [])
    assert [(entry.subject, entry.reason) for entry in renewed.tolerate] == [("b::b", "edited")]


def test_a_pass_beside_an_optional_record_cannot_vanish(tmp_path):
    run = [OK, make_record(subject="t"), make_record("expected-failure", "t")]
    write_baseline(run, tmp_path / "p.toml")
    policy = load_policy(tmp_path / "p.toml")
    assert gate(run, policy=policy)
    assert gate([OK], policy=policy).missing == ["t"]
    assert write_baseline([OK], tmp_path / "p.toml").dropped == [
        "expectation of t",
        "expected-failure of t",
    ]


def test_a_test_with_a_skipped_subtest_cannot_vanish(tmp_path):
    (tmp_path / "test_s.py").write_text(
        "import unittest\n"
        "def test_s(): pass\n"
        "class Cases(unittest.TestCase):\n"
        "    def test_many(self):\n"
        "        for n in range(3):\n"
        "            with self.subTest(n=n):\n"
        "                if n == 1: self.skipTest('later')\n"
    )
    command = [sys.executable, "-m", "pytest", "--junitxml=j.xml", "--execmatrix=x.jsonl"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    runs = [list(adapt(tmp_path / name)) for name in ("j.xml", "x.jsonl")]
    for number, earlier in enumerate(runs):
        write_baseline(earlier, path := tmp_path / f"{number}.toml")
        for run in runs:
            assert gate(run, policy=load_policy(path))
            rest = [record for record in run if "many" not in record.subject.id]
            assert gate(rest, policy=load_policy(path)).missing == ["test_s.Cases::test_many"]
