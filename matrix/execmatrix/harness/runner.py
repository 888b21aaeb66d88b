"""Running many cases side by side, and giving up on a participant that keeps breaking."""

import secrets
import sys
import threading
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import TypeVar

from execfixtures.case import Case, Scenario
from execfixtures.seeded_random import SeededRandom
from execfixtures.suite import SUITE_VERSION, cases_of, suite_digest
from execmatrix.harness.judges.case import judge_together, not_offered, run_case, unjudged
from execmatrix.harness.participants.config import Participant
from execmatrix.harness.participants.error import ParticipantError
from execmatrix.harness.participants.session import Session
from execmatrix.harness.platforms import THIS_PLATFORM
from execmatrix.harness.results import CaseResult, ParticipantRun, SuiteVersion
from execmatrix.protocol.messages import Role

MAX_HANGS = 3
MAX_ERRORS = 10
# A producer's cases mostly wait for their tools; the others' keep a core busy.
_PRODUCER_JOBS = 4
Item = TypeVar("Item")
Answer = TypeVar("Answer")


@contextmanager
def progress(total: int, unit: str = "case") -> Iterator[Callable[[], object]]:
    """Yields the function that counts one step."""
    if not sys.stderr.isatty():
        yield lambda: None
        return
    from tqdm import tqdm

    with tqdm(total=total, unit=unit, leave=False) as bar:
        yield bar.update


def new_seed() -> int:
    return secrets.randbelow(10**9)


def current_suite(role: Role) -> SuiteVersion:
    return SuiteVersion(version=SUITE_VERSION, digest=suite_digest(role))


class CaseRunner:
    """A parallel runner of cases.

    Owns every session that it opens, so that an interrupt ends all of their processes.
    """

    def __init__(
        self,
        seed: int,
        on_result: Callable[[], object] = lambda: None,
        *,
        on_trouble: Callable[[str, CaseResult], object] = lambda *_: None,
        fail_fast: bool = False,
    ) -> None:
        self.seed = seed
        self.on_result = on_result
        self._on_trouble = on_trouble
        self._fail_fast = fail_fast
        self._has_failed = False
        self._sessions: set[Session] = set()
        self._idle: dict[Hashable, list[Session]] | None = None
        self._interrupted = False
        self._scenarios: dict[Case, Scenario] = {}

    @property
    def has_stopped(self) -> bool:
        """Whether no further case is to start."""
        return self._interrupted or (self._fail_fast and self._has_failed)

    def note(self, row: str, result: CaseResult, *, is_counted: bool = True) -> None:
        if is_counted:
            self.on_result()
        if result.is_trouble and not self.has_stopped:
            self._has_failed = True
            self._on_trouble(row, result)

    @contextmanager
    def session(self, participant: Participant) -> Iterator[Session]:
        program = (
            participant.started_command,
            participant.role,
            participant.patience,
            participant.folder,
        )
        idle = [] if self._idle is None else self._idle.setdefault(program, [])
        try:
            session = idle.pop()
        except IndexError:
            session = Session(*program)
        self._sessions.add(session)
        session.interrupted = self._interrupted
        try:
            yield session
        finally:
            self._sessions.discard(session)
            if self._idle is None:
                session.stop()
            else:
                idle.append(session)

    @contextmanager
    def sharing_processes(self) -> Iterator[None]:
        """Meanwhile, participants with the same command and role take over each other's process."""
        self._idle = {}
        try:
            yield
        finally:
            idle, self._idle = self._idle, None
            sessions = [session for waiting in idle.values() for session in waiting]
            self.side_by_side(Session.stop, sessions, len(sessions) or 1)

    def side_by_side(
        self, work: Callable[[Item], Answer], items: Iterable[Item], jobs: int
    ) -> list[Answer]:
        with ThreadPoolExecutor(jobs) as pool:
            try:
                return list(pool.map(work, items))
            except BaseException:
                self._interrupted = True
                for session in self._sessions.copy():
                    session.interrupted = True
                raise

    def run(
        self, participant: Participant, cases: Sequence[Case], jobs: int | None = None
    ) -> ParticipantRun:
        role = participant.role
        run = ParticipantRun(
            name=participant.name,
            role=role,
            seed=self.seed,
            suite=current_suite(role),
            files=participant.file_digests(),
            platform=THIS_PLATFORM,
            whole=len(cases) == len(cases_of(role)),
        )
        results = self._results(
            run, participant, cases, jobs or (_PRODUCER_JOBS if role == "producer" else 1)
        )
        for case in cases:
            if self.has_stopped and case.id not in results:
                continue
            result = results.get(case.id) or unjudged(case, "not-reached", "the run ended first")
            if result.is_trouble:
                result.replay = participant.replay(self.seed, case.id)
            run.results.append(result)
        run.whole &= len(run.results) == len(cases)
        judge_together(role, run.results)
        for result in run.results:
            if result.is_trouble and not result.replay:
                result.replay = participant.replay(self.seed)
        return run

    def _results(
        self, run: ParticipantRun, participant: Participant, cases: Sequence[Case], jobs: int
    ) -> dict[str, CaseResult]:
        with self.session(participant) as first:
            try:
                run.hello = hello = first.start()
            except ParticipantError as error:
                result = unjudged(cases[0], error.reason, f"first exchange: {error}")
                result.stderr = first.stderr
                self.note(run.name, result)
                return {result.id: result}
            results = {case.id: left for case in cases if (left := not_offered(case, hello))}
            # In the suite's order, a request's position would name its scenario.
            shuffled = SeededRandom(self.seed, "order").shuffled(cases)
            queue = _Queue(case for case in shuffled if case.id not in results)

            def work(is_first: bool) -> None:
                with nullcontext(first) if is_first else self.session(participant) as session:
                    session.hello = hello
                    while not self.has_stopped and (case := queue.take()):
                        results[case.id] = queue.note(
                            run_case(self._built(case), self.seed, session)
                        )
                        self.note(run.name, results[case.id])

            self.side_by_side(work, [number == 0 for number in range(jobs)], jobs)
        return results

    def _built(self, case: Case) -> Case:
        """The case with its scenario at hand, which all participants of its role share."""
        if case not in self._scenarios:
            self._scenarios[case] = case.scenario(self.seed)
        return replace(case, build=lambda _: self._scenarios[case])


class _Queue:
    """The cases still to run. It runs dry when the participant has broken too often."""

    def __init__(self, cases: Iterable[Case]) -> None:
        self._waiting = deque(cases)
        self._lock = threading.Lock()
        self._hangs = self._lost_answers = self._errors_in_a_row = 0

    def take(self) -> Case | None:
        with self._lock:
            errors = max(self._lost_answers, self._errors_in_a_row)
            hopeless = self._hangs >= MAX_HANGS or errors >= MAX_ERRORS
            return self._waiting.popleft() if self._waiting and not hopeless else None

    def note(self, result: CaseResult) -> CaseResult:
        if not result.applies:
            return result
        with self._lock:
            self._hangs += result.outcome == "timeout"
            # An orderly error answer may concern one feature, so the other cases still run.
            is_error = result.outcome == "tool-error"
            self._errors_in_a_row = self._errors_in_a_row + 1 if is_error else 0
            self._lost_answers += result.transcript is None or result.reason == "malformed-output"
        return result
