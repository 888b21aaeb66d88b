"""Processes that contend for a ledger, or die writing to it: SCENARIO STORE LEASE.

They are forked from this one, so that the imports are paid for once.
"""

import itertools
import json
import multiprocessing
import os
import signal
import sys
import time

import filelock  # noqa: F401
import rfc8785  # noqa: F401

from execmatrix.consumers.task import completion, json_store, sqlite_store  # noqa: F401
from execmatrix.consumers.task.ledger import Ledger
from execmatrix.consumers.task.model import Refusal
from execmatrix.consumers.task.requests import Validator

FORKING = multiprocessing.get_context("fork")
RACERS = 16
LEDGER, LEASE = Ledger(sys.argv[2]), json.loads(sys.argv[3])


def race(act):
    """What each of the racers got."""
    start, results = FORKING.Barrier(RACERS), FORKING.SimpleQueue()

    def racer(number):
        start.wait()
        try:
            results.put("won" if act(number) else "lost")
        except Exception as error:
            results.put(error.cause if isinstance(error, Refusal) else repr(error))

    for number in range(RACERS):
        FORKING.Process(target=racer, args=(number,)).start()
    return sorted(results.get() for _ in range(RACERS))


def races():
    yield race(lambda _: LEDGER.add("t"))
    yield race(lambda n: LEDGER.claim("t", actor=f"actor{n}", op=f"c{n}", lease=LEASE))
    claim = LEDGER.show("t").claim
    holder = {"actor": claim.actor, "claim": claim.op}
    yield race(
        lambda n: LEDGER.revise(
            "t", Validator(["true", str(n)]), **holder, op=f"r{n}", expect_revision=2
        )
    )
    yield race(lambda n: LEDGER.complete("t", **holder, op=f"d{n}"))
    yield race(lambda n: LEDGER.add(f"own{n}"))


def step(number):
    """Each task takes three steps."""
    task, op = f"t{number // 3}", f"op{number}"
    if number % 3 == 0:
        return LEDGER.add(task, op=op)
    if number % 3 == 1:
        return LEDGER.claim(task, actor="ada", op=op, lease=LEASE)
    holder = {"actor": "ada", "claim": f"op{number - 1}"}
    return LEDGER.revise(task, Validator(["true"]), **holder, op=op, expect_revision=2)


def kills():
    """After each kill: the steps acknowledged, those stored, and those stored after a retry."""
    acknowledged = FORKING.RawValue("i", 1)
    step(0)

    def write_forever():
        for number in itertools.count(acknowledged.value):
            step(number)
            acknowledged.value = number + 1

    def stored():
        return sum(task.revision for task in LEDGER.tasks())

    for turn in range(25):
        writer, before = FORKING.Process(target=write_forever), acknowledged.value
        writer.start()
        while acknowledged.value == before and writer.is_alive():
            time.sleep(0.001)
        time.sleep(turn / 5000)
        os.kill(writer.pid, signal.SIGKILL)
        writer.join()
        assert writer.exitcode == -signal.SIGKILL
        known, found = acknowledged.value, stored()
        step(known)
        acknowledged.value += 1
        yield known, found, stored()


print(json.dumps(list({"races": races, "kills": kills}[sys.argv[1]]())))
