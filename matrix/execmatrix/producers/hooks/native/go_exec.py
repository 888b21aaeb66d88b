"""One test program of Go, as `go test -exec` starts it.

It is made to name each test, which gives the events of `go test -json`. The text that was asked
for is rebuilt from those.
"""

import json
import mmap
import os
import re
import shlex
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from .relay import ShimCall, show

# From a relay of the go command: the report that its programs share, and the user's own `-exec`.
REPORT, THEIR_EXEC = "EXECMATRIX_GO_REPORT", "EXECMATRIX_GO_EXEC"
# With this flag, a program begins each of its own lines with the mark.
_MARKED, _MARK = "-test.v=test2json", "\x16"
_PROGRESS = re.compile(r"=== (RUN|PAUSE|CONT|NAME|ATTR|ARTIFACTS) +(\S*)")
_VERDICT = re.compile(r" *--- (FAIL|PASS|SKIP|BENCH): (\S+)(?: \((\d+\.\d+)s\))?")
_RESULT = re.compile(r"( *)(--- (FAIL|PASS|SKIP): .*\n)")
_LOG = re.compile(r"    \S+\.\w+:\d+: |        ")


class GoReport:
    """A file of events, to which several programs may add at once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file = path.open("ab", buffering=0)

    def add(self, action: str, **fields: object) -> None:
        with suppress(OSError):  # What is lost leaves its package unfinished.
            self._file.write(json.dumps({"Action": action, **fields}).encode() + b"\n")


class _PlainText:
    """A program's output, as it prints it without our flag."""

    def __init__(self, is_verbose: bool) -> None:
        self._is_verbose = is_verbose
        # For each running test, what is to stand below its result line.
        self._below: dict[str, list[str]] = {}
        self._speaker = ""

    def add(self, test: str, line: str, is_own: bool) -> str:
        """What is to be printed now."""
        if is_own and line.startswith("=== "):
            if line.startswith("=== NAME"):
                return ""
            self._below.setdefault(test, [])
            self._speaker = test
            return line if self._is_verbose and not test.startswith("Benchmark") else ""
        if is_own and (result := _RESULT.fullmatch(line)):
            return self._result(test, *result.groups())
        if test not in self._below or not _LOG.match(line) or test.startswith("Benchmark"):
            is_name = line == f"{test}\n" and test.startswith("Benchmark")
            return "" if is_name and not self._is_verbose else line
        if not self._is_verbose:
            self._below[test].append(line)
            return ""
        heading, self._speaker = "" if self._speaker == test else f"=== NAME  {test}\n", test
        return heading + line

    def _result(self, test: str, indent: str, heading: str, word: str) -> str:
        block = [heading, *self._below.pop(test, [])]
        if not (self._is_verbose or word == "FAIL"):
            return ""
        parent = test
        while parent := parent.rpartition("/")[0]:
            if parent in self._below:
                self._below[parent] += (f"    {line}" for line in block)
                return ""
        # Before Go 1.20, subtests follow their parent.
        return "".join(indent + line for line in block)


class _TestBinary:
    """It turns a program's lines into events, as `go tool test2json` does."""

    def __init__(self, report: GoReport, package: str, text: _PlainText | None, mark: str) -> None:
        self._report, self._package, self._text, self._mark = report, package, text, mark
        self._test = ""
        # A panic is printed after its test's verdict, so the verdict waits.
        self._verdict: tuple[str, float | None] | None = None
        self._add("start")

    def listen(self, line: str, _: int) -> None:
        if not self._text:
            show(line)
        printed, mark, own = line.partition(self._mark) if self._mark else ("", "", line)
        if printed:
            self._output(printed, False)
        if own:
            is_own = self._follow(own)
            self._output(own if is_own else mark + own, is_own)

    def _follow(self, line: str) -> bool:
        """Whether the line is the testing package's own."""
        progress, verdict = _PROGRESS.match(line), _VERDICT.match(line)
        if not (progress or verdict or line in ("PASS\n", "FAIL\n")):
            return False
        self._settle()
        self._test = found[2] if (found := progress or verdict) else ""
        if verdict:
            self._verdict = verdict[1].lower(), float(verdict[3]) if verdict[3] else None
        elif progress and progress[1] == "RUN":
            self._add("run")
        return True

    def _output(self, line: str, is_own: bool) -> None:
        if not (is_own and line.startswith("=== ")):
            self._add("output", Output=os.fsencode(line[:4000]).decode(errors="replace"))
        if self._text:
            show(self._text.add(self._test, line, is_own))

    def _settle(self) -> None:
        if self._verdict:
            self._add(self._verdict[0], Elapsed=self._verdict[1])
        self._verdict, self._test = None, ""

    def close(self, code: int) -> None:
        """The go command keeps the exit code to itself, unless it was given no package."""
        self._settle()
        if code < 0:
            self._add("output", Output=f"signal: {(signal.strsignal(-code) or '').lower()}\n")
        else:
            self._add("output", Output=f"exit status {code}\n" if code else "ok  \t\n")
        self._add("fail" if code else "pass")

    def _add(self, action: str, **fields: object) -> None:
        self._report.add(action, Package=self._package, Test=self._test, **fields)


class GoSettings(NamedTuple):
    """`their_exec` would have started the programs: it is from GOFLAGS, or a system's helper."""

    version: str | None
    their_exec: str


def go_settings(go: str) -> GoSettings | None:
    """None if this Go lies elsewhere, as in a container, and could not start us."""
    names = ("GOROOT", "GOVERSION", "GOFLAGS", "GOOS", "GOARCH", "GOHOSTOS", "GOHOSTARCH")
    said = subprocess.run(
        [go, "env", *names], stdin=subprocess.DEVNULL, capture_output=True, check=False
    )
    root, version, flags, *systems = os.fsdecode(said.stdout).splitlines() + [""] * len(names)
    # What stops this call, such as a toolchain that is missing, stops the tests too.
    is_broken = said.returncode and said.stderr.startswith(b"go: ")
    if not (is_broken or (root and Path(root, "src").is_dir())):
        return None
    given = re.findall(r"""(?:^|\s)(?:(["'])--?exec=(.*?)\1|--?exec=(\S*))""", flags)
    theirs = [quoted or plain for _, quoted, plain in given if "execmatrix-" not in plain]
    helper = f"go_{'_'.join(systems[:2])}_exec"
    is_helped = systems[:2] != systems[2:4] and shutil.which(helper)
    number = re.search(r"\d+(?:\.\d+)+", version)
    return GoSettings(number and number[0], theirs[-1] if theirs else helper if is_helped else "")


def _package_of(program: Path) -> str:
    """The first line of the linker's input names it."""
    with suppress(OSError), program.with_name("importcfg.link").open("rb") as stream:
        if found := re.search(rb"^packagefile (\S+)\.test=", stream.read(), re.MULTILINE):
            return found[1].decode(errors="replace")
    return program.stem


def _can_mark(program: Path) -> bool:
    """This flag came with the marks, in Go 1.20."""
    with program.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return data.find(b"test.gocoverdir") >= 0


def hook(relay: ShimCall) -> None:
    program, words = Path(relay.real), relay.arguments
    shared, theirs = os.environ.pop(REPORT, None), os.environ.pop(THEIR_EXEC, None)
    if theirs is None and os.environ.keys() & {"GOOS", "GOARCH"} and shutil.which("go"):
        theirs = settings.their_exec if (settings := go_settings("go")) else None
    relay.real, *before = [*shlex.split(theirs or ""), relay.real]
    relay.arguments = [*before, *words]
    # `go run` obeys the same flag.
    is_listing = any(word.startswith("-test.list") for word in words)
    if "-test.paniconexit0" not in words or is_listing or not (shared or relay.has_folder):
        return
    report = GoReport(Path(shared or relay.file(".json")))
    if not shared:
        relay.start("go-test")
        relay.report(report.path, "go-test")
    mark = _MARK if _can_mark(program) else ""
    asked = [word for word in words if word.partition("=")[0] == "-test.v"]
    is_verbose = bool(asked) and asked[-1] != "-test.v=false"
    text = None if asked[-1:] == [_MARKED] else _PlainText(is_verbose)
    listener = _TestBinary(report, _package_of(program), text, mark)
    # In the place of the user's flag, or else early: the program reads none after a plain word.
    ours = _MARKED if mark else "-test.v=true"
    words = [ours if word in asked else word for word in words] if asked else [ours, *words]
    code = relay.run([*before, *words], listener.listen, shows_stdout=True, merges=True)
    listener.close(code)
    relay.is_code_reported = True
    if code and not shared and "-test.failfast=true" in words:
        relay.emit("error", word="fail-fast", message="-failfast")
