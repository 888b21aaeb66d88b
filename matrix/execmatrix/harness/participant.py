"""A program under examination."""

import shlex
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from execmatrix.protocol.messages import Role
from execmatrix.support.digests import digest_of_stream
from execmatrix.support.secrets import Masker

DEFAULT_PATIENCE = 20.0


def masker_for(*commands: Sequence[str]) -> Masker:
    """Knows the secrets of the environment and of these commands, also within `sh -c "..."`."""
    words = [word for command in commands for word in command]
    for word in words.copy():
        with suppress(ValueError):
            words += shlex.split(word)
    return Masker(words)


@dataclass(frozen=True)
class Participant:
    """`folder` is where the command runs; None is the current one."""

    name: str
    role: Role
    command: tuple[str, ...]
    folder: Path | None = None
    patience: float = DEFAULT_PATIENCE

    @cached_property
    def shown_command(self) -> list[str]:
        return masker_for(self.command).mask_command(self.command)

    def replay(self, seed: int, case_id: str | None = None) -> str:
        """The shell command that repeats one case, or the whole run."""
        case = ["--case", case_id] if case_id else []
        options = ["--role", self.role, *case, "--seed", str(seed)]
        command = shlex.join(["execmatrix", "certify", *options, "--", *self.shown_command])
        if self.folder is None or self.folder.resolve() == Path.cwd():
            return command
        return f"(cd {shlex.quote(str(self.folder))} && {command})"

    def file_digests(self) -> dict[str, str]:
        """The program, and every file that its command line names."""
        folder = self.folder or Path()
        paths = {word: folder / word for word in self._words()}
        if "/" not in (program := self.command[0]) and (found := shutil.which(program)):
            paths[program] = Path(found)
        digests = {}
        for word, path in paths.items():
            with suppress(OSError, ValueError):
                if path.is_file():
                    with path.open("rb") as stream:
                        digests[word] = digest_of_stream(stream)
        return digests

    def _words(self) -> Iterator[str]:
        for argument in self.command:
            yield argument
            yield argument.partition("=")[2]
            # As in `sh -c "node producer.js"`.
            with suppress(ValueError):
                yield from shlex.split(argument)
