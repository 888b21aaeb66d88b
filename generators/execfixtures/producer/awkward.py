"""Variants that are as awkward as life: odd paths, streams, numbers and a changing machine."""

from functools import partial

from execfixtures.case import FOLDER
from execfixtures.producer.endings import LINGER
from execfixtures.producer.plan import CheckPlan, CheckVariants, Step, ToolEnding

VARIANTS = CheckVariants()
_LATE = ToolEnding(LINGER, on_term=["exit", 0], deadline=True)


@VARIANTS.declare("deadline-after-slow-version", rule="deadline-is-kept")
def deadline_after_slow_version(plan: CheckPlan) -> None:
    """A deadline of over a second counts from the launch, and not from the version command."""
    plan.version, plan.version_steps = "1.2.3", [["sleep", 300], ["write", 1, "{}\n", 1]]
    plan.ending, plan.passing_deadline_ms = _LATE, (1100, 1200)


@VARIANTS.declare("deadline-while-printing", rule="deadline-is-kept")
def deadline_while_printing(plan: CheckPlan) -> None:
    """The tool keeps printing past its deadline, which that does not put off."""
    plan.ending = _LATE._replace(step=["linger", "still working\n"])


@VARIANTS.declare("deadline-with-closed-output", rule="deadline-is-kept")
def deadline_with_closed_output(plan: CheckPlan) -> None:
    """The tool closes its output, and then hangs past its deadline."""
    plan.steps.append(["close"])
    plan.ending = _LATE


def _with_deaf_child(ending: ToolEnding, plan: CheckPlan) -> None:
    plan.steps.append(["fork", "deaf child"])
    plan.ending = ending


for _name, _ending in {
    "deadline": ToolEnding(LINGER, deadline=True),
    "cancelled": ToolEnding(LINGER, cancel_after=("ready",)),
}.items():
    VARIANTS.add(
        f"{_name}-with-deaf-child",
        "group-ends-with-tool",
        "The tool dies of SIGTERM, but a child that has closed its output ignores it.",
        partial(_with_deaf_child, _ending),
    )


def _limited(milliseconds: float, plan: CheckPlan) -> None:
    plan.timeout_ms = milliseconds
    plan.steps.append(["sleep", 100])


for _name, _rule, _limit in (
    ("of-a-month", "exit-zero-is-assumed", 2_678_400_000),
    ("with-a-fraction", "limits-in-force", 600_000.5),
):
    VARIANTS.add(
        f"deadline-{_name}",
        _rule,
        f"The tool ends long before its deadline of {_limit} ms.",
        partial(_limited, _limit),
    )


def _dies(signal: str, plan: CheckPlan) -> None:
    plan.ending = ToolEnding(["die", signal])


for _signal in ("SIGQUIT", "SIGTRAP", "SIGSYS", "SIGUSR1", "SIGUSR2", "SIGALRM", "SIGXFSZ"):
    VARIANTS.add(
        f"dies-by-{_signal.lower()}",
        "other-signal-is-terminated",
        f"The tool dies by {_signal}, which is none of the five crash signals.",
        partial(_dies, _signal),
    )


@VARIANTS.declare("inherits-the-environment", rule="launched-as-asked")
def inherits_the_environment(plan: CheckPlan) -> None:
    """The tool looks for a variable that the producer was started with."""
    plan.steps.append(["look_for", "EXECMATRIX_SECRET"])


@VARIANTS.declare("command-on-path", rule="launched-as-asked")
def command_on_path(plan: CheckPlan) -> None:
    """The command's first word has no slash, and is found on PATH."""
    plan.bare_command = True


@VARIANTS.declare("command-not-on-path", rule="failed-launch-is-named")
def command_not_on_path(plan: CheckPlan) -> None:
    """The command's first word has no slash, and is nowhere on PATH."""
    plan.bare_command, plan.launch_fault = True, "executable-missing"


@VARIANTS.declare("command-is-a-folder", rule="failed-launch-is-named")
def command_is_a_folder(plan: CheckPlan) -> None:
    """The program is a folder, which the system denies to launch."""
    plan.launch_fault = "is-a-folder"


def _is_a_link(fault: str, plan: CheckPlan) -> None:
    plan.launch_fault = fault


for _fault, _target in {"broken-link": "nothing", "loop-of-links": "itself"}.items():
    VARIANTS.add(
        f"command-is-a-{_fault}",
        "failed-launch-is-named",
        f"The program is a symbolic link to {_target}.",
        partial(_is_a_link, _fault),
    )


@VARIANTS.declare("request-with-unknown-keys", rule="exit-zero-is-assumed")
def request_with_unknown_keys(plan: CheckPlan) -> None:
    """The request has keys that the protocol lacks, which make its line over 1 MiB long."""
    plan.unknown_keys = {"comment": "検査 " * 52_000}


@VARIANTS.declare("folder-is-a-link", rule="launched-as-asked")
def folder_is_a_link(plan: CheckPlan) -> None:
    """The check's folder is a symbolic link, and the program's path is relative to it."""
    link = plan.rng.token()
    plan.links[link], plan.folder, plan.relative_command = ".", f"{FOLDER}/{link}", True


@VARIANTS.declare("command-with-extensions", rule="witnessed-tool")
def command_with_extensions(plan: CheckPlan) -> None:
    """The program lies behind a link, and its name has a capital, a space and two extensions."""
    folder_is_a_link(plan)
    plan.program = "Run {}.unit.sh"


@VARIANTS.declare("foreign-arguments", rule="launched-as-asked")
def foreign_arguments(plan: CheckPlan) -> None:
    """The arguments hold other scripts, repeats, and what a template would fill in."""
    plan.arguments += ["größe 検査 🧪", "-v", "-v", " padded ", "%s %d", "~", "--", "a,b"]
    plan.arguments += ["${HOME}", "{0} {}", "$(true); #", "A=b", "007", "\t"]


@VARIANTS.declare("floods-with-long-lines", rule="launched-as-asked")
def floods_with_long_lines(plan: CheckPlan) -> None:
    """The tool writes one line of over 1 MiB to each stream, in characters of three bytes."""
    text = "検査".encode().decode("latin-1") + plan.rng.token(1)
    plan.output = (text, 160_000)
    plan.steps.append(["write", 2, text, 160_000])


@VARIANTS.declare("output-padded", rule="witnessed-output")
def output_padded(plan: CheckPlan) -> None:
    """The tool's output starts with a byte order mark, and ends in blank lines and zero bytes."""
    plan.output = (f"\xef\xbb\xbf{plan.rng.token()} \n\n\0\0", 1)


@VARIANTS.declare("output-closes-late", rule="witnessed-output")
def output_closes_late(plan: CheckPlan) -> None:
    """A child that has left the tool's process group holds standard output for a moment longer."""
    plan.steps.append(["fork", "straggler"])


@VARIANTS.declare("inputs-by-other-paths", rule="witnessed-inputs")
def inputs_by_other_paths(plan: CheckPlan) -> None:
    """Inputs are named by an absolute path, through dots, and by a symbolic link."""
    name, link = f"{plan.rng.token()}/a.txt", plan.rng.token()
    plan.inputs[name], plan.links[link] = (plan.rng.token(), 1), name
    roundabout = name.replace("/", f"/../{name.removesuffix('a.txt')}")
    plan.input_aliases |= dict.fromkeys((f"{FOLDER}/{name}", f"./{name}", roundabout, link), name)


@VARIANTS.declare("inputs-with-odd-names", rule="witnessed-inputs")
def inputs_with_odd_names(plan: CheckPlan) -> None:
    """Inputs' names look like patterns or built-in keys, or differ only in their folder."""
    names = ("[a-z]*.txt", "__proto__", "constructor", "a%20b#c", "x/a", "y/a", ".hidden", "b\\c")
    plan.inputs |= {name: (plan.rng.token(), 1) for name in names}


@VARIANTS.declare("input-is-a-folder", rule="witnessed-inputs")
def input_is_a_folder(plan: CheckPlan) -> None:
    """An input is a folder, whose files are nested, hidden and in no natural order."""
    folder, link = plan.rng.token(), plan.rng.token()
    names = ("a/b", "a.b", "B", ".c", "ä", "a/c/d", "10", "9", "\uff5e", "🧪", ".git/x", "b\\c")
    plan.inputs |= {f"{folder}/{name}": (plan.rng.token(), 1) for name in names}
    plan.inputs |= dict.fromkeys((f"{folder}/empty", f"{folder}/node_modules/empty"), ("", 1))
    plan.links[link] = folder
    plan.input_aliases |= dict.fromkeys((folder, f"./{folder}/", link), folder)


@VARIANTS.declare("input-folder-with-links", rule="witnessed-inputs")
def input_folder_with_links(plan: CheckPlan) -> None:
    """An input's folder has links: one to a file counts, one to a folder or to nothing does not."""
    folder, other = plan.rng.token(), plan.rng.token()
    plan.inputs |= {name: (plan.rng.token(), 1) for name in (f"{folder}/a", f"{other}/b")}
    targets = {"file": f"../{other}/b", "folder": f"../{other}", "nothing": "gone"}
    plan.links |= {f"{folder}/{name}": target for name, target in targets.items()}
    plan.input_aliases[folder] = folder


@VARIANTS.declare("input-is-a-broken-link", rule="inputs-must-exist")
def input_is_a_broken_link(plan: CheckPlan) -> None:
    """An input is a symbolic link that leads nowhere; the input after it exists."""
    link, name = plan.rng.token(), plan.rng.token()
    plan.inputs[name], plan.input_aliases[f"./{name}"] = ("", 1), name
    plan.links[link] = plan.rng.token()
    plan.absent_inputs.append(link)


@VARIANTS.declare("inputs-changed-since", rule="witnessed-inputs")
def inputs_changed_since(plan: CheckPlan) -> None:
    """The same request came before, when its input held other bytes of the same length."""
    plan.inputs[f"{plan.rng.token()}.txt"] = (f"{plan.rng.token()}\n", 1)
    plan.rehearsal = True


@VARIANTS.declare("version-changed-since", rule="witnessed-version")
def version_changed_since(plan: CheckPlan) -> None:
    """The same request came before, when the tool had another version."""
    plan.version, plan.rehearsal = f"2.{plan.rng.number(1, 99)}.1", True


def _lacks(need: str, offer: str, plan: CheckPlan) -> None:
    plan.needs = [need, "disk"]
    plan.capabilities = [offer, "disk"]


for _name, _need, _offer in (("in-other-case", "gpu", "GPU"), ("built-in", "constructor", "gpu")):
    VARIANTS.add(
        f"capability-{_name}",
        "lack-is-unsupported",
        f"The first capability that the check needs is {_need}, and {_offer} is not that.",
        partial(_lacks, _need, _offer),
    )


@VARIANTS.declare("no-capabilities", rule="lack-is-unsupported")
def no_capabilities(plan: CheckPlan) -> None:
    """The check needs a capability, and the machine lists none."""
    plan.needs, plan.capabilities = ["gpu"], []


@VARIANTS.declare("version-without-a-deadline", rule="witnessed-version")
def version_without_a_deadline(plan: CheckPlan) -> None:
    """The version command has no deadline, and needs the producer's environment."""
    _tells_version(".3", [["look_for", "EXECMATRIX_SECRET"], ["write", 1, "{}\n", 1]], plan)
    plan.has_version_deadline = False


def _tells_version(suffix: str, steps: list[Step], plan: CheckPlan) -> None:
    plan.version = f"{plan.rng.number(1, 99)}.{plan.rng.number(1, 99)}{suffix}"
    plan.version_steps, plan.relative_command = steps, True


_VERSIONS: dict[str, tuple[str, str, list[Step]]] = {
    "on-standard-error": ("prints to standard error", ".3", [["write", 2, "tool {}\n", 1]]),
    "beside-a-warning": (
        "first warns on standard error",
        ".3",
        [["write", 2, "warning: libz 1.2 is old\n", 1], ["write", 1, "tool {}\n", 1]],
    ),
    "on-a-later-line": (
        "prints a title first, and a licence last",
        ".3",
        [["write", 1, "The Tool\r\nv{}\r\nLicence 2.0\r\n", 1]],
    ),
    "in-two-parts": ("prints two numbers after the name z3", "", [["write", 1, "z3 {}", 1]]),
    "of-a-candidate": ("prints a suffix", ".0-rc.1", [["write", 1, "tool {} (linux)\n", 1]]),
    "in-four-parts": ("prints four numbers after a word", ".0.1500", [["write", 1, "go{}\n", 1]]),
    "with-a-build": ("prints a build", ".0-beta.2+g7f3a", [["write", 1, "tool {}\n", 1]]),
    "with-a-letter": ("prints a letter at the end", ".1w", [["write", 1, "OpenSSL {} \n", 1]]),
    "after-a-title": (
        "prints a title, and its version to standard error",
        ".3",
        [["write", 1, "The Tool 64\n", 1], ["write", 2, "tool {}\n", 1]],
    ),
    "after-a-flood": (
        "first prints more than a pipe holds to each stream",
        ".3",
        [*(["write", to, "no warranty\n", 7000] for to in (2, 1)), ["write", 1, "{}\n", 1]],
    ),
    "reads-standard-input": ("reads its input", ".3", [["read"], ["write", 1, "tool {}\n", 1]]),
}
for _name, (_behaviour, _suffix, _steps) in _VERSIONS.items():
    VARIANTS.add(
        f"version-{_name}",
        "witnessed-version",
        f"The version command, whose path is relative, {_behaviour}.",
        partial(_tells_version, _suffix, _steps),
    )
