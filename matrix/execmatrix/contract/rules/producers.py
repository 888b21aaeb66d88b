"""What a producer must do with a check, and report about it. The first rules are in their order."""

from execmatrix.contract.rules.rule import Rule

CRASH_SIGNALS = ("SIGSEGV", "SIGABRT", "SIGBUS", "SIGFPE", "SIGILL")
# Windows has no signals: there the exit code is a status that says how the process died.
CONTROL_C_STATUS = 0xC000013A
_ERROR_STATUSES = range(0xC0000000, 0xD0000000)
# A fatal exit, a misaligned access, a breakpoint, and unhandled exceptions of .NET and C++.
_OTHER_CRASH_STATUSES = (0x40000015, 0x80000002, 0x80000003, 0xE0434352, 0xE06D7363)


def is_crash_status(exit_code: int) -> bool:
    """No exit code of a POSIX system is one, since those end at 255."""
    is_error = exit_code in _ERROR_STATUSES and exit_code != CONTROL_C_STATUS
    return is_error or exit_code in _OTHER_CRASH_STATUSES


DISABLED_IS_SKIP = Rule(
    "disabled-is-skip",
    "A check that is not enabled is skip / disabled.",
    "Look at enabled before anything else.",
)
LACK_IS_UNSUPPORTED = Rule(
    "lack-is-unsupported",
    "A check that needs a capability which is absent is unsupported.",
    "Every one of the check's needs must be among the environment's capabilities.",
)
NETWORK_IS_RESPECTED = Rule(
    "network-is-respected",
    "A check that needs a prohibited network is invocation-error / network-prohibited.",
    "Nobody chose to skip the check and no tool broke, so no status is true.",
)
INPUTS_MUST_EXIST = Rule(
    "inputs-must-exist",
    "A check with a declared input that is absent is invocation-error / input-missing.",
    "Look for every input, relative to the check's folder, before the launch.",
)
FAILED_LAUNCH_IS_NAMED = Rule(
    "failed-launch-is-named",
    "A launch that fails is invocation-error, with the reason that the system gave.",
    "ENOENT is executable-missing, EACCES and EPERM are spawn-denied, the rest is spawn-failed.",
)
DEADLINE_IS_TIMEOUT = Rule(
    "deadline-is-timeout",
    "Once the deadline has passed the outcome is timeout, however the tool then ends.",
    "Note that the deadline passed before you signal the tool, and look at that note first.",
)
STOP_IS_CANCELLED = Rule(
    "stop-is-cancelled",
    "A producer that is told to stop ends the tool and records invocation-error / cancelled.",
    "Handle SIGTERM, also a second one, until the record is written.",
)
CRASH_IS_TOOL_ERROR = Rule(
    "crash-is-tool-error",
    "Death by SIGSEGV, SIGABRT, SIGBUS, SIGFPE or SIGILL is tool-error / crashed.",
    "A crash is no verdict on the subject. On Windows it is an exit code such as 0xC0000005.",
)
OTHER_SIGNAL_IS_TERMINATED = Rule(
    "other-signal-is-terminated",
    "Death by any other signal that the producer did not send is invocation-error / terminated.",
    "Do not guess at a deadline or a lack of memory behind a SIGKILL.",
)
BAD_REPORT_IS_TOOL_ERROR = Rule(
    "bad-report-is-tool-error",
    "A promised report that is missing, stale or malformed is tool-error / malformed-output.",
    "One that the tool did not write, or that is dated before the launch, is stale. Only an exit "
    "code that is declared as skip, unsupported or tool-error excuses it.",
)
REPORT_GIVES_RECORDS = Rule(
    "report-gives-records",
    "A readable report gives one record for each of its checks, with that check's outcome.",
    "Read the report as an adapter would; the exit code changes none of its records.",
)
TROUBLE_IS_RECORDED = Rule(
    "trouble-is-recorded",
    "An exit code that says trouble beside a report that shows none adds a record for the run.",
    "It has the code's declared outcome, or else is unresolved / contradictory.",
)
OTHER_TROUBLE_IS_RECORDED = Rule(
    "other-trouble-is-recorded",
    "Beside failed tests, a declared tool-error or a code from 124 up adds a record for the run.",
    "The failures may be tolerated. Only a code that is their number, or 255 for more, is theirs.",
)
DECLARED_EXIT_DECIDES = Rule(
    "declared-exit-decides",
    "An exit code with a declared meaning gives that status and reason.",
    "Look the code up before anything is assumed about it, also if it is 0.",
)
EXIT_ZERO_IS_ASSUMED = Rule(
    "exit-zero-is-assumed",
    "An undeclared exit 0 is a pass that assumes exit-zero-means-pass; nothing else is assumed.",
    "Put exit-zero-means-pass in assumptions in this one case.",
)
OTHER_EXIT_IS_UNRESOLVED = Rule(
    "other-exit-is-unresolved",
    "Any other exit code is unresolved / ambiguous-value between fail and tool-error.",
    "Guess nothing from 1, 124, 127 or 137, and say in the message how to declare the code.",
)
LAUNCHED_AS_ASKED = Rule(
    "launched-as-asked",
    "The tool runs once, in its folder, with its arguments and no input, unless a rule forbids it.",
    "Use no shell and no retry, pass your environment on, and give it the null device as input.",
)
DEADLINE_IS_KEPT = Rule(
    "deadline-is-kept",
    "The tool is stopped when its deadline passes, and not before.",
    "Start the timer at the launch; timeoutMs is in milliseconds.",
)
GROUP_ENDS_WITH_TOOL = Rule(
    "group-ends-with-tool",
    "The tool's process group ends with it: SIGTERM, then SIGKILL after a grace.",
    "Start the tool in a group of its own, and end that group after a normal exit too.",
)
DAEMON_SURVIVES = Rule(
    "daemon-survives",
    "A process that left the tool's group stays alive if the tool ended by itself.",
    "A check may start a server for later ones: signal the group, and not every descendant.",
)
WITNESSED_TIMES = Rule(
    "witnessed-times",
    "startedAt is read before the launch, and completedAt after the end.",
    "Read the real clock both times, and write its true offset.",
)
WITNESSED_DURATION = Rule(
    "witnessed-duration",
    "durationMs spans the launch and the end.",
    "Measure it in milliseconds, also after a timeout.",
)
WITNESSED_ENDING = Rule(
    "witnessed-ending",
    "exitCode or signal says how the process really ended.",
    "Report what waiting for the process returned, also after you signalled it.",
)
WITNESSED_INPUTS = Rule(
    "witnessed-inputs",
    "inputDigests holds the digest that each declared input had before the launch.",
    "Hash the bytes of each file before the tool can change it, under the name that was given.",
)
WITNESSED_OUTPUT = Rule(
    "witnessed-output",
    "outputDigest is that of the whole standard output, and null only if that was not captured.",
    "Hash the bytes as they come; output that stays open for a second gives null and a limitation.",
)
WITNESSED_TOOL = Rule(
    "witnessed-tool",
    "tool.id and tool.source name the program that was launched.",
    "The id is the file name of the command's first word; the source is its path, or null.",
)
WITNESSED_VERSION = Rule(
    "witnessed-version",
    "tool.version holds what the version command printed, or is null with a limitation.",
    "A version command that fails, hangs or prints no version never decides the outcome.",
)
LIMITS_IN_FORCE = Rule(
    "limits-in-force",
    "resourceLimits holds the deadline that was in force, and no other.",
    "Copy the check's timeoutMs, also if it is null.",
)
CHECK_IS_IDENTIFIED = Rule(
    "check-is-identified",
    "A record has its check's subject, required and artifactStatus, and its true provenance.",
    "Copy them from the check; origin is null unless the record comes from a report.",
)
NOTHING_PRIVATE = Rule(
    "nothing-private",
    "No record repeats the tool's arguments, the environment or the host name.",
    "They hold secrets: keep them out of configuration, and out of messages too.",
)
URLS_ARE_MASKED = Rule(
    "urls-are-masked",
    "No record repeats the password of a URL that a report's message holds.",
    "Mask each message before you cut it to length, or leave it out.",
)
ID_PER_EXECUTION = Rule(
    "id-per-execution",
    "Each execution has a resultId of its own, also if the same check runs again.",
    "Use a random id; a counter starts again when the producer does.",
)
