"""`go test`: its test programs start through `go_exec`, and write one report together."""

import json
import os
import re
import sys
from itertools import islice
from pathlib import Path

from .go_exec import REPORT, THEIR_EXEC, GoReport, go_settings
from .relay import ShimCall

# The flags that take no value, which tell a flag from a flag's value.
_SWITCH = re.compile(
    r"[acinvx]|race|[am]san|work|cover|json|short|failfast|fullpath|benchmem|artifacts|trimpath"
    r"|linkshared|modcacherw|buildvcs|h|help"
)
# As text, or within an event of `-json`.
_NOT_BUILT = re.compile(r'(?:\{.*"Output":")?FAIL(?:\t|\\t)(\S+) \[(?:build|setup) failed\]')
_BUILD_HEADING = re.compile(r"# (\S+?)(?:_test)?(?: \[.*\])?$")


def _parse(words: list[str]) -> tuple[dict[str, str], list[str]]:
    """The flags that are on, and the words without `-exec`."""
    flags, kept, rest = {}, [], iter(words)
    for word in rest:
        if word in ("-args", "--args", "--"):
            kept += [word, *rest]
        elif word.startswith("-"):
            name, equals, value = word.lstrip("-").removeprefix("test.").partition("=")
            following = [] if equals or _SWITCH.fullmatch(name) else [*islice(rest, 1)]
            flags[name] = value if equals else following[0] if following else "true"
            kept += [] if name == "exec" else [word, *following]
        else:
            kept.append(word)
    return {name: value for name, value in flags.items() if value != "false"}, kept


def _after_folder(words: list[str], place: int) -> int:
    """`-C FOLDER` must be the first flag."""
    name, equals, _ = "".join(words[place : place + 1]).partition("=")
    return place + (0 if name not in ("-C", "--C") else 1 if equals else 2)


def hook(relay: ShimCall) -> None:
    words = relay.arguments
    place = _after_folder(words, 0)
    if words[place : place + 1] != ["test"]:
        return
    place = _after_folder(words, place + 1)
    flags, rest = _parse(words[place:])
    if not (settings := go_settings(relay.real)):
        return
    relay.start("go-test", settings.version)
    if flags.keys() & {"list", "c", "h", "help"}:
        relay.withdraw()
        return
    if "n" in flags:  # It only prints the commands.
        relay.emit("end")
        return
    report = GoReport(relay.file(".json"))
    report.add("build-output")  # A report must not be empty.
    relay.report(report.path, "go-test")
    os.environ[REPORT] = str(report.path)
    os.environ[THEIR_EXEC] = flags.get("exec", settings.their_exec)
    empty_size, not_built, causes, package = report.path.stat().st_size, [], {}, ""

    def listen(line: str, _: int) -> None:
        nonlocal package
        if '"Action":"build-output"' in line:
            line = json.loads(line)["Output"]
        if package and not line.startswith("# "):
            causes[package], package = line, ""
        elif heading := _BUILD_HEADING.match(line):
            package = heading[1]
        if failed := _NOT_BUILT.match(line):
            not_built.append(failed[1])

    # With `-exec`, no result comes from the cache. Go's quotes know no escapes.
    ours = (sys.executable, "-I", "-S", str(Path(__file__).with_name("main.py")), "go_exec")
    quoted = " ".join(f'"{word}"' if "'" in word else f"'{word}'" for word in ours)
    code = relay.run([*words[:place], f"-exec={quoted}", *rest], listen)
    for name in not_built if code else ():
        report.add("build-output", ImportPath=name, Output=causes.get(name, ""))
        report.add("fail", Package=name, FailedBuild=name)
    if code and report.path.stat().st_size == empty_size:
        relay.emit("error", word="exit", message=str(code))
    elif code and "failfast" in flags | _parse(os.getenv("GOFLAGS", "").split())[0]:
        relay.emit("error", word="fail-fast", message="-failfast")
