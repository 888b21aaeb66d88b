"""The base class of each role's judge."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from execfixtures.case import FOLDER, Scenario
from execmatrix.harness.participants.session import Session
from execmatrix.harness.results import Finding, Transcript
from execmatrix.protocol.messages import Json


class Judge:
    """How one role's cases are run and judged.

    Only `run` touches the outside world; `verify` repeats the rest on stored transcripts.
    """

    def run(self, scenario: Scenario, session: Session) -> Transcript:
        """Put the case to the participant."""
        folder = session.scratch
        with placed(scenario.files, folder):
            return Transcript(
                folder.as_posix(), [session.ask(located(scenario.request, folder.as_posix()))]
            )

    def files_to_read(self, scenario: Scenario) -> Mapping[str, bytes]:
        """What a failure has to show besides the requests, since the folder is gone by then."""
        return scenario.files

    def was_asked(self, scenario: Scenario, transcript: Transcript) -> bool:
        """Whether a stored transcript holds exactly the requests that this scenario makes."""
        requests = [exchange.request for exchange in transcript.exchanges]
        return requests == [located(scenario.request, transcript.folder)]

    def judge(self, scenario: Scenario, transcript: Transcript) -> Iterator[Finding]:
        """The broken rules. Raises ParticipantError if there is no answer to judge."""
        raise NotImplementedError

    def judge_together(
        self, transcripts: Mapping[str, Transcript]
    ) -> Iterator[tuple[str, Finding]]:
        """Faults that show only across cases, each with the id of the case that it counts against.

        Only transcripts that passed alone are given, in the suite's order.
        """
        return iter(())

    def outcome_pairs(self, scenario: Scenario, transcript: Transcript) -> list[tuple[str, str]]:
        """The true and the reported outcome of each record, for the grid of outcomes in and out."""
        return []

    def planted(self, scenario: Scenario) -> list[tuple[str, str]]:
        """The outcome before and after, of each conversion that the participant must find."""
        return []


@contextmanager
def placed(files: Mapping[str, bytes], folder: Path) -> Iterator[None]:
    for name, content in files.items():
        (folder / name).write_bytes(content)
    try:
        yield
    finally:
        for name in files:
            with suppress(OSError):  # Windows keeps a file that the participant has left open.
                (folder / name).unlink()


def located(request: Json, folder: str) -> Json:
    """The request with the case's real folder in its paths."""
    pieces = msgspec.json.encode(request).split(FOLDER.encode())
    escaped = msgspec.json.encode(folder)[1:-1]
    return msgspec.json.decode(escaped.join(pieces)) if pieces[1:] else request
