"""cargo-nextest: its JUnit report, and a listing for the ignored tests that this leaves out."""

import json
import os
import re
import subprocess
import tomllib
from pathlib import Path

from .relay import ShimCall, option

_SUMMARY = re.compile(r" *Summary \[.*\] (\d+(/\d+)?) tests? run: .* (\d+) skipped")
# The options that `run` has and `list` lacks, without and with a value.
_RUN_SWITCH = re.compile(
    r"--(n?ff|(no-)?fail-fast|no-?capture|hide-progress-bar|no-input-handler|no-output-indent)"
    r"|-j.+"
)
_RUN_OPTION = re.compile(
    r"-j|--(jobs|test-threads|retries|max-fail|no-tests|(failure|success)-output|flaky-result"
    r"|(final-)?status-level|message-format(-version)?|show-progress|max-progress-running"
    r"|stress-(count|duration))"
)


def hook(relay: ShimCall, place: int) -> None:
    words = relay.arguments
    place = next((n for n in range(place, len(words)) if words[n] in ("run", "r", "list")), 0)
    if not place:
        return
    relay.start("cargo-nextest")
    if words[place] == "list" or not {"--help", "-h"}.isdisjoint(words):
        relay.withdraw()
        return
    since, ours, settings = relay.started_at(), relay.file(".xml"), relay.file(".toml")
    path = json.dumps(str(ours), ensure_ascii=False)
    settings.write_text(f"[profile.default.junit]\npath = {path}\n", "utf-8")
    summaries: list[re.Match[str]] = []

    def listen(line: str, _: int) -> None:
        summaries.extend(filter(None, [_SUMMARY.match(line)]))

    added = ["--tool-config-file", f"execmatrix:{settings}"]
    code = relay.run([*words[: place + 1], *added, *words[place + 1 :]], listen)
    if ours.exists():
        relay.report(ours, "junit")
    elif not relay.copy_report(_their_report(relay), "junit", since):
        word = "no-report" if summaries or not code else "exit"
        relay.emit("error", word=word, message=str(code))
    if summaries and summaries[-1][2]:
        relay.emit("error", word="stopped", message=summaries[-1][1])
    runs_ignored = option(words, "--run-ignored", "--ignored", "--include-ignored")
    has_skipped = summaries and int(summaries[-1][3]) and runs_ignored in (None, "default")
    if has_skipped and not relay.is_interrupted:
        _list_ignored(relay, place)


def _their_report(relay: ShimCall) -> Path:
    """A path in the project's settings wins over ours."""
    words = relay.arguments
    manifest = option(words, "--manifest-path")
    locate = ["cargo", "locate-project", "--workspace", "--message-format=plain"]
    locate += ["--manifest-path", manifest] if manifest else []
    found = subprocess.run(locate, capture_output=True, check=False).stdout
    root = Path(option(words, "--workspace-remap") or Path(os.fsdecode(found).strip()).parent)
    file = Path(option(words, "--config-file") or root / ".config/nextest.toml")
    settings = tomllib.loads(file.read_text("utf-8-sig")) if file.is_file() else {}
    name = option(words, "-P", "--profile") or os.getenv("NEXTEST_PROFILE") or "default"
    name = next((word[2:].lstrip("=") for word in words if re.match("-P.", word)), name)
    profiles, source, path = settings.get("profile", {}), name, ""
    for _ in range(len(profiles) + 1):
        profile = profiles.get(source, {})
        path = path or profile.get("junit", {}).get("path", "")
        source = profile.get("inherits", "default")
    return Path(root, settings.get("store", {}).get("dir", "target/nextest"), name, path)


def _list_ignored(relay: ShimCall, place: int) -> None:
    command = [relay.real, *relay.arguments[:place], "list", "--message-format=json"]
    command.append("--run-ignored=ignored-only")
    rest = iter(relay.arguments[place + 1 :])
    for word in rest:
        name, equals, _ = word.partition("=")
        if _RUN_OPTION.fullmatch(name) or name == "--run-ignored":
            _ = equals or next(rest, "")
        elif not _RUN_SWITCH.fullmatch(word):
            command.append(word)
    listing = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if listing.returncode:
        relay.emit("error", word="unlisted")
        return
    for binary, suite in json.loads(listing.stdout)["rust-suites"].items():
        for name, test in suite.get("testcases", {}).items():
            if test["ignored"] and test["filter-match"]["status"] == "matches":
                relay.emit("result", test=f"{binary}::{name}", word="ignored")
