from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from execmatrix.consumers.gate.baseline import baseline, write_baseline
from execmatrix.consumers.gate.evaluate import gate
from execmatrix.consumers.gate.policy import Minimum, Policy, Toleration, load_policy
from execmatrix.consumers.gate.text import describe
from execmatrix.support.errors import ExecmatrixError
from helpers import make_record, save_records

ENTRY = '[[tolerate]]\noutcome = "skip"\nsubject = "gpu*"\nreason = "no GPU"\n'
OK = make_record(subject="ok")
SKIPPED = make_record("declined", "skipped", message="needs Windows")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "policy.toml"


def test_every_key_is_read(path):
    path.write_bytes(
        b'\xef\xbb\xbfexpect = ["a"]\r\noptional = ["b*"]\r\nflaky = true\r\n'
        b'[[minimum]]\r\npasses = 3\r\n[[tolerate]]\r\noutcome = " Tool_Error"\r\n'
        b'code = "SETUP ERROR"\r\nmessage = "m*"\r\nreason = "r"\r\nexpires = 2031-02-03\r\n'
    )
    entry = Toleration("tool-error", None, "m*", "setup-error", date(2031, 2, 3), "r")
    allowed = Toleration("skip", "a::b")
    assert load_policy(path, ["skip:a::b"]) == Policy(
        [entry, allowed], ("a",), ("b*",), (Minimum(3),), True, []
    )


@pytest.mark.parametrize(
    "spelling",
    [
        '"2031-03-25"',
        '"2031/3/25"',
        '"25.03.2031"',
        '"03/25/2031"',
        '"March 25, 2031"',
        '"25-Mar-2031"',
        "2031-03-25T00:00:00",
    ],
)
def test_a_date_with_one_reading_is_taken(path, spelling):
    path.write_text(f"{ENTRY}expires = {spelling}")
    assert load_policy(path).tolerate[0].expires == date(2031, 3, 25)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ENTRY + 'expires = "03/04/2031"', r"tolerate\[0\].*2031-03-04 or 2031-04-03"),
        (ENTRY + 'expires = "25/03/31"', "is no date"),
        (ENTRY + "expires = 2031", "is no date"),
        (ENTRY + "expires = 03/04/2031", "line 5"),
        (ENTRY + ENTRY + "expire = 2031-01-01", r"`tolerate\[1\].expire` is an unknown key"),
        (ENTRY + "flaky = true", r"`tolerate\[0\].flaky` is an unknown key"),
        ("flaky = false\nFlaky = true", "`flaky` is given twice"),
        (ENTRY + 'code = "crashed"', "write one of disabled, declined, no-checks"),
        (ENTRY + 'code = ""', "write one of disabled"),
        (ENTRY.replace('"skip"', '"skipped"'), "write one of fail, skip"),
        (ENTRY.replace('"skip"', '"pass"'), "write one of fail, skip"),
        (ENTRY.replace("no GPU", " "), "reason` is empty"),
        (ENTRY.replace('subject = "gpu*"', ""), "name a subject or a message"),
        ("", "is empty"),
        (ENTRY.replace('"skip"', '"no-checks"'), "a reason code of skip"),
        ("expected = []", "`expected` is an unknown key; the keys here are .*expect"),
        ('baseline.tolerate = [{outcome = "fail", subjects = ["a"], reason = "r"}]', "one of skip"),
    ],
)
def test_a_mistake_is_named_with_its_place(path, text, message):
    path.write_text(text)
    with pytest.raises(ExecmatrixError, match=f"policy.toml: .*{message}"):
        load_policy(path)


@pytest.mark.parametrize("text", ["pass", "skip:", "skipped", "skip/crashed", "skip/", ""])
def test_a_bad_allowance_is_refused(text):
    with pytest.raises(ExecmatrixError, match="--allow"):
        load_policy(None, [text])


def test_a_baseline_lets_today_pass_and_notices_changes(path):
    today = [OK, make_record(subject="more"), SKIPPED, make_record("capability-unavailable", "gpu")]
    today.append(make_record("expected-failure", "known"))
    write_baseline(today, path)
    policy = load_policy(path)
    assert gate(today, policy=policy).satisfied
    assert gate([*today, make_record(subject="new")], policy=policy).satisfied
    assert not gate([*today, make_record("declined", "new")], policy=policy).satisfied
    assert not gate([*today, make_record("check-failed", "skipped")], policy=policy).satisfied
    assert gate(today[1:], policy=policy).missing == ["ok"]
    assert not gate([make_record("expected-failure", "ok"), *today[1:]], policy=policy).satisfied
    mended = gate([*today[:2], make_record(subject="skipped"), *today[3:]], policy=policy)
    assert mended.satisfied
    assert "no longer needed: 1\n  - skip of skipped" in describe(mended)


def test_a_star_in_a_name_is_no_wildcard(path):
    path.touch()
    write_baseline([OK, make_record(subject="a*"), make_record("declined", "*")], path)
    verdict = gate([OK, make_record(subject="a1"), SKIPPED], policy=load_policy(path))
    assert (verdict.missing, len(verdict.blockers)) == (["a*"], 1)


@given(name=st.text(min_size=1), message=st.text() | st.sampled_from(["# '\"\\", "'''"]))
def test_any_name_survives_the_file_and_a_renewal(path, name, message):
    path.unlink(missing_ok=True)
    records = [make_record(subject=name), make_record("declined", name + "#", message=message)]
    write_baseline(records, path)
    first = path.read_bytes()
    assert write_baseline(records, path).dropped == []
    assert path.read_bytes() == first
    assert gate(records, policy=load_policy(path)).satisfied


@pytest.mark.parametrize(
    "code", ["check-failed", "crashed", "cancelled", "contradictory", "no-checks"]
)
def test_a_baseline_tolerates_no_other_trouble(path, code):
    records = [OK, make_record(code, "bad")]
    assert write_baseline(records, path).troubled == ["bad"]
    assert not gate(records, policy=load_policy(path)).satisfied


@pytest.mark.parametrize(
    "records",
    [[SKIPPED], [OK, make_record("incomplete")], [make_record(artifact_status="synthetic")]],
)
def test_a_broken_run_gives_no_baseline(path, records):
    with pytest.raises(ExecmatrixError, match="no baseline was written"):
        write_baseline(records, path)
    assert not path.exists()


def test_typed_entries_stay_and_their_expiry_still_holds(path):
    typed = f'# Ours.\noptional = ["opt*"]\n{ENTRY}expires = 2020-01-01 # soon\n'
    path.write_text(typed)
    records = [OK, SKIPPED, make_record("declined", "gpu1"), make_record("declined", "opt")]
    for _ in range(2):
        assert [entry.subject for entry in write_baseline(records, path).tolerate] == ["skipped"]
        assert path.read_text().endswith(typed)
    assert [g.objection for g in gate(records, policy=load_policy(path)).blockers] == [
        "toleration-expired"
    ]


def test_renewing_keeps_edits_and_reports_what_changed(path):
    write_baseline(
        [OK, SKIPPED, make_record(subject="gone"), make_record("declined", "fixed")], path
    )
    edited = path.read_text().replace("'needs Windows'", "'ours', expires = 2031-01-01")
    path.write_text(f"# Above.\n{edited}flaky = true\n", newline="\r\n")
    found = write_baseline([OK, SKIPPED, make_record("declined", "new")], path)
    assert (found.added, found.dropped) == (
        ["skip of new"],
        ["expectation of gone", "skip of fixed"],
    )
    assert "skip = 'ours', expires = 2031-01-01" in path.read_text()
    assert path.read_bytes().startswith(b"# Above.\r\n")
    assert load_policy(path).flaky


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("  ok", "  # why\n  ok"),
        ("  ok", "  'ok'] #"),
        ("  ok", "  ok  { cases = 1 }, { cases = 2 }"),
        ("baseline.tests", "# why\nbaseline.tests"),
        ("baseline.tests", "flaky = true\nbaseline.tests"),
        ("# End", "# Gone"),
        ("baseline.tests", "baseline.tested"),
    ],
)
def test_a_baseline_with_the_users_own_text_inside_is_left_alone(path, old, new):
    write_baseline([OK], path)
    path.write_text(edited := path.read_text().replace(old, new))
    with pytest.raises(ExecmatrixError, match=r"policy\.toml"):
        write_baseline([OK, SKIPPED], path)
    assert path.read_text() == edited


def test_a_baseline_keeps_names_that_fit_no_line(path):
    names = ["plain", "# no comment", " padded ", "two\nlines", "a'''b", "it's", "ends in \\"]
    records = [make_record(subject=name) for name in names]
    for _ in range(2):
        assert write_baseline(records, path).dropped == []
        assert sorted(load_policy(path).roster.tests()) == sorted(names)


def test_a_subject_with_an_optional_record_is_not_made_required(path):
    records = [OK, make_record(subject="t"), make_record("expected-failure", "t")]
    assert baseline(records).expect == ["ok"]


def test_the_command_prints_or_writes(cli, tmp_path):
    save_records(tmp_path / "r.jsonl", OK, SKIPPED)
    printed = cli("baseline", "r.jsonl")
    assert "expects 1 check and tolerates 1" in printed.stderr
    assert cli("baseline", "r.jsonl", "-o", "ci/policy.toml").returncode == 0
    assert (tmp_path / "ci/policy.toml").read_text() == printed.stdout
    assert cli("gate", "r.jsonl", "--policy", "ci/policy.toml").returncode == 0
