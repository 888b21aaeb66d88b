import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from execmatrix.consumers.task.ledger import Ledger
from execmatrix.consumers.task.requests import Validator
from execmatrix.support.errors import InputError

ADA = {"actor": "ada", "claim": "c1"}


def test_a_ledger_of_format_version_1_opens_whole(store):
    """The samples are never regenerated: they stand for what users have stored."""
    shutil.copy(Path(__file__).with_name(f"ledger-v1{store.suffix}"), store)
    ledger = Ledger(store)
    shipped, held, unbound = ledger.tasks()
    assert (shipped.state, shipped.revision, shipped.validator_counter) == ("done", 6, 1)
    outcomes = [[record.outcome for record in kept] for kept in ledger.records(shipped)]
    assert outcomes == [["unresolved"], ["pass"]]
    assert [claim.op for claim in held.past_claims] == ["c2"]
    assert (unbound.id, unbound.validator) == ("übrig", None)

    assert ledger.revise("shipped", Validator(["true"]), **ADA, op="r1", expect_revision=4).replayed
    holder = {"actor": "bob", "claim": "c3"}
    assert ledger.validator("held", **holder) == Validator(["true"], str(store.parent), "smoke", 30)
    assert ledger.complete("held", **holder, op="d2")
    assert store.stat().st_mode & 0o777 == 0o600


def edit(store, old, new):
    """Change the first stored entry that holds this text."""
    if store.suffix == ".json":
        compact = "".join(store.read_text().split())
        assert old in compact
        store.write_text(compact.replace(old, new, 1))
        return
    with closing(sqlite3.connect(store, isolation_level=None)) as database:
        for table in ("tasks", "declarations"):
            change = f"UPDATE {table} SET value = replace(value, ?1, ?2) WHERE instr(value, ?1)"
            database.execute(change, (old, new))
        database.execute("UPDATE declarations SET key = replace(key || '\":{', ?, ?)"
                         " WHERE key || '\":{' = ?", (old, new, old))  # fmt: skip
        assert database.total_changes


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ('"secret"', '"other"', "missing or was altered"),
        ('"label"', '"secret"', "missing or was altered"),
        ('DIGEST":{', 'gone":{', "missing or was altered"),
        ('"validator":"DIGEST"', '"validator":null', "does not lead to its validator"),
        ('"old_digest":null', '"old_digest":"DIGEST"', "does not lead to its validator"),
        ('"validator_counter":1', '"validator_counter":0', "does not lead to its validator"),
        ('"state":"open"', '"state":"done"', "does not follow from its attempts"),
        ('"revision":3', '"revision":3,"note":1', "unknown field"),
    ],
)
def test_damage_stops_everything_and_is_not_overwritten(ledger, store, old, new, problem):
    ledger.add("t")
    ledger.claim("t", actor="ada", op="c1")
    bound = ledger.revise("t", Validator(["touch", "secret"]), **ADA, op="r1", expect_revision=2)
    edit(store, *(text.replace("DIGEST", bound.answer.validator) for text in (old, new)))
    before = store.read_bytes()
    with pytest.raises(InputError, match=problem) as error:
        ledger.complete("t", **ADA, op="d1")
    with pytest.raises(InputError, match=problem):
        ledger.revise("t", Validator(["true"]), **ADA, op="r2", expect_revision=3)
    assert "secret" not in str(error.value).removeprefix(str(store))
    assert store.read_bytes() == before
    assert not any(map(Path.exists, [Path("secret"), Path("other")]))


@pytest.mark.parametrize("content", [b"x", b"{}", b"\xff" * 999, b"[" * 99_999, None], ids=range(5))
def test_a_file_that_is_no_ledger_is_left_alone(ledger, store, content):
    ledger.add("t")
    content = content or store.read_bytes()[: store.stat().st_size // 2]
    store.write_bytes(content)
    for operation in (ledger.tasks, lambda: ledger.add("u")):
        with pytest.raises(InputError, match=store.name):
            operation()
    assert store.read_bytes() == content


def test_another_programs_database_is_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "app.db")) as database:
        database.execute("CREATE TABLE tasks (name)")
    with pytest.raises(InputError, match="is not a task ledger"):
        Ledger(tmp_path / "app.db").add("t")


def test_a_later_format_is_refused(ledger, store):
    ledger.add("t")
    if store.suffix == ".json":
        edit(store, '"version":1', '"version":2,"more":{}')
    else:
        with closing(sqlite3.connect(store)) as database:
            database.execute("PRAGMA user_version = 2")
    with pytest.raises(InputError, match="format version 2"):
        ledger.add("u")


def test_only_add_starts_a_ledger(store):
    ledger = Ledger(store.parent / "new" / store.name)
    with pytest.raises(InputError, match="holds no ledger"):
        ledger.claim("t", actor="ada", op="c1")
    assert not any(store.parent.iterdir())
    ledger.add("t")
    with pytest.raises(InputError, match=r"ends in \.json"):
        Ledger("tasks.txt").add("t")


def test_a_json_ledger_as_an_editor_saves_it(tmp_path):
    ledger = Ledger(tmp_path / "tasks.JSON")
    ledger.add("é")
    ledger.path.write_text(ledger.path.read_text("utf-8"), "utf-8-sig", newline="\r\n")
    assert ledger.claim("é", actor="ada", op="c1").answer.revision == 2


def test_a_validator_runs_where_it_was_bound_even_if_the_project_moves(store, monkeypatch):
    project, moved = store.parent / "project", store.parent / "moved"
    (project / "src").mkdir(parents=True)
    monkeypatch.chdir(project)
    Ledger(Path(".state", store.name)).add("t", Validator(["test", "-d", "src"]))
    monkeypatch.chdir(store.parent)
    ledger = Ledger(project.rename(moved) / ".state" / store.name)
    ledger.claim("t", actor="ada", op="c1")
    assert ledger.complete("t", **ADA, op="d1")
