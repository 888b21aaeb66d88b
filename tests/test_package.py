import os
import subprocess

import pytest

from helpers import EXECMATRIX, PATH, make_record, save_records


def test_the_shell_completes_commands():
    script = """eval "$(execmatrix completion bash)"
        COMP_WORDS=(execmatrix va) COMP_CWORD=1; _execmatrix_completion execmatrix
        echo "${COMPREPLY[@]}" """
    environment = os.environ | {"PATH": PATH}
    done = subprocess.run(["bash", "-c", script], env=environment, capture_output=True, text=True)
    assert done.stdout == "validate\n"


@pytest.mark.parametrize("command", ["gate", "summary", "adapt", "export --to junit"])
@pytest.mark.parametrize("sink", ["closed pipe", "full disk"])
def test_an_answer_that_cannot_be_written_is_no_answer(tmp_path, command, sink):
    path = save_records(tmp_path / "r.jsonl", make_record())
    if sink == "full disk":
        writing = os.open("/dev/full", os.O_WRONLY)
    else:
        reading, writing = os.pipe()
        os.close(reading)
    arguments = [*EXECMATRIX, *command.split(), path]
    done = subprocess.run(arguments, stdout=writing, stderr=subprocess.PIPE, text=True)
    os.close(writing)
    said = "execmatrix: No space left on device\n" if sink == "full disk" else ""
    remarks = [line for line in done.stderr.splitlines(True) if "lost in junit" not in line]
    assert (done.returncode, "".join(remarks)) == (2, said)


@pytest.mark.parametrize(("closing", "status"), [("- <&-", 1), ("r >&-", 2), ("r 2>&-", 0)])
def test_a_closed_standard_stream_gives_no_traceback(tmp_path, closing, status):
    save_records(tmp_path / "r", make_record())
    command = ["sh", "-c", f'"$@" gate {closing}', "sh", *EXECMATRIX]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (status, False)
