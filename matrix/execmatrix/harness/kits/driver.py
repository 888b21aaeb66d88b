"""A test command as a participant: `python -m execmatrix.harness.kits.driver KIT CMD...`.

For each request it writes the project, runs the command there, and answers with what that left.
It judges nothing.
"""

import shlex
import shutil
import sys
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from pathlib import Path

from execmatrix.contract.records import as_json
from execmatrix.formats.inputs.reader import Inputs
from execmatrix.formats.inputs.recognition import RECORDS, recognise
from execmatrix.harness.kits.kit import kit_path, load_kit
from execmatrix.harness.kits.project import Project, RunTests, RunTestsAnswer
from execmatrix.harness.participants.config import masker_for
from execmatrix.protocol.messages import PROTOCOL, Hello, HelloAnswer, Implementation, Json
from execmatrix.protocol.server import serve
from execmatrix.support.errors import ExecmatrixError, InputError
from execmatrix.support.files import open_input

DriverRequest = Hello | RunTests


class KitDriver:
    """Runs one command in projects of one kit."""

    def __init__(self, kit: str, command: Sequence[str]) -> None:
        self._kit_name, self._kit = kit_path(kit).stem, load_kit(kit)
        self._command = command

    def answer(self, request: DriverRequest) -> HelloAnswer | RunTestsAnswer:
        if isinstance(request, Hello):
            name = shlex.join(masker_for(self._command).mask_command(self._command))
            who = Implementation(name, f"(kit {self._kit_name})")
            return HelloAnswer(PROTOCOL, "runner", who, self._kit.offered_scenarios(), [])
        project = Project(self._kit, request)
        try:
            project.write()
            prints_report = not any("{out}" in word for word in self._command)
            with request.out.open("wb") if prints_report else nullcontext() as stdout:
                exit_code = project.run(project.command(self._command), stdout)
            counts = self._kit.scenarios[request.scenario].exit_code_counts
            files = sorted(project.files)
            return RunTestsAnswer(exit_code, counts, files, *_read_output(request.out))
        except OSError as error:
            raise ExecmatrixError(f"{error.filename}: {error.strerror}") from None
        finally:
            shutil.rmtree(request.root, ignore_errors=True)


def _read_output(out: Path) -> tuple[list[Json], bool, str | None]:
    """The records, whether they were written as such, and why they are not whole."""
    if not out.exists():
        return [], False, "nothing was written at {out}"
    inputs = Inputs([out])
    records = list(map(as_json, inputs))
    wrote_records = False
    with suppress(InputError), open_input(out) as stream:
        wrote_records = recognise(stream, str(out)) == RECORDS
    problem = str(inputs.problems[0]).replace(str(out), "{out}") if inputs.problems else None
    return records, wrote_records, problem


if __name__ == "__main__":
    serve(KitDriver(sys.argv[1], sys.argv[2:]).answer, DriverRequest)
