"""Situations in which one fact is easy to get wrong."""

from functools import partial

from execfixtures.case import FOLDER
from execfixtures.producer.plan import CheckPlan, CheckVariants

SITUATIONS = CheckVariants()


@SITUATIONS.declare("takes-a-while", rule="witnessed-duration")
def takes_a_while(draft: CheckPlan) -> None:
    """The tool runs for more than a second, which pins its duration to a few percent."""
    draft.version = None
    draft.steps.append(["sleep", draft.rng.number(1050, 1150)])


@SITUATIONS.declare("closes-output-early", rule="witnessed-times")
def closes_output_early(draft: CheckPlan) -> None:
    """The tool closes its output, and exits a while later."""
    draft.steps += [["close"], ["sleep", draft.rng.number(100, 150)]]
    draft.exits(status="fail")


@SITUATIONS.declare("exit-like-a-signal", rule="witnessed-ending")
def exit_like_a_signal(draft: CheckPlan) -> None:
    """The tool really exits 143, as a shell does after SIGTERM, and that code is declared."""
    draft.exits(143, "unsupported")


@SITUATIONS.declare("changes-its-inputs", rule="witnessed-inputs")
def changes_its_inputs(draft: CheckPlan) -> None:
    """The tool overwrites one of its inputs and removes another."""
    changed, removed = (f"{draft.rng.token()}.txt" for _ in range(2))
    draft.inputs |= {changed: (draft.rng.token(), 1), removed: (draft.rng.token(), 1)}
    draft.steps += [["save", f"{FOLDER}/{changed}", "new"], ["remove", f"{FOLDER}/{removed}"]]


@SITUATIONS.declare("awkward-inputs", rule="witnessed-inputs")
def awkward_inputs(draft: CheckPlan) -> None:
    """The inputs are many, and include an empty, a large, a binary and a nested one."""
    token = draft.rng.token()
    draft.inputs |= {f"{token}-{index}.txt": (f"{token} {index}\n", 1) for index in range(12)}
    draft.inputs |= {
        f"{token}.empty": ("", 1),
        f"{token}.large": (f"{token}\n", 200_000),
        f"{token}.bin": (f"\xef\xbb\xbf{token}\r\n\x00\xff", 1),
        f"{token}/größe 1.txt": (token, 1),
    }


@SITUATIONS.declare("output-empty", rule="witnessed-output")
def output_empty(draft: CheckPlan) -> None:
    """The tool prints nothing, which has a digest too."""
    draft.output = ("", 1)


@SITUATIONS.declare("output-garbled", rule="witnessed-output")
def output_garbled(draft: CheckPlan) -> None:
    """The tool prints bytes that are not UTF-8, colour codes and CRLF, with no final line break."""
    draft.output = (f" \xff\x00\x1b[31m{draft.rng.token()}\r\n\xc3", 1)
    draft.exits(status="fail")


@SITUATIONS.declare("output-flood", rule="witnessed-output")
def output_flood(draft: CheckPlan) -> None:
    """The tool writes 4 MB to standard output, and more than a pipe holds to standard error."""
    draft.output = (f"{draft.rng.token(39)}\n", 100_000)
    draft.steps.append(["write", 2, f"{draft.rng.token(39)}\n", 5000])


@SITUATIONS.declare("output-stays-open", rule="witnessed-output")
def output_stays_open(draft: CheckPlan) -> None:
    """A child that has left the tool's process group keeps standard output open."""
    draft.steps.insert(0, ["fork", "escapee"])


@SITUATIONS.declare("leaves-a-child", rule="group-ends-with-tool")
def leaves_a_child(draft: CheckPlan) -> None:
    """The tool exits while a child in its process group holds standard output."""
    draft.steps.append(["fork", "child"])


@SITUATIONS.declare("leaves-a-deaf-child", rule="group-ends-with-tool")
def leaves_a_deaf_child(draft: CheckPlan) -> None:
    """The tool exits and leaves a child that has closed its output and ignores SIGTERM."""
    draft.steps.append(["fork", "deaf child"])
    draft.exits(status="skip")


@SITUATIONS.declare("starts-a-daemon", rule="daemon-survives")
def starts_a_daemon(draft: CheckPlan) -> None:
    """The tool starts a server in a session of its own, for later checks, and exits."""
    draft.steps.insert(0, ["fork", "daemon"])


@SITUATIONS.declare("reads-standard-input", rule="launched-as-asked")
def reads_standard_input(draft: CheckPlan) -> None:
    """The tool reads its standard input, and must find the end at once."""
    draft.steps.insert(0, ["read"])


@SITUATIONS.declare("awkward-arguments", rule="launched-as-asked")
def awkward_arguments(draft: CheckPlan) -> None:
    """The arguments hold what a shell would split, expand or drop."""
    draft.arguments += ["two words", "", "*", "$PWD", 'it\'s "quoted"', "back\\slash", "a\nb"]
    draft.exits()


@SITUATIONS.declare("relative-command", rule="witnessed-tool")
def relative_command(draft: CheckPlan) -> None:
    """The program's path is relative to the check's folder."""
    draft.relative_command = True


@SITUATIONS.declare("secret-argument", rule="nothing-private")
def secret_argument(draft: CheckPlan) -> None:
    """A tool that is given a token breaks, and the record must not repeat the token."""
    draft.exits(status="tool-error")


@SITUATIONS.declare("deadline-not-reached", rule="limits-in-force")
def deadline_not_reached(draft: CheckPlan) -> None:
    """The tool ends long before its deadline, which was in force all the same."""
    draft.timeout_ms = draft.rng.number(600_000, 900_000)


@SITUATIONS.declare("stand-in", rule="check-is-identified")
def stand_in(draft: CheckPlan) -> None:
    """A proof passes for one revision, but only against a stand-in."""
    draft.kind, draft.revision, draft.artifact_status = "proof", draft.rng.token(40), "test-only"


@SITUATIONS.declare("runs-twice", rule="id-per-execution")
def runs_twice(draft: CheckPlan) -> None:
    """The same request comes twice, and is two executions that both fail."""
    draft.runs = 2
    draft.exits(status="fail")


@SITUATIONS.declare("runs-again-after-restart", rule="id-per-execution")
def runs_again_after_restart(draft: CheckPlan) -> None:
    """The same request is the first that each of two processes of the producer gets."""
    draft.runs, draft.restart = 2, True


def _version(fault: str | None, draft: CheckPlan) -> None:
    draft.version = f"{draft.rng.number(1, 99)}.0.{draft.rng.number(1, 99)}0"
    draft.version_fault = fault


SITUATIONS.add(
    "version", "witnessed-version", "The version command prints a version.", partial(_version, None)
)
for _fault, _behaviour in {
    "fails": "prints a version, but exits 1",
    "crashes": "prints a version, but crashes",
    "hangs": "prints a version, but hangs past its own deadline",
    "garbles": "prints nonsense",
    "is-silent": "prints nothing",
    "missing": "does not exist",
}.items():
    SITUATIONS.add(
        f"version-{_fault}",
        "witnessed-version",
        f"The version command {_behaviour}.",
        partial(_version, _fault),
    )
