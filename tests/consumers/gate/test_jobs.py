"""Jobs, moves and cases, held against a base and against its baseline alike."""

# ruff: noqa: E501

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from execmatrix import ExecmatrixError, adapt, gate, load_policy, write_baseline
from execmatrix.consumers.gate.names import name_of_test
from execmatrix.consumers.gate.text import describe
from helpers import json_lines, make_record, save_records

CODES = {"-": "declined", "!": "check-failed", "?": "expected-failure"}
ABC = "m::a m::b m::c"
MATRIX = {"linux/r": ABC, "windows/r": "m::a m::b -m::c"}
CELLS = {f"py{v}-{n}/r": names for v in (1, 2) for n, names in ((1, ABC), (2, "n::x n::y -n::z"))}


def records(names, **facts):
    """A name after - is skipped, after ! fails, and after ? is expected to fail."""
    return [
        make_record(CODES.get(name[0], "check-passed"), name.lstrip("-!?"), **facts)
        for name in names.split()
    ]


def save(folder, files):
    shutil.rmtree(folder, ignore_errors=True)
    for name, names in ({"r": files} if isinstance(files, str) else files).items():
        save_records(folder / (name if "." in name else f"{name}.jsonl"), *records(names))
    return folder


@pytest.fixture(params=["against", "baseline"])
def hold(request, tmp_path):
    def hold(base, head, entries="", **options):
        base, head = save(tmp_path / "base", base), save(tmp_path / "artifacts", head)
        (path := tmp_path / "p.toml").write_text(f"# Ours.\n{entries}")
        if request.param == "against":
            return gate(adapt(head), against=adapt(base), policy=load_policy(path), **options)
        write_baseline(adapt(base), path)
        assert write_baseline(adapt(base), path, check=True).was_up_to_date
        return gate(adapt(head), policy=load_policy(path), **options)

    return hold


def blocks(verdict):
    places = [*verdict.missing_places.first, *(p for g in verdict.blockers for p in g.places)]
    found = sorted(f"{p.outcome or 'missing'} {p.subject} {p.job or ''}".strip() for p in places)
    assert verdict.satisfied == (not found)
    return found


@pytest.mark.parametrize(
    ("base", "head", "expected"),
    [
        (MATRIX, MATRIX, []),
        (MATRIX, MATRIX | {"linux/r": "m::a m::c"}, ["missing m::b linux"]),
        (MATRIX, MATRIX | {"linux/r": "m::a m::b -m::c"}, ["skip m::c linux"]),
        (MATRIX, MATRIX | {"linux/r": "m::a ?m::b m::c"}, ["unresolved m::b linux"]),
        (MATRIX, MATRIX | {"mac/r": "m::a -m::c"}, []),
        (MATRIX, MATRIX | {"mac/r": "-m::a m::b"}, ["skip m::a mac"]),
        (MATRIX, {"linux/r": ABC}, ["missing m::a windows", "missing m::b windows"]),
        (MATRIX, {"linux/r": ABC, "mac/r": ABC}, ["missing m::a windows", "missing m::b windows"]),
        (MATRIX, {"linux/x": "m::a", "linux/y": "m::b m::c", "windows/z": ABC}, []),
        (MATRIX, {f"wrapped/{name}": names for name, names in MATRIX.items()}, []),
        ({"a-7/r": ABC, "b-7/r": ABC}, {"a-8/r": ABC, "b-8/r": "m::a m::b"}, ["missing m::c b-8"]),
        ({"one": ABC, "two": ABC}, {"one": ABC, "other": ABC}, []),
        ({"one": ABC, "two": ABC}, {"one": ABC, "two": "m::a m::b"}, ["missing m::c two"]),
        (
            {"x/py1": ABC, "x/py2": ABC, "y/r": ABC},
            {"x/py1": ABC, "x/py2": "m::a m::b", "y/r": ABC},
            ["missing m::c x/py2"],
        ),
        ({"s1": "m::a -m::b t[1]", "s2": "m::c t[2]"}, {"s1": "m::c", "s2": "m::a -m::b t[1] t[2]"}, []),
        ({"s1": "m::a t[1]", "s2": "m::c t[2]"}, {"s1": "m::a t[1]", "s2": "m::c"}, ["missing t s2"]),
        ({"s1": "m::a", "s2": "m::b"}, {"s1": "m::a"}, ["missing m::b s2"]),
        ({"TEST-A.xml": "A::a", "TEST-B.xml": "B::b"}, {"TEST-A.xml": "A::a", "TEST-C.xml": "C::b"}, []),
        ("t[0x1] -t[0x2]", "t[0x3] -t[0x4]", []),
        ("t[1] t[2]", "t[1]", ["missing t"]),
        ("t[1] t[2] -t[3]", "t[1] -t[2] -t[3]", ["skip t[2]"]),
        ("t[1] t[2] -t[3]", "t[1] -t[2] t[3]", ["skip t[2]"]),
        ("t[1] t[2] -t[3]", "t[1] -t[3]", ["missing t"]),
        ("same same same", "same same", ["missing same"]),
        ("ok ?known", "ok ?known ?new", ["unresolved new"]),
        ("ok !red", "ok !red", ["fail red"]),
        ("ok !red", "ok", ["missing red"]),
        (ABC, "n::a n::b", ["missing m::c"]),
        (ABC, "n::a n::b -n::c", ["skip n::c"]),
        ("m::a m::b -m::c", "n::a n::b -n::c", []),
        (ABC, "m::a m::b other::c", ["missing m::c"]),
        ("m::a n::a", "k::a", ["missing n::a"]),
        ("ok old::init", "ok new::init new::other", ["missing old::init"]),
        ("ok a.old::init", "ok b.old::init b.old::other", []),
        ("ok !P", "ok P::x", []),
        ("ok P", "ok Q::x", ["missing P"]),
        ("m::a -opt", "tests.m::a -tests.opt", []),
        ("t.m::a -t.opt t.k::b", "t.unit.m::a -t.unit.opt t.k::b", []),
        ("m::a -opt", "tests.m::a -other.opt", ["skip other.opt"]),
        ("ok t.test_rr.T::test_rr", "ok t.test_rr", ["missing t.test_rr.T::test_rr"]),
        ("m::a m::test_valid", "m::a m::test_invalid", ["missing m::test_valid"]),
        (CELLS, CELLS | {"py1-1/r": "m::a m::b -n::z", "py1-2/r": "n::x n::y m::c"}, []),
        (CELLS, CELLS | {"py1-1/r": "m::a m::b", "py1-3/r": "m::c"}, []),
        (CELLS, CELLS | {"py1-1/r": "m::a m::b", "py2-2/r": "n::x n::y m::c"}, ["missing m::c py1-1"]),
        (CELLS, CELLS | {"py1-1/r": "m::a m::b", "py1-2/r": "n::x n::y -m::c"}, ["skip m::c py1-2"]),
        (MATRIX, {"linux/r": "n::a n::b n::c", "windows/r": "n::a -n::c"}, ["missing n::b windows"]),
    ],
)  # fmt: skip
def test_what_blocks(hold, base, head, expected):
    assert blocks(hold(base, head)) == expected


def test_a_moved_package_is_one_line(hold):
    names = " ".join(f"tests.m{n}.C::test_init tests.m{n}::test_{n}" for n in range(30))
    verdict = hold(names, names.replace("tests.", "tests.unit."))
    assert verdict.satisfied
    assert "Moved: 60 tests\n  - tests -> tests.unit (60 tests)" in describe(verdict)


def test_a_lost_job_is_named_and_may_be_accepted(hold):
    text = describe(hold(MATRIX, {"linux/r": ABC}), ["artifacts"], "p.toml")
    assert "Jobs that gave no result: 1\n  - windows (2 tests)" in text
    assert "execmatrix baseline" not in text
    entry = '[[removed]]\njob = "windows"\nreason = "retired"\n'
    assert hold(MATRIX, {"linux/r": ABC}, entry).accepted_removals.count == 2
    assert blocks(hold(MATRIX, {"linux/r": "m::a m::c"}, entry)) == ["missing m::b linux"]


def test_one_job_is_held_to_one_jobs_worth(hold):
    assert hold(MATRIX, MATRIX["windows/r"], job="windows")
    assert blocks(hold(MATRIX, MATRIX["windows/r"], job="linux")) == ["skip m::c linux"]
    assert hold(MATRIX | {"lint/r": "ruff"}, MATRIX["windows/r"], partial=True)
    assert blocks(hold(MATRIX, "m::a m::c", partial=True)) == ["missing m::b"]
    assert not hold(MATRIX, "unrelated", partial=True)
    assert not hold(MATRIX, ABC)


@pytest.mark.parametrize(
    ("subject", "test"),
    [
        ("m.C::test_a[x::y-1]", "m.C::test_a"),
        ("example.com/p::TestA/b/c", "example.com/p::TestA"),
        ("C::adds(int, int)[2]", "C::adds"),
        ("C::[1] 2, 3", "C::"),
        ('N.C::Adds(1,"a")', "N.C::Adds"),
        ("C::testAdds with data set #0", "C::testAdds"),
        ("m::src/lib.rs - V::new (line 386)", "m::src/lib.rs - V::new"),
        ("I/P.X/8-byte object <59-30 31-BA>", "I/P.X"),
        ("A is expected to eq #<Object:0x00007f0123456789>", "A is expected to eq #<Object"),
        ("a.feature::F::adds 1::example 2", "a.feature::F"),
        ("a.js::parses 0xff", "a.js::parses 0xff"),
        ("Suite::[It] posts [slow]", "Suite::[It] posts [slow]"),
        ("a/b.js::GET /users (admin)", "a/b.js::GET /users (admin)"),
    ],
)
def test_cases_have_their_tests_name(subject, test):
    assert name_of_test(subject) == test


def test_two_jobs_may_write_the_same_bytes(tmp_path):
    for path in "base/a/t.tap", "base/b/t.tap", "head/a/t.tap":
        (tmp_path / path).parent.mkdir(parents=True)
        (tmp_path / path).write_text("1..2\nok 1 x\nok 2 y\n")
    assert gate(adapt(tmp_path / "base"), against=adapt(tmp_path / "base"))
    verdict = gate(adapt(tmp_path / "head"), against=adapt(tmp_path / "base"))
    assert [(lost.job, lost.tests) for lost in verdict.lost_jobs] == [("b", 2)]


def test_the_command_tells_the_changes_with_their_places(cli, tmp_path):
    place = {"configuration": {"file": "m.py", "line": 3, "job": "py"}}
    save_records(tmp_path / "base.jsonl", *records("a b c !d -e !f", **place))
    save_records(tmp_path / "head.jsonl", *records("!a -b d e !f g", **place))
    answer = json.loads(cli("gate", "head.jsonl", "--against", "base.jsonl", "--json").stdout)
    changes = {k: [p["subject"] for p in v["first"]] for k, v in answer["changes"].items() if v}
    assert changes == {
        "newlyFailing": ["a"], "stillFailing": ["f"], "newlySkipped": ["b"], "removed": ["c"],
        "added": ["g"], "fixed": ["d", "e"], "flaky": [],
    }  # fmt: skip
    text = cli("gate", "head.jsonl", "--against", "base.jsonl").stdout
    assert all(f"  - {name} (job py, m.py:3)" in text for name in "abc")
    save_records(tmp_path / "cut.jsonl", *records("a"), make_record("incomplete"))
    for base in "absent", "cut.jsonl":
        refused = cli("gate", "head.jsonl", "--against", base)
        assert (refused.returncode, "cannot serve as the base" in refused.stderr) == (2, True)


def test_a_baseline_of_some_jobs_keeps_the_others(tmp_path):
    path, folder = tmp_path / "p.toml", tmp_path / "in"
    write_baseline(adapt(save(folder, MATRIX)), path)
    whole = path.read_text()
    assert write_baseline(adapt(folder / "linux"), path).kept_jobs == ["windows"]
    assert write_baseline(records(ABC), path, job="linux").dropped == []
    with pytest.raises(ExecmatrixError, match="--job"):
        write_baseline(records(ABC), path)
    assert path.read_text() == whole
    write_baseline(adapt(folder / "linux"), path, drop_jobs=["windows"])
    assert "windows" not in path.read_text()
    path.unlink()
    for job in "linux", "windows":
        write_baseline(records(MATRIX[f"{job}/r"]), path, job=job)
    assert path.read_text() == whole


def test_check_minds_new_tests_but_not_shards(cli, tmp_path):
    save(tmp_path / "in", {"s1": "a b", "s2": "c"})
    assert cli("baseline", "in", "-o", "p.toml").returncode == 0
    stored = (tmp_path / "p.toml").read_text()
    for second, code in ("b c", 0), ("b c d", 1):
        save(tmp_path / "in", {"s1": "a", "s2": second})
        assert cli("baseline", "in", "-o", "p.toml", "--check").returncode == code
    assert (tmp_path / "p.toml").read_text() == stored


def test_check_does_not_mind_moves_between_the_shards_of_a_cell(tmp_path):
    write_baseline(adapt(save(tmp_path / "in", CELLS)), path := tmp_path / "p.toml")
    for second, is_same in ("n::x n::y m::c", True), ("n::x n::y", False):
        save(tmp_path / "in", CELLS | {"py1-1/r": "m::a m::b -n::z", "py1-2/r": second})
        assert write_baseline(adapt(tmp_path / "in"), path, check=True).was_up_to_date == is_same


@pytest.mark.parametrize(
    ("ours", "theirs", "both", "conflicts"),
    [
        ("-m::a m::b m::c", "m::a -m::b m::c", "-m::a -m::b m::c", 0),
        (f"{ABC} -m::d", f"{ABC} -m::e", f"{ABC} -m::d -m::e", 0),
        (f"{ABC} n::a", f"{ABC} o::a", f"{ABC} n::a o::a", 0),
        ("-m::a m::b m::c", f"{ABC} m::aa", "-m::a m::aa m::b m::c", 0),
        (f"{ABC} -m::a[1]", f"{ABC} -m::b[1]", f"{ABC} -m::a[1] -m::b[1]", 0),
        (f"{ABC} m::a[1]", f"{ABC} m::a[2] m::a[3]", f"{ABC} m::a[1] m::a[2] m::a[3]", 1),
    ],
)
def test_two_branches_merge_or_are_repaired(tmp_path, ours, theirs, both, conflicts):
    paths = [tmp_path / name for name in ("ours", "base", "theirs")]
    for path, names in zip(paths, (ours, ABC, theirs), strict=True):
        write_baseline(records(ABC), path)
        write_baseline(records(names), path)
    merge = subprocess.run(["git", "merge-file", "--diff3", *paths], check=False)
    assert merge.returncode == conflicts
    merged = paths[0].read_text()
    if conflicts:
        with pytest.raises(ExecmatrixError, match="merge conflict"):
            load_policy(paths[0])
    assert write_baseline(records(both), paths[0]).was_up_to_date == (not conflicts)
    assert conflicts or paths[0].read_text() == merged
    held, fresh = (
        load_policy(paths[0]).roster,
        write_baseline(records(both), tmp_path / "new").roster,
    )
    assert (held.cases, held.excuses) == (fresh.cases, fresh.excuses)


def launched(command, names, job=None):
    facts = {"job": job} if job else {}
    own = records(command, configuration=facts | {"ranTests": True})
    return [*records(names, configuration=facts), *own]


def test_a_launcher_is_not_held_and_covers_for_no_check(tmp_path):
    tox = [*launched("tox::a", ABC, "a"), *launched("tox::b", ABC, "b"), *launched("tox", "")]
    path = tmp_path / "p.toml"
    assert write_baseline(tox, path).expect == ABC.split()
    policy = load_policy(path)
    assert gate(launched("python", ABC), policy=policy, partial=True)
    assert gate(records(ABC), policy=policy, job="a")
    assert gate(records("m::a m::b"), policy=policy, partial=True).missing == ["m::c"]
    changes = gate(launched("python3", ABC), against=launched("!python", ABC)).changes
    assert (changes.added.count, changes.removed.count) == (0, 0)
    tests, lint = launched("make", ABC, "tests"), records("make", configuration={"job": "lint"})
    assert gate(tests, against=tests + lint).missing == ["make"]
    assert gate(launched("make", ABC), against=records("make"))
    assert not gate(launched("!make", ABC), against=launched("make", ABC))


def test_a_laptop_is_not_held_to_the_nameless_job_alone():
    base = [*records("ruff"), *launched("tox::a", ABC, "a"), *launched("tox::b", ABC, "b")]
    assert gate(records(ABC), against=base, partial=True)
    assert gate(records("ruff m::a m::b"), against=base, partial=True).missing == ["m::c"]


def test_a_likely_rename_is_pointed_out(hold):
    verdict = hold("m::test_multi_chaining m::test_hidden", "m::test_group_chaining m::test_parser")
    text = describe(verdict)
    assert "  - m::test_multi_chaining (renamed to test_group_chaining?)\n" in text
    assert "  - m::test_hidden\n" in text


def test_a_new_test_on_the_same_line_is_the_likely_rename():
    place = {"configuration": {"file": "m.py", "line": 3}}
    head = [*records("m::test_bar_no_tty", **place), *records("m::test_bar_hidden_too_long")]
    [missing] = gate(head, against=records("m::test_bar_hidden", **place)).missing_places.first
    assert missing.likely_name == "m::test_bar_no_tty"


def test_a_new_skip_is_told_although_an_entry_accepts_it(tmp_path):
    path = tmp_path / "p.toml"
    path.write_text("optional = ['o']\ntolerate = [{outcome='skip', subject='s*', reason='r'}]")
    head, base = records("a ?o -s1 -s2"), records("a ?o -s1 s2")
    verdict = gate(head, against=base, policy=load_policy(path))
    assert verdict.satisfied
    assert [place.subject for place in verdict.changes.newly_skipped.first] == ["s2"]


def test_a_vanished_skip_is_told():
    verdict = gate(records("a"), against=records("a -b"))
    assert verdict.satisfied
    assert "now gone: 1 test, such as b." in describe(verdict)


def test_the_advised_entries_accept_all_of_it_and_no_more(tmp_path):
    many = " ".join(f"big::t{n}" for n in range(40))
    base = save(
        tmp_path / "base", dict.fromkeys(["x/r", "y/r"], f"{ABC} m::d m::e m::f n::g {many}")
    )

    def judged(x, y, policy=None):
        head = save(tmp_path / "head", {"x/r": x, "y/r": y})
        return gate(adapt(head), against=adapt(base), policy=policy)

    head = "m::a -m::b -m::c ?m::d", "m::a m::b m::c m::d m::e"
    entries = describe(judged(*head)).partition("policy.toml:\n")[2]
    (tmp_path / "p.toml").write_text(entries)
    policy = load_policy(tmp_path / "p.toml")
    assert judged(*head, policy)
    assert blocks(judged(head[0], "m::b m::c m::d", policy)) == ["missing m::a y", "missing m::e y"]


def test_a_baseline_of_release_0_1_0_keeps_its_meaning(tmp_path):
    path = Path(shutil.copy(Path(__file__).with_name("baseline-0.1.0.toml"), tmp_path))
    policy = load_policy(path)
    assert gate(records("t[1] t[2] -gpu ?new"), policy=policy)
    assert gate(records("t[1] t[3] -gpu"), policy=policy).missing == ["t[2]"]
    assert not gate(records("t[1] -t[2] -gpu"), policy=policy)
    renewed = write_baseline(records("t[1] t[2] -gpu"), path)
    assert (renewed.added, renewed.dropped) == ([], [])
    assert "{ skip = 'no card' }" in path.read_text()


def test_a_reason_holds_no_secret_of_the_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "s3cr3t-v4lue-123")
    skip = make_record("declined", "s", message="refused s3cr3t-v4lue-123")
    write_baseline([*records("ok"), skip], tmp_path / "p.toml")
    assert "'refused ***'" in (tmp_path / "p.toml").read_text()


def test_run_and_adapt_label_their_own_records(cli, tmp_path):
    (tmp_path / "t.tap").write_text("1..1\nok 1 x\n")
    passed_on = save_records(tmp_path / "r.jsonl", *records("a"))
    own, other = json_lines(cli("adapt", "--job", "linux", "t.tap", "r.jsonl").stdout)[::-1]
    assert own["configuration"] == {"job": "linux"}
    assert other == json_lines(passed_on.read_text())[0]
    ran = cli("run", "--job", "linux", "--", sys.executable, "-c", "pass")
    assert json_lines(ran.stdout)[0]["configuration"] == {"job": "linux"}
    command = json.dumps([sys.executable, "-c", "pass"])
    (tmp_path / "c.toml").write_text(f'[[check]]\ncommand = {command}\njob = "lint"\n')
    ran = cli("run", "--job", "linux", "--checks", "c.toml")
    assert json_lines(ran.stdout)[0]["configuration"] == {"job": "linux/lint"}


def test_a_removal_of_cases_accepts_no_more_of_them(hold):
    base = "ok t[1] t[2] t[3]"
    entry = '[[removed]]\nsubject = "t"\ncases = 1\nreason = "one is gone"\n'
    assert hold(base, "ok t[1] t[2]", entry)
    assert blocks(hold(base, "ok t[1]", entry)) == ["missing t"]


def test_the_advice_limits_a_removal_to_the_lost_cases():
    verdict = gate(records("ok t[1] t[2]"), against=records("ok gone t[1] t[2] t[3]"))
    text = describe(verdict)
    assert 'subject = "t"\n    cases = 1\n' in text
    assert 'subject = "gone"\n    reason' in text


def test_a_new_case_is_a_change():
    verdict = gate(records("t[1] t[2] t[3]"), against=records("t[1]"))
    assert [(place.subject, place.cases) for place in verdict.changes.added.first] == [("t", 2)]
    assert not gate(records("t[3] t[4]"), against=records("t[1] t[2]")).changes.added.count


def test_one_jobs_results_do_not_take_over_a_baseline_that_names_no_job(tmp_path):
    write_baseline(records(ABC), path := tmp_path / "p.toml")
    before, windows = path.read_text(), records(MATRIX["windows/r"])
    with pytest.raises(ExecmatrixError, match="names no job"):
        write_baseline(windows, path, job="windows")
    assert path.read_text() == before
    write_baseline(records(ABC), path, job="linux")
    write_baseline(windows, path, job="windows")
    assert gate(windows, policy=load_policy(path), job="windows")
    assert not gate(windows, policy=load_policy(path), job="linux")
    path.write_text(before)
    assert write_baseline(windows, path, job="windows", drop_jobs=[""]).added == ["skip of m::c"]


def entry(job, outcome="skip", more=""):
    return (
        f'[[tolerate]]\noutcome = "{outcome}"\nsubject = "m::c"\njob = {job}\nreason = "r"\n{more}'
    )


def blocked_jobs(verdict):
    return sorted(place.job for group in verdict.blockers for place in group.places)


@pytest.mark.parametrize(("mark", "outcome"), [("-", "skip"), ("!", "fail")])
@pytest.mark.parametrize(
    ("job", "blocked"),
    [
        ('"linux"', ["mac"]),
        ('"m*"', ["linux"]),
        ('["linux", "mac"]', []),
        ('"bsd"', ["linux", "mac"]),
    ],
)
def test_an_entry_covers_only_its_jobs(hold, tmp_path, mark, outcome, job, blocked):
    base = dict.fromkeys(["linux/r", "mac/r", "bsd/r"], ABC)
    head = base | dict.fromkeys(["linux/r", "mac/r"], f"m::a m::b {mark}m::c")
    verdict = hold(base, head, entry(job, outcome))
    assert (blocked_jobs(verdict), verdict.satisfied) == (blocked, not blocked)
    (tmp_path / "alone.toml").write_text(entry(job, outcome))
    alone = gate(adapt(tmp_path / "artifacts"), policy=load_policy(tmp_path / "alone.toml"))
    assert (blocked_jobs(alone), alone.counts) == (blocked, verdict.counts)
    assert ("in the job bsd" in describe(alone)) == (job == '"bsd"')


@pytest.mark.parametrize(("job", "blocked"), [('"a"', ["b"]), ('"b"', ["a"]), ('["a", "b"]', [])])
def test_jobs_that_wrote_the_same_bytes_each_need_their_entry(tmp_path, job, blocked):
    for name in "ab":
        (tmp_path / f"{name}.tap").write_text("1..2\nok 1 m::a\nok 2 m::c # SKIP\n")
    (tmp_path / "p.toml").write_text(entry(job))
    reports = adapt(tmp_path / "a.tap", tmp_path / "b.tap")
    assert blocked_jobs(gate(reports, policy=load_policy(tmp_path / "p.toml"))) == blocked


def test_an_entry_for_a_job_expires_whatever_the_base_has(hold):
    verdict = hold(MATRIX, MATRIX, entry('"windows"', more="expires = 2020-01-01\n"))
    assert [group.objection for group in verdict.blockers] == ["toleration-expired"]


@pytest.mark.parametrize(
    ("base", "head", "advised"),
    [
        ({"a/r": ABC, "b/r": ABC}, {"b/r": "m::a m::b -m::c"}, ['job = "b"']),
        ({"a/r": ABC, "b/r": ABC}, dict.fromkeys(["a/r", "b/r"], "m::a m::b -m::c"), []),
        ({"a/r": ABC, "b/r": ABC, "c/r": ABC}, dict.fromkeys(["a/r", "b/r"], "m::a m::b -m::c"), ['job = ["a", "b"]']),
        ({"a/r": "n::x", "b/r": ABC}, {"b/r": "m::a m::b -m::c"}, []),
    ],
)  # fmt: skip
def test_the_advice_accepts_a_skip_only_in_the_jobs_that_have_it(tmp_path, base, head, advised):
    base, head = save(tmp_path / "base", base), save(tmp_path / "head", base | head)
    text = describe(gate(adapt(head), against=adapt(base)))
    table = text[text.index("[[tolerate]]") :]
    assert [line.strip() for line in table.splitlines() if "job =" in line] == advised
    (tmp_path / "p.toml").write_text(table)
    assert gate(adapt(head), against=adapt(base), policy=load_policy(tmp_path / "p.toml"))


def test_a_base_among_the_results_is_refused(tmp_path):
    folder = save(tmp_path / "results", {"base": ABC, "head": "m::a"})
    with pytest.raises(ExecmatrixError, match=r"results/base\.jsonl: is part of the base"):
        gate(adapt(folder), against=adapt(folder / "base.jsonl"))
    assert gate(adapt(folder), against=adapt(folder))


@pytest.mark.parametrize(("names", "is_said"), [("m::a", True), (ABC, False)])
def test_a_new_job_that_runs_less_is_named(hold, names, is_said):
    text = describe(hold(MATRIX, MATRIX | {"mac/r": names}))
    assert ("The job mac has only 1 test" in text) == is_said


def test_some_jobs_of_a_matrix_are_told_of_the_others(hold):
    jobs = {f"{name}/r": ABC for name in "abc"}
    verdict = hold(jobs, {"a/r": ABC, "b/r": ABC}, partial=True)
    assert (verdict.satisfied, "not part of this run: c." in describe(verdict)) == (True, True)


@pytest.mark.parametrize(("other", "is_said"), [("part-2", True), ("lint", False)])
def test_a_shard_alone_is_advised_to_be_gated_with_the_others(hold, other, is_said):
    verdict = hold({"part-1/r": ABC, f"{other}/r": "n::x"}, "m::a m::b", job="part-1")
    text = describe(verdict, ["r.jsonl"], "p.toml", "part-1")
    assert ("all jobs together" in text, verdict.satisfied) == (is_said, False)
    assert not (is_said and "--job part-1" in text)


@pytest.mark.parametrize("sign", ["", "-"])
@pytest.mark.parametrize("changed", [40, 60])
def test_the_advice_covers_no_test_that_still_passes(tmp_path, sign, changed):
    names = [f"m::test_{number}" for number in range(60)]
    base = records(" ".join(["ok", *names]))

    def head(count):
        return records(" ".join(["ok", *(sign + n for n in names[:count] if sign), *names[count:]]))

    text = describe(gate(head(changed), against=base))
    (tmp_path / "p.toml").write_text(text[text.index("[[") :])
    policy = load_policy(tmp_path / "p.toml")
    assert gate(head(changed), against=base, policy=policy)
    assert gate(head(60), against=base, policy=policy).satisfied == ("*" in text) == (changed == 60)


@pytest.mark.parametrize(("linux", "win", "expected"), [("m::a m::b", ABC, ["missing m::c linux"]), (ABC, "m::a m::b", [])])  # fmt: skip
def test_a_second_job_does_not_cover_for_the_bases_only_one(tmp_path, linux, win, expected):
    base = save(tmp_path / "base", {"linux/r": ABC})
    head = save(tmp_path / "head", {"linux/r": linux, "win/r": win})
    assert blocks(gate(adapt(head), against=adapt(base))) == expected


def test_a_matrix_with_fewer_shards_is_green_after_its_renewal(tmp_path):
    write_baseline(adapt(save(tmp_path / "base", CELLS)), path := tmp_path / "p.toml")
    head = save(tmp_path / "head", {f"py{v}-1/r": f"{ABC} n::x n::y -n::z" for v in (1, 2)})
    assert write_baseline(adapt(head), path).kept_jobs == []
    assert gate(adapt(head), policy=load_policy(path))


@pytest.mark.parametrize("order", [1, -1])
def test_the_repair_of_a_conflict_keeps_either_sides_date_and_cases(tmp_path, order):
    paths = [tmp_path / name for name in ("ours", "base", "theirs")]
    for path, cases in zip(paths, ("t[1] t[2]", "t[1]", "t[1] t[2] t[3]"), strict=True):
        jobs = dict.fromkeys(["linux/r", "win/r"], f"ok -u {cases}")
        write_baseline(adapt(save(tmp_path / "results", jobs)), path)
    for path, edit in ((paths[0], "ids = ['[a]']"), (paths[2], "expires = 2020-01-01")):
        path.write_text(re.sub(r"(skip = '[^']*')", rf"\1, {edit}", path.read_text()))
    assert subprocess.run(["git", "merge-file", *paths[::order]], check=False).returncode
    roster = write_baseline(
        records("ok -u t[1] t[2] t[3] t[4]"), paths[::order][0], job="linux"
    ).roster
    assert (roster.cases["linux"]["t"], roster.cases["win"]["t"]) == (4, 3)
    assert {str(excuse.expires) for excuse in roster.excuses["u", "skip"].values()} == {
        "2020-01-01"
    }


def test_no_renewal_is_advised_while_something_is_broken(tmp_path):
    write_baseline(records(ABC), path := tmp_path / "p.toml")
    verdict = gate([*records("m::a"), make_record("setup-error", "m")], policy=load_policy(path))
    assert "execmatrix baseline" not in describe(verdict, ["r.jsonl"], "p.toml")
