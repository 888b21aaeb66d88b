from contextlib import contextmanager
from pathlib import Path

import pytest

from execmatrix.consumers.task import completion
from execmatrix.consumers.task.model import Refusal
from execmatrix.consumers.task.requests import Validator
from execmatrix.support.errors import ExecmatrixError

TOUCHES, PASSES, FAILS = Validator(["touch", "ran"]), Validator(["true"]), Validator(["false"])
ADA = {"actor": "ada", "claim": "c1"}


@pytest.fixture
def held(ledger, lease):
    """The ledger, with the task `t` at revision 2 and claimed by ada."""
    ledger.add("t", TOUCHES)
    ledger.claim("t", actor="ada", op="c1", lease=lease)
    return ledger


@contextmanager
def unchanged(ledger):
    before, ran = ledger.path.read_bytes(), Path("ran").exists()
    yield
    assert (ledger.path.read_bytes(), Path("ran").exists()) == (before, ran)


@contextmanager
def refused(ledger, cause):
    with unchanged(ledger), pytest.raises(Refusal) as refusal:
        yield
    assert refusal.value.cause == cause


def revise(ledger, validator=PASSES, op="r1", task="t", **options):
    defaults = ADA | {"expect_revision": ledger.show(task).revision}
    return ledger.revise(task, validator, op=op, **defaults | options)


def test_a_task_is_added_and_claimed_once(held, lease):
    assert (held.show("t").state, held.show("t").revision) == ("open", 2)
    with refused(held, "task-exists"):
        held.add("t")
    for actor in ("bob", "ada"):
        with refused(held, "already-claimed"):
            held.claim("t", actor=actor, op="c2", lease=lease)


def test_release_frees_the_task_and_repeats_harmlessly(held):
    held.release("t", **ADA)
    with unchanged(held):
        assert held.release("t", **ADA, op="again").answer.claim is None
    assert held.claim("t", actor="bob", op="c2").answer.claim.generation == 2
    assert [claim.op for claim in held.show("t").past_claims] == ["c1"]


def test_only_a_lease_expires(held, clock, lease):
    clock.advance(899)
    with refused(held, "already-claimed"):
        held.claim("t", actor="bob", op="c2")
    clock.advance(1)
    if lease is None:
        with refused(held, "no-lease"):
            held.renew("t", **ADA)
        assert held.complete("t", **ADA, op="d1")
    else:
        assert held.claim("t", actor="bob", op="c2").answer.claim.generation == 2


def test_work_in_the_last_third_renews_a_lease(ledger, clock):
    def left():
        return (ledger.show("t").claim.expires_at - clock.now).total_seconds()

    ledger.add("t")
    ledger.claim("t", actor="ada", op="c1", lease=900)
    clock.advance(599)
    revise(ledger)
    assert left() == 301
    clock.advance(1)
    revise(ledger, FAILS, "r2")
    assert left() == 900
    clock.advance(700)
    assert not ledger.complete("t", **ADA, op="d1")
    assert left() == 900
    clock.advance(10)
    assert ledger.claim("t", actor="ada", op="c1", lease=900).replayed
    assert left() == 890
    ledger.renew("t", **ADA)
    assert (left(), ledger.show("t").claim.generation) == (900, 1)


@pytest.mark.parametrize("verb", ["revise", "complete", "release", "renew", "validator"])
def test_claims_that_do_not_hold(held, clock, verb):
    def act(cause, **who):
        with refused(held, cause):
            if verb == "revise":
                revise(held, **who)
            else:
                getattr(held, verb)("t", **ADA | who | ({"op": "d"} if verb == "complete" else {}))

    held.add("other", op="a1")
    held.claim("other", actor="ada", op="c2")
    act("foreign-claim", actor="bob")
    act("other-task-claim", claim="c2")
    act("unknown-claim", claim="c9")
    act("unknown-claim", claim="a1")
    held.release("t", **ADA)
    if verb != "release":
        act("released-claim")
    held.claim("t", actor="ada", op="c3", lease=60)
    act("replaced-claim")
    clock.advance(60)
    assert held.claim("t", actor="ada", op="c3", lease=60).replayed
    if verb != "release":
        act("expired-claim", claim="c3")


def test_a_preview_checks_everything_and_writes_nothing(held):
    with unchanged(held):
        previewed = revise(held, preview=True)
    with refused(held, "same-validator"):
        revise(held, TOUCHES, preview=True)
    assert revise(held) == previewed
    assert len(held.show("t").history) == 1


def test_the_order_of_refusals(held):
    with refused(held, "stale-revision"):
        revise(held, TOUCHES, actor="bob", expect_revision=1)
    with refused(held, "foreign-claim"):
        revise(held, TOUCHES, actor="bob")
    with refused(held, "operation-reused"):
        held.revise("unknown", PASSES, **ADA, op="c1", expect_revision=9)
    with unchanged(held), pytest.raises(ExecmatrixError, match="has no task unknown"):
        held.revise("unknown", PASSES, **ADA, op="r1", expect_revision=9)
    with pytest.raises(ExecmatrixError, match="needs the revision"):
        held.revise("t", PASSES, **ADA, op="c1", expect_revision=None)


def test_a_replay_gives_the_first_answer_however_the_task_has_moved_on(held, monkeypatch):
    first = revise(held, FAILS, expect_revision=2).answer
    revise(held, PASSES, "r2")
    held.complete("t", **ADA, op="d1")
    monkeypatch.chdir(held.path.parent.parent)
    with unchanged(held):
        again = revise(held, FAILS, expect_revision=2)
    assert (again.answer, again.replayed) == (first, True)


def test_an_operation_id_stands_for_one_intent(held):
    held.add("other")
    revise(held)
    same = {"validator": PASSES, "expect_revision": 2}
    for other in [
        {"validator": FAILS},
        {"validator": Validator(["true"], timeout=5)},
        {"actor": "bob"},
        {"claim": "c2"},
        {"task": "other"},
        {"expect_revision": 3},
    ]:
        with refused(held, "operation-reused"):
            revise(held, **same | other)
    with refused(held, "operation-reused"):
        held.complete("t", **ADA, op="r1")


def test_done_is_final_and_completing_replays(held):
    done = held.complete("t", **ADA, op="d1")
    assert (done.answer.state, done.answer.claim) == ("done", None)
    Path("ran").unlink()
    with unchanged(held):
        assert held.complete("t", **ADA, op="d1").answer == done.answer
    with refused(held, "task-done"):
        held.complete("t", **ADA, op="d2")
    with refused(held, "task-done"):
        revise(held)
    with refused(held, "task-done"):
        held.claim("t", actor="bob", op="c2")


def test_first_binding(ledger, lease):
    ledger.add("t")
    ledger.claim("t", actor="ada", op="c1", lease=lease)
    with refused(ledger, "no-validator"):
        ledger.complete("t", **ADA, op="d1")
    revise(ledger, TOUCHES)
    (change,) = ledger.show("t").history
    assert (change.number, change.old_digest, Path("ran").exists()) == (1, None, False)
    assert ledger.complete("t", **ADA, op="d1")


@pytest.mark.parametrize(
    ("validator", "outcome", "reason"),
    [
        (FAILS, "unresolved", "ambiguous-value"),
        (Validator(["sleep", "60"], timeout=0.05), "timeout", "deadline-exceeded"),
        (Validator(["sh", "-c", "ulimit -c 0; kill -SEGV $$"]), "tool-error", "crashed"),
        (Validator(["./absent"]), "invocation-error", "executable-missing"),
        (Validator(["true"], "absent"), "invocation-error", "spawn-failed"),
    ],
)
def test_any_other_outcome_leaves_the_task_open(held, validator, outcome, reason):
    revise(held, validator)
    assert not held.complete("t", **ADA, op="d1")
    task = held.show("t")
    ((record,),) = held.records(task)
    assert (task.state, task.claim.op) == ("open", "c1")
    assert (record.outcome, record.reason.code) == (outcome, reason)
    assert (task.attempts[0].outcome, task.attempts[0].reason) == (outcome, reason)
    revise(held, PASSES, "r2")
    assert held.complete("t", **ADA, op="d1")


def there_and_back(ledger, _clock):
    revise(ledger)
    revise(ledger, TOUCHES, "r2")


def take_over(ledger, _clock):
    ledger.release("t", **ADA)
    ledger.claim("t", actor="ada", op="c2")


@pytest.fixture
def meanwhile(monkeypatch):
    """Has something happen after the validator has run, before its result is committed."""
    real = completion.run_validator

    def arrange(event):
        def run_validator(*arguments):
            monkeypatch.setattr(completion, "run_validator", real)
            records = real(*arguments)
            event()
            return records

        monkeypatch.setattr(completion, "run_validator", run_validator)

    return arrange


@pytest.mark.parametrize(
    ("event", "cause"),
    [
        (lambda ledger, _: revise(ledger), "validator-revised"),
        (there_and_back, "validator-revised"),
        (lambda ledger, _: ledger.release("t", **ADA), "released-claim"),
        (take_over, "replaced-claim"),
        (lambda ledger, _: ledger.complete("t", **ADA, op="d2"), "task-done"),
    ],
)
def test_a_pass_behind_the_fence_is_kept_but_does_not_count(held, clock, meanwhile, event, cause):
    meanwhile(lambda: event(held, clock))
    with pytest.raises(Refusal, match=cause):
        held.complete("t", **ADA, op="d1")
    task = held.show("t")
    late = task.attempts[-1]
    assert (late.outcome, late.refused, late.completed) == ("pass", cause, False)
    assert held.records(task)[-1][0].outcome == "pass"
    assert task.state == ("done" if cause == "task-done" else "open")


def test_a_lease_must_outlast_the_run_and_may_be_renewed_during_it(ledger, clock, meanwhile):
    def renew_twice():
        for _ in range(2):
            clock.advance(59)
            ledger.renew("t", actor="ada", claim="c2")

    ledger.add("t", PASSES)
    ledger.claim("t", actor="ada", op="c1", lease=60)
    meanwhile(lambda: clock.advance(60))
    with pytest.raises(Refusal, match="expired-claim"):
        ledger.complete("t", **ADA, op="d1")
    ledger.claim("t", actor="ada", op="c2", lease=60)
    meanwhile(renew_twice)
    assert ledger.complete("t", actor="ada", claim="c2", op="d1")


def test_one_operation_running_twice_completes_once(held, meanwhile):
    meanwhile(lambda: held.complete("t", **ADA, op="d1"))
    reply = held.complete("t", **ADA, op="d1")
    assert (reply.replayed, reply.answer.attempt.number) == (True, 1)
    assert [attempt.completed for attempt in held.show("t").attempts] == [True, False]


@pytest.mark.parametrize(
    "call",
    [
        lambda ledger: ledger.add(" "),
        lambda ledger: ledger.add("a\nb"),
        lambda ledger: ledger.add("\udcff"),
        lambda ledger: ledger.add("t", Validator([])),
        lambda ledger: ledger.add("t", Validator("make test")),
        lambda ledger: ledger.add("t", Validator(["a\0"])),
        lambda ledger: ledger.add("t", Validator(["\udcff"])),
        lambda ledger: ledger.add("t", Validator(["true"], timeout=float("nan"))),
        lambda ledger: ledger.claim("t", actor="", op="c1"),
        lambda ledger: ledger.claim("t", actor="ada", op="c1", lease=0),
        lambda ledger: ledger.claim("t", actor="ada", op="c1", lease=86_401),
    ],
)
def test_a_malformed_request_never_reaches_the_store(ledger, call):
    with pytest.raises(ExecmatrixError) as error:
        call(ledger)
    assert ledger.path.name not in str(error.value)
    assert not ledger.path.exists()
