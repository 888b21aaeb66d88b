"""What a step reads from the runner of GitHub Actions, and writes for it."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from execmatrix.support.errors import ExecmatrixError


def input_text(name: str) -> str | None:
    return os.environ.get(f"INPUT_{name.upper().replace('-', '_')}", "").strip() or None


def input_lines(name: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, (input_text(name) or "").split("\n"))))


def input_flag(name: str, *, default: bool = False) -> bool:
    value = (input_text(name) or str(default)).lower()
    if value not in ("true", "false"):
        raise ExecmatrixError(f"the input '{name}' must be true or false")
    return value == "true"


def runner_variable(name: str) -> str:
    if value := os.environ.get(name):
        return value
    raise ExecmatrixError(f"{name} is not set, as it is on GitHub Actions")


@contextmanager
def commands_stopped() -> Iterator[None]:
    """Meanwhile no line of the log, such as a test's name, passes for a command to the runner."""
    resume = secrets.token_hex(16)
    print(f"::stop-commands::{resume}", flush=True)
    try:
        yield
    finally:
        print(f"\n::{resume}::", flush=True)


def publish(exit_code: int, markdown: str) -> None:
    """Write the step's output and summary."""
    texts = {"GITHUB_OUTPUT": f"exit-code={exit_code}\n", "GITHUB_STEP_SUMMARY": markdown}
    for variable, text in texts.items():
        with Path(runner_variable(variable)).open("ab") as file:
            file.write(text.encode(errors="backslashreplace"))
