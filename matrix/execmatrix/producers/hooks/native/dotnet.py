"""`dotnet test`: the TRX report of each test project."""

import re
from pathlib import Path

from .relay import Relay, show

_RESULTS_FILE = re.compile(r"[^/]*: (/.*\.trx)\s*")
_BUILD_ERROR = re.compile(r".*: (error [A-Z]+\d+: .*)")


def _uses_testing_platform() -> bool:
    """That mode of `dotnet test` refuses loggers."""
    files = (folder / "global.json" for folder in (Path.cwd(), *Path.cwd().parents))
    nearest = next(filter(Path.is_file, files), None)
    return bool(nearest and b'"microsoft.testing.platform"' in nearest.read_bytes().lower())


def hook(relay: Relay) -> None:
    words = relay.arguments
    if words[:1] != ["test"] or _uses_testing_platform():
        return
    relay.start("dotnet-test")
    end = words.index("--") if "--" in words else len(words)
    if not {"-t", "--list-tests", "-h", "--help", "-?"}.isdisjoint(words[:end]):
        relay.withdraw()
        return
    since, folder = relay.started_at(), relay.file(".results")
    # Of two TRX loggers only the last writes.
    has_own = re.search(
        r'(?i)(?:(?:^| )(?:-l|--logger)[ :=]|VSTestLogger=)"?trx\b', " ".join(words)
    )
    added = [] if has_own else ["--logger", f"trx;LogFilePrefix={folder}/results"]
    reports: set[Path] = set()

    def listen(line: str, _: int) -> None:
        if str(folder) in line and _RESULTS_FILE.fullmatch(line):
            return
        show(line)
        if has_own and (found := _RESULTS_FILE.fullmatch(line)):
            # The next project may write to the same file.
            reports.update(
                [Path(found[1])] if relay.copy_report(Path(found[1]), "trx", since) else []
            )
        elif found := _BUILD_ERROR.match(line[:2000]):
            relay.emit("error", word="build", message=found[1])

    code = relay.run([*words[:end], *added, *words[end:]], listen, shows_stdout=True)
    for path in sorted(folder.glob("*.trx")):
        reports.add(path)
        relay.report(path, "trx")
    if code and not reports:
        relay.emit("error", word="exit", message=str(code))
