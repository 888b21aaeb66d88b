"""`go test`: it runs with `-json`, and the text that was asked for is rebuilt from the events."""

import json
import os
import re
from contextlib import suppress

from .relay import STDERR, ShimCall, show

# The flags that take no value, which tell a package from a flag's value.
_SWITCH = re.compile(
    r"[acinvx]|race|[am]san|work|cover|json|short|failfast|fullpath|benchmem|artifacts|trimpath"
    r"|linkshared|modcacherw|buildvcs|h|help"
)
_RESULT = re.compile(r"( *)(--- (FAIL|PASS|SKIP): .*\n)")
_LOG = re.compile(r"    \S+\.\w+:\d+: |        ")


def _parse(words: list[str]) -> tuple[dict[str, str], list[str]]:
    """The flags that are on, and the packages."""
    flags, packages, rest = {}, [], iter(words)
    for word in rest:
        name, equals, value = word.lstrip("-").removeprefix("test.").partition("=")
        if word in ("-args", "--args", "--"):
            break
        if not word.startswith("-"):
            packages.append(word)
        else:
            flags[name] = value if equals else "true" if _SWITCH.fullmatch(name) else next(rest, "")
    return {name: value for name, value in flags.items() if value != "false"}, packages


class _PackageText:
    """One package's output, as its test program prints it without `-json`."""

    def __init__(self, is_verbose: bool) -> None:
        self.lines: list[str] = []
        self.verdict: str | None = None
        self._is_verbose = is_verbose
        # For each running test, what is to stand below its result line.
        self._below: dict[str, list[str]] = {}
        self._speaker = self._partial = ""

    def add(self, test: str, text: str) -> None:
        line, self._partial = self._partial + text, ""
        if not line.endswith("\n"):  # A long line comes in parts.
            self._partial = line
        elif test and line.startswith("=== "):
            self._below.setdefault(test, [])
            self._speaker = test
            self.lines += [line] if self._is_verbose else []
        elif test and (result := _RESULT.fullmatch(line)):
            indent, heading, word = result.groups()
            block = [heading, *self._below.pop(test, [])]
            parents = (name for name in self._below if test.startswith(f"{name}/"))
            parent = max(parents, key=len, default=None)
            if self._is_verbose or word == "FAIL":
                if parent:
                    self._below[parent] += (f"    {line}" for line in block)
                else:  # With -v, and before Go 1.20, subtests follow their parent.
                    self.lines += (indent + line for line in block)
        elif test not in self._below or not _LOG.match(line):
            self.lines.append(line)
        elif self._is_verbose:
            self.lines += [line] if self._speaker == test else [f"=== NAME  {test}\n", line]
            self._speaker = test
        elif test.startswith("Benchmark"):
            self.lines.append(line)
        else:
            self._below[test].append(line)


class _PlainText:
    """The packages in the order of their starts. Of one that passed, go may show only a line."""

    def __init__(self, is_verbose: bool, shows_all: bool) -> None:
        self._is_verbose, self._shows_all = is_verbose, shows_all
        self._packages: dict[str, _PackageText] = {}

    def add(self, line: str) -> None:
        try:
            event = json.loads(line)
            action, test = event["Action"], event.get("Test", "")
        except (ValueError, TypeError, KeyError):
            show(line)
            return
        if action == "build-output":
            show(event["Output"], STDERR)
        elif name := event.get("Package"):
            package = self._packages.setdefault(name, _PackageText(self._is_verbose))
            if action == "output":
                package.add(test, event["Output"])
            elif action in ("pass", "fail", "skip") and not test:
                package.verdict = action
            self.flush()

    def flush(self, is_over: bool = False) -> None:
        while self._packages:
            name, package = next(iter(self._packages.items()))
            is_done = is_over or package.verdict
            if is_done or self._shows_all:
                is_short = package.verdict == "pass" and not self._shows_all
                show("".join(package.lines[-1:] if is_short else package.lines))
                package.lines = []
            if not is_done:
                return
            del self._packages[name]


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
    flags, packages = _parse([*os.getenv("GOFLAGS", "").split(), *words[place:]])
    relay.start("go-test")
    if flags.keys() & {"list", "c", "h", "help"}:
        relay.withdraw()
        return
    if "n" in flags:  # It only prints the commands.
        relay.emit("end")
        return
    shows_all = not packages or bool(flags.keys() & {"v", "bench", "fuzz"})
    text, path = _PlainText("v" in flags, shows_all), relay.file(".json")
    with path.open("wb", buffering=0) as report:

        def listen(line: str, _: int) -> None:
            if not report.tell():
                relay.report(path, "go-test")
            report.write(os.fsencode(line))
            (show if "json" in flags else text.add)(line)

        # A cached result was not executed by this run.
        added = ["-json"] if "count" in flags else ["-json", "-count=1"]
        code = relay.run([*words[:place], *added, *words[place:]], listen, shows_stdout=True)
        has_run = bool(report.tell())
    with suppress(OSError):
        text.flush(is_over=True)
        if code > 0 and has_run and packages and not flags.keys() & {"json", "fuzz"}:
            show("FAIL\n")
    if code and not has_run:
        relay.emit("error", word="exit", message=str(code))
    elif code and "failfast" in flags:
        relay.emit("error", word="fail-fast", message="-failfast")
