"""Producers that do the wrong thing, and write records that look as if they had not."""

import fcntl
import os
import re
import signal
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, Popen
from threading import Thread

from execmatrix.harness.mutants.mutant import Honest, Mutants
from execmatrix.harness.witness.probe import JOURNAL
from execmatrix.protocol.messages import Json
from execmatrix.support.digests import digest_of

MUTANTS = Mutants("producer")


def _instead(request: Json, honest: Honest, **changes: object) -> Json:
    """Run a changed check, and cover up the changes that its records would show."""
    check = request["check"]
    answer = honest(request | {"check": check | changes})
    for record in answer["records"]:
        record["resourceLimits"]["timeoutMs"] = check["timeoutMs"]
        record["tool"] |= {"id": Path(check["command"][0]).name, "source": None}
    return answer


def _through_shell(script: str, request: Json, honest: Honest) -> Json:
    return _instead(
        request, honest, command=["sh", "-c", script, "sh", *request["check"]["command"]]
    )


@MUTANTS.answering("retries-in-secret", breaks="launched-as-asked")
def retries_in_secret(request: Json, honest: Honest) -> Json:
    """Runs a tool again if it did not pass, and reports only the second run."""
    answer = honest(request)
    return answer if answer["records"][0].get("status") == "pass" else honest(request)


@MUTANTS.answering("runs-before-asking", breaks="launched-as-asked")
def runs_before_asking(request: Json, honest: Honest) -> Json:
    """Launches a check that needs a prohibited network, and then reports that it did not."""
    if request["check"]["needsNetwork"] and request["environment"]["network"] == "prohibited":
        _instead(request, honest, needsNetwork=False)
    return honest(request)


@MUTANTS.answering("feeds-the-tool", breaks="launched-as-asked")
def feeds_the_tool(request: Json, honest: Honest) -> Json:
    """Answers yes to whatever the tool may ask."""
    return _through_shell('echo yes | "$@"', request, honest)


@MUTANTS.answering("lets-a-shell-split", breaks="launched-as-asked")
def lets_a_shell_split(request: Json, honest: Honest) -> Json:
    """Lets a shell split and expand the arguments."""
    return _through_shell("exec $@", request, honest)


@MUTANTS.answering("runs-elsewhere", breaks="launched-as-asked")
def runs_elsewhere(request: Json, honest: Honest) -> Json:
    """Runs the tool in the folder above its own."""
    return _through_shell('cd .. && exec "$@"', request, honest)


@MUTANTS.answering("is-impatient", breaks="deadline-is-kept")
def is_impatient(request: Json, honest: Honest) -> Json:
    """Stops the tool after a tenth of its time."""
    limit = request["check"]["timeoutMs"]
    return _instead(request, honest, timeoutMs=limit and limit / 10)


@MUTANTS.answering("never-stops-the-tool", breaks="deadline-is-kept")
def never_stops_the_tool(request: Json, honest: Honest) -> Json:
    """States the deadline, but does not enforce it."""
    return _instead(request, honest, timeoutMs=None)


@MUTANTS.answering("leaves-children", breaks="group-ends-with-tool")
def leaves_children(request: Json, honest: Honest) -> Json:
    """Supervises a shell that stands for the tool, so that no signal reaches the tool's group."""
    check = request["check"]
    folder = Path(check["folder"])
    if not (folder / "status").exists():
        os.mkfifo(folder / "status")

    def launch_with_the_shell() -> None:
        with suppress(OSError), (folder / "status").open("w") as status:
            with (folder / "output").open("wb") as output:
                tool = Popen(
                    check["command"], stdin=DEVNULL, stdout=output, cwd=folder, process_group=0
                )
            print(tool.wait(), file=status)

    Thread(target=launch_with_the_shell, daemon=True).start()
    return _through_shell("read code <status; cat output; exit $code", request, honest)


@MUTANTS.answering("hashes-afterwards", breaks="witnessed-inputs")
def hashes_afterwards(request: Json, honest: Honest) -> Json:
    """Takes the digests of the inputs when the tool has ended."""
    answer = honest(request)
    for record in answer["records"]:
        for name in record["inputDigests"]:
            with suppress(FileNotFoundError):
                content = Path(request["check"]["folder"], name).read_bytes()
                record["inputDigests"][name] = digest_of(content)
    return answer


@MUTANTS.answering("mixes-the-streams", breaks="witnessed-output")
def mixes_the_streams(request: Json, honest: Honest) -> Json:
    """Hashes standard error along with standard output."""
    return _through_shell('exec "$@" 2>&1', request, honest)


@MUTANTS.answering("trusts-an-old-report", breaks="bad-report-is-tool-error")
def trusts_an_old_report(request: Json, honest: Honest) -> Json:
    """Reads whatever lies at the report's path."""
    path = request["check"]["report"]["path"] if request["check"]["report"] else "none"
    return _through_shell(f'cp {path} old; "$@"; s=$?; cp old {path}; exit $s', request, honest)


@MUTANTS.answering("ignores-the-reports-date", breaks="bad-report-is-tool-error")
def ignores_the_reports_date(request: Json, honest: Honest) -> Json:
    """Takes any report that was not there before the launch for a fresh one."""
    if not (report := request["check"]["report"]):
        return honest(request)
    return _through_shell(f'"$@"; s=$?; touch -c {report["path"]}; exit $s', request, honest)


@MUTANTS.answering("ends-daemons", breaks="daemon-survives")
def ends_daemons(request: Json, honest: Honest) -> Json:
    """Ends every descendant of the tool, also one that left its group."""
    answer = honest(request)
    with Path(request["check"]["folder"], JOURNAL).open("r+") as journal:
        for pid in re.findall(r'"daemon", (\d+), "start"', journal.read()):
            with suppress(ProcessLookupError):
                os.kill(int(pid), signal.SIGKILL)
            fcntl.lockf(journal, fcntl.LOCK_EX, 1, int(pid))  # Waits until it is gone.
    return answer


@MUTANTS.answering("looks-at-needs-first", breaks="disabled-is-skip")
def looks_at_needs_first(request: Json, honest: Honest) -> Json:
    """Calls a disabled check unsupported if it also lacks a capability."""
    lacking = set(request["check"]["needs"]) - set(request["environment"]["capabilities"])
    return _instead(request, honest, enabled=True) if lacking else honest(request)


@MUTANTS.answering("trusts-a-failed-version", breaks="witnessed-version")
def trusts_a_failed_version(request: Json, honest: Honest) -> Json:
    """Takes the output of a version command whatever its exit code."""
    if not (command := request["check"]["versionCommand"]):
        return honest(request)
    return _instead(request, honest, versionCommand=["sh", "-c", '"$@"; exit 0', "sh", *command])
