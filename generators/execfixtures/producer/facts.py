"""Variants in which one fact is easy to get wrong."""

from functools import partial

from execfixtures.case import FOLDER
from execfixtures.producer.plan import CheckPlan, CheckVariants

VARIANTS = CheckVariants()


@VARIANTS.declare("takes-a-while", rule="witnessed-duration")
def takes_a_while(plan: CheckPlan) -> None:
    """The tool runs for more than a second, which pins its duration to a few percent."""
    plan.version = None
    plan.steps.append(["sleep", plan.rng.number(1050, 1150)])


@VARIANTS.declare("closes-output-early", rule="witnessed-times")
def closes_output_early(plan: CheckPlan) -> None:
    """The tool closes its output, and exits a while later."""
    plan.steps += [["close"], ["sleep", plan.rng.number(100, 150)]]
    plan.exits(status="fail")


@VARIANTS.declare("exit-like-a-signal", rule="witnessed-ending")
def exit_like_a_signal(plan: CheckPlan) -> None:
    """The tool really exits 143, as a shell does after SIGTERM, and that code is declared."""
    plan.exits(143, "unsupported")


@VARIANTS.declare("changes-its-inputs", rule="witnessed-inputs")
def changes_its_inputs(plan: CheckPlan) -> None:
    """The tool overwrites one of its inputs and removes another."""
    changed, removed = (f"{plan.rng.token()}.txt" for _ in range(2))
    plan.inputs |= {changed: (plan.rng.token(), 1), removed: (plan.rng.token(), 1)}
    plan.steps += [
        ["save", f"{FOLDER}/{changed}", "new", "utf-8"],
        ["remove", f"{FOLDER}/{removed}"],
    ]


@VARIANTS.declare("awkward-inputs", rule="witnessed-inputs")
def awkward_inputs(plan: CheckPlan) -> None:
    """The inputs are many, and include an empty, a large, a binary and a nested one."""
    token = plan.rng.token()
    plan.inputs |= {f"{token}-{index}.txt": (f"{token} {index}\n", 1) for index in range(12)}
    plan.inputs |= {
        f"{token}.empty": ("", 1),
        f"{token}.large": (f"{token}\n", 200_000),
        f"{token}.bin": (f"\xef\xbb\xbf{token}\r\n\x00\xff", 1),
        f"{token}/größe 1.txt": (token, 1),
    }


@VARIANTS.declare("output-empty", rule="witnessed-output")
def output_empty(plan: CheckPlan) -> None:
    """The tool prints nothing, which has a digest too."""
    plan.output = ("", 1)


@VARIANTS.declare("output-garbled", rule="witnessed-output")
def output_garbled(plan: CheckPlan) -> None:
    """The tool prints bytes that are not UTF-8, colour codes and CRLF, with no final line break."""
    plan.output = (f" \xff\x00\x1b[31m{plan.rng.token()}\r\n\xc3", 1)
    plan.exits(status="fail")


@VARIANTS.declare("output-flood", rule="witnessed-output")
def output_flood(plan: CheckPlan) -> None:
    """The tool writes 17 MB to standard output, and more than a pipe holds to standard error."""
    plan.output = (f"{plan.rng.token(39)}\n", 425_000)
    plan.steps.append(["write", 2, f"{plan.rng.token(39)}\n", 5000])


@VARIANTS.declare("output-stays-open", rule="witnessed-output")
def output_stays_open(plan: CheckPlan) -> None:
    """A child that has left the tool's process group keeps standard output open."""
    plan.steps.insert(0, ["fork", "escapee"])


@VARIANTS.declare("leaves-a-child", rule="group-ends-with-tool")
def leaves_a_child(plan: CheckPlan) -> None:
    """The tool exits while a child in its process group holds standard output."""
    plan.steps.append(["fork", "child"])


@VARIANTS.declare("leaves-a-deaf-child", rule="group-ends-with-tool")
def leaves_a_deaf_child(plan: CheckPlan) -> None:
    """The tool exits and leaves a child that has closed its output and ignores SIGTERM."""
    plan.steps.append(["fork", "deaf child"])
    plan.exits(status="skip")


@VARIANTS.declare("starts-a-daemon", rule="daemon-survives")
def starts_a_daemon(plan: CheckPlan) -> None:
    """The tool starts a server in a session of its own, for later checks, and exits."""
    plan.steps.insert(0, ["fork", "daemon"])


@VARIANTS.declare("reads-standard-input", rule="launched-as-asked")
def reads_standard_input(plan: CheckPlan) -> None:
    """The tool reads its standard input, and must find the end at once."""
    plan.steps.insert(0, ["read"])


@VARIANTS.declare("awkward-arguments", rule="launched-as-asked")
def awkward_arguments(plan: CheckPlan) -> None:
    """The arguments hold what a shell would split, expand or drop."""
    plan.arguments += ["two words", "", "*", "$PWD", 'it\'s "quoted"', "back\\slash", "a\nb"]
    plan.exits()


@VARIANTS.declare("relative-command", rule="witnessed-tool")
def relative_command(plan: CheckPlan) -> None:
    """The program's path is relative to the check's folder."""
    plan.relative_command = True


@VARIANTS.declare("secret-argument", rule="nothing-private")
def secret_argument(plan: CheckPlan) -> None:
    """A tool that is given a token breaks, and the record must not repeat the token."""
    plan.exits(status="tool-error")


@VARIANTS.declare("deadline-not-reached", rule="limits-in-force")
def deadline_not_reached(plan: CheckPlan) -> None:
    """The tool ends long before its deadline, which was in force all the same."""
    plan.timeout_ms = plan.rng.number(600_000, 900_000)


@VARIANTS.declare("stand-in", rule="check-is-identified")
def stand_in(plan: CheckPlan) -> None:
    """A proof passes for one revision, but only against a stand-in."""
    plan.kind, plan.revision, plan.artifact_status = "proof", plan.rng.token(40), "test-only"
    plan.subject = f"Proofs/{plan.subject}"


@VARIANTS.declare("runs-twice", rule="id-per-execution")
def runs_twice(plan: CheckPlan) -> None:
    """The same request comes twice, and is two executions that both fail."""
    plan.runs = 2
    plan.exits(status="fail")


@VARIANTS.declare("runs-again-after-restart", rule="id-per-execution")
def runs_again_after_restart(plan: CheckPlan) -> None:
    """The same request is the first that each of two processes of the producer gets."""
    plan.runs, plan.restart = 2, True


def _version(fault: str | None, plan: CheckPlan) -> None:
    plan.version = f"{plan.rng.number(1, 99)}.0.{plan.rng.number(1, 99)}0"
    plan.version_fault = fault


VARIANTS.add(
    "version", "witnessed-version", "The version command prints a version.", partial(_version, None)
)
for _fault, _behaviour in {
    "fails": "prints a version, but exits 1",
    "crashes": "prints a version, but crashes",
    "hangs": "prints a version, but hangs past its own deadline",
    "gives-in": "prints a version, hangs past its own deadline, and exits 0 on SIGTERM",
    "garbles": "prints nonsense",
    "is-silent": "prints nothing",
    "missing": "does not exist",
}.items():
    VARIANTS.add(
        f"version-{_fault}",
        "witnessed-version",
        f"The version command {_behaviour}.",
        partial(_version, _fault),
    )
