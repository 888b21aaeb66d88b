"""bats: a formatter of ours keeps the stream of results, and hands it to the one asked for."""

import os
import re
import shlex
import subprocess
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from .relay import ShimCall, option

_FIRST_WITH_OWN_FORMATTERS = [1, 8]
_VALUED = re.compile(
    r"-[a-zA-Z]*[fFoj]|--((negative-)?filter(-tags|-status)?|(report-)?formatter|output|jobs"
    r"|tempdir|parallel-binary-name|gather-test-outputs-in|setup-suite-file|code-quote-style"
    r"|line-reference-format)"
)
_RESULT = re.compile(r"(ok|not ok) (\d+) (.*)")
_NAME_AND_REMARKS = re.compile(
    r"(.*?)(?: in (\d+)ms)?(?: # (skip|timeout)\b ?(.*?))?(?: in (\d+)ms)?", re.DOTALL
)


def hook(relay: ShimCall) -> None:
    is_terminal = not os.getenv("CI") and os.isatty(0) and os.isatty(1)
    formatter = "pretty" if is_terminal else os.getenv("BATS_FORMATTER") or "tap"
    paths, switches, rest = [], [], iter(relay.arguments)
    for word in rest:
        value = next(rest, "") if _VALUED.fullmatch(word) else ""
        if not word.startswith("-"):
            paths.append(word)
        for name in [word] if word[:2] == "--" else re.findall(".", word[1:] * (word[:1] == "-")):
            switches.append(name)
            chosen = {"F": value, "--formatter": value, "t": "tap", "--tap": "tap"}
            formatter = (chosen | {"p": "pretty", "--pretty": "pretty"}).get(name, formatter)
    # Before any call of bats, since Bash would bring that here again.
    relay.start("bats", rerun=option(relay.arguments, "--filter-status") == "failed")
    said = subprocess.run([relay.real, "--version"], capture_output=True, check=False).stdout
    if [*map(int, re.findall(rb"\d+", said))] < _FIRST_WITH_OWN_FORMATTERS:
        relay.file(".jsonl").unlink()
        return
    command = [formatter if formatter.startswith("/") else f"bats-format-{formatter}"]
    command += ["--base-path", *paths[:1]] if formatter in ("junit", "pretty") else []
    stream, script = relay.file(".txt"), relay.file(".sh")
    stream.touch()
    pipeline = f'tee {shlex.quote(str(stream))} | {shlex.join(command)} "$@"'
    script.write_bytes(os.fsencode(f"#!/bin/sh\ntrap '' INT\n{pipeline}\n"))
    script.chmod(0o700)
    if not os.access(script, os.X_OK):
        relay.file(".jsonl").unlink()
        return
    if not {"c", "h", "v", "--count", "--help", "--version"}.isdisjoint(switches):
        relay.withdraw()
        return

    def listen(line: str, _: int) -> None:
        if line.startswith("WARNING: This test run only contains tests tagged `bats:focus`"):
            relay.emit("error", word="focus")

    timing = ["--timing"] if formatter == "junit" else []
    code = relay.run([*relay.arguments, *timing, "--formatter", str(script)], listen)
    with stream.open(encoding="utf-8", errors="replace") as lines:
        if not _emit_results(relay, lines) and code:
            relay.emit("error", word="exit", message=str(code))


def _emit_results(relay: ShimCall, lines: Iterable[str]) -> int:
    """The number of results. A test that is tried again begins again under the same number."""
    file, title, planned, count = "", "", 0, 0
    begun: Counter[str] = Counter()
    # It waits for the comments that follow it.
    last: dict[str, Any] = {}
    for line in (*(line.rstrip("\n") for line in lines), "suite "):
        if line.startswith("#") and last.get("word") == "failed":
            last["message"] = f"{last['message']}\n{line[2:]}".lstrip()[:2000]
        result = _RESULT.fullmatch(line)
        if last and (result or line.startswith(("begin ", "suite "))):
            relay.emit("result", **last)
            last = {}
        if plan := re.fullmatch(r"1\.\.(\d+)", line):
            planned = planned or int(plan[1])
        elif line.startswith("suite "):
            file = line[6:]
        elif begin := re.fullmatch(r"begin (\d+) (.*)", line):
            test = _test(file, title := begin[2])
            if attempt := begun[begin[1]]:
                relay.emit("result", test=test, word="retried", attempt=attempt)
            begun[begin[1]] += 1
            relay.emit("begin", test=test)
        elif result:
            word, number, text = result.groups()
            # A title may itself hold a directive or a time.
            start = len(title) if text.startswith(title) else 0
            parts = _NAME_AND_REMARKS.fullmatch(text, start)
            assert parts
            name, (took, directive, remark, took_too) = text[: parts.end(1)], parts.groups()[1:]
            count, word = count + 1, word.replace("not ok", "failed")
            last = {"test": _test(file, name), "word": directive or word, "message": remark or ""}
            last |= {"file": file or None, "phase": "test" if begun[number] else "file"}
            last |= {"attempt": begun[number]} if begun[number] > 1 else {}
            last |= {"duration": int(took or took_too) / 1000} if took or took_too else {}
            del begun[number]
    if count < planned:
        relay.emit("error", word="stopped", message=f"{count}/{planned}")
    return count


def _test(file: str, name: str) -> str:
    return f"{Path(file).name}::{name}" if file else name
