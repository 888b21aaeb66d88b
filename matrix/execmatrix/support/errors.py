"""Failures that are the user's to fix. The command line prints them and exits 2."""


class ExecmatrixError(Exception):
    """The question could not be answered; the message says why and what to do."""


class InputError(ExecmatrixError):
    """A file that cannot be read as what it should be."""

    def __init__(self, name: str, problem: str, line: int | None = None) -> None:
        super().__init__(name, problem, line)
        self.name = name
        self.problem = problem
        self.line = line

    def __str__(self) -> str:
        place = self.name if self.line is None else f"{self.name}:{self.line}"
        return f"{place}: {self.problem}"
