"""Any sequence of operations leaves the ledger as a plain model of the rules says."""

import itertools
from collections import Counter
from dataclasses import dataclass

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from execmatrix.consumers.task.ledger import Ledger
from execmatrix.consumers.task.model import Refusal
from execmatrix.consumers.task.requests import Validator

START = {"failing": "false", "unbound": None, "passing": "true"}
TASKS = st.sampled_from(list(START))
PROGRAMS = st.sampled_from(["true", "false"])
# Mostly the right thing, or no run would get far.
FLAWS = st.sampled_from([None, None, None, "actor", "claim", "revision"])


@dataclass
class Model:
    program: str | None = None
    done: bool = False
    revision: int = 1
    counter: int = 0
    generation: int = 0
    claim: str = "none yet"
    released: bool = True
    left: float = float("inf")

    @property
    def held(self):
        return not self.released and self.left > 0


def test_the_ledger_follows_the_model(store, lease, clock):
    serial, seen = itertools.count(), Counter()

    class Machine(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.ledger = Ledger(store.with_stem(f"run{next(serial)}"), clock)
            self.models = {task: Model(program) for task, program in START.items()}
            self.accepted, self.claims = [], ["never made"]
            for task, program in START.items():
                self.ledger.add(task, program and Validator([program]))
                self.claim(task=task)

        def attempt(self, allowed, verb, *arguments, **options):
            options["op"] = f"op{next(serial)}"
            before = self.ledger.path.read_bytes()
            try:
                reply = getattr(self.ledger, verb)(*arguments, **options)
            except Refusal:
                reply = None
            assert (reply is not None) == allowed
            seen[verb, allowed] += 1
            if reply is None or options.get("preview"):
                assert self.ledger.path.read_bytes() == before
            elif reply and self.ledger.path.read_bytes() != before:
                self.accepted.append((verb, arguments, options, reply.answer))
            return reply

        def holder(self, model, flaw):
            other = next(op for op in reversed(self.claims) if op != model.claim)
            actor = "bob" if flaw == "actor" else "ada"
            return {"actor": actor, "claim": other if flaw == "claim" else model.claim}

        def worked(self, model):
            model.revision += 1
            if lease and model.left <= lease / 3:
                model.left = lease

        @rule(task=TASKS)
        def claim(self, task):
            model = self.models[task]
            free = not model.done and not model.held
            if reply := self.attempt(free, "claim", task, actor="ada", lease=lease):
                model.claim, model.released, model.left = reply.answer.op, False, lease or 1e99
                model.generation += 1
                model.revision += 1
                self.claims.append(model.claim)

        @rule(task=TASKS, flaw=FLAWS)
        def release(self, task, flaw):
            model = self.models[task]
            own = model.generation > 0 and flaw in (None, "revision")
            if self.attempt(own, "release", task, **self.holder(model, flaw)):
                model.revision += not model.released
                model.released = True

        @rule(task=TASKS, flaw=FLAWS, program=PROGRAMS, preview=st.booleans())
        def revise(self, task, flaw, program, preview):
            model = self.models[task]
            options = self.holder(model, flaw) | {"preview": preview}
            options["expect_revision"] = model.revision - (flaw == "revision")
            allowed = model.held and flaw is None and program != model.program
            reply = self.attempt(allowed, "revise", task, Validator([program]), **options)
            if reply and not preview:
                model.program = program
                model.counter += 1
                self.worked(model)

        @rule(task=TASKS, flaw=FLAWS)
        def complete(self, task, flaw):
            model = self.models[task]
            allowed = model.held and flaw in (None, "revision") and model.program is not None
            self.attempt(allowed, "complete", task, **self.holder(model, flaw))
            if allowed:
                model.done = model.released = model.program == "true"
                seen["done"] += model.done
                self.worked(model)

        @rule(seconds=st.sampled_from([1, 300, 600]))
        def wait(self, seconds):
            clock.advance(seconds)
            for model in self.models.values():
                model.left -= seconds

        @rule(pick=st.integers(0, 99))
        def replay(self, pick):
            if self.accepted:
                verb, arguments, options, first = self.accepted[pick % len(self.accepted)]
                assert getattr(self.ledger, verb)(*arguments, **options).answer == first

        @invariant()
        def agrees(self):
            for task in self.ledger.tasks():
                model = self.models[task.id]
                assert (task.state == "done", task.revision) == (model.done, model.revision)
                assert (task.validator_counter, task.claim is None) == (
                    model.counter,
                    model.released,
                )
                assert task.claim is None or task.claim.generation == model.generation

    # Which steps Hypothesis takes moves with the source, so one walk is sure to reach them all.
    walk = Machine()
    for flaw in ("actor", None):
        walk.revise(task="failing", flaw=flaw, program="true", preview=False)
        walk.complete(task="failing", flaw=flaw)
        walk.release(task="passing", flaw=flaw)
        walk.claim(task="unbound")
        walk.agrees()
    for verb in ("claim", "release", "revise", "complete"):
        assert min(seen[verb, True], seen[verb, False]) > 0
    assert seen["done"]

    run_state_machine_as_test(Machine, settings=settings(max_examples=12, stateful_step_count=50))
