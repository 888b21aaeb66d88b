"""`dotnet test`: the TRX report of each test project."""

import re
from contextlib import suppress
from pathlib import Path

from .relay import COLOUR, ShimCall, option, show

_RESULTS_FILE = re.compile(r"[^/]*: (/.*\.trx)\s*")
_TRX_LOGGER = re.compile(r'(?i)(?:(?:^| )(?:-l|--logger)[ :=]|VSTestLogger=)"?trx\b')
_HANG = re.compile(r"Data collector 'Blame' message: (The specified inactivity time .*? elapsed)")
_BUILD_ERROR = re.compile(r".*: (error [A-Z]+\d+: .*)")


def _uses_testing_platform() -> bool:
    """That mode of `dotnet test` refuses loggers."""
    files = (folder / "global.json" for folder in (Path.cwd(), *Path.cwd().parents))
    nearest = next(filter(Path.is_file, files), None)
    return bool(nearest and b'"microsoft.testing.platform"' in nearest.read_bytes().lower())


def hook(relay: ShimCall) -> None:
    words = relay.arguments
    if words[:1] != ["test"] or _uses_testing_platform():
        return
    relay.start("dotnet-test")
    end = words.index("--") if "--" in words else len(words)
    if not {"-t", "--list-tests", "-h", "--help", "-?"}.isdisjoint(words[:end]):
        relay.withdraw()
        return
    since = relay.started_at()
    # Of two TRX loggers only the last writes.
    has_own = _TRX_LOGGER.search(" ".join(words))
    # Projects would overwrite a file with one name, and a prefix cannot lead to another folder.
    prefix = f"execmatrix-{relay.file('').name}"
    added = [] if has_own else ["--logger", f"trx;LogFilePrefix={prefix}"]
    reports: list[Path] = []

    def take(path: Path) -> None:
        if relay.copy_report(path, "trx", since):
            reports.append(path)
        if path.name.startswith(prefix):
            path.unlink(missing_ok=True)
            if path.parent.name == "TestResults" and option(words, "--results-directory") is None:
                with suppress(OSError):  # It was made for our report, if it is empty now.
                    path.parent.rmdir()

    def listen(line: str, _: int) -> None:
        text = COLOUR.sub("", line[:4000])
        found = _RESULTS_FILE.fullmatch(text)
        if not (found and prefix in text):
            show(line)
        if found and (prefix in text or (has_own and "WARNING" not in text)):
            take(Path(found[1]))
        elif error := _BUILD_ERROR.match(text):
            relay.emit("error", word="build", message=error[1])
        elif hang := _HANG.match(text):
            relay.emit("error", word="hang", message=hang[1])

    code = relay.run([*words[:end], *added, *words[end:]], listen, shows_stdout=True)
    if not reports:  # A quiet build may not name them.
        for path in sorted(Path().rglob("*.trx" if has_own else f"{prefix}*.trx")):
            take(path)
    if code and not reports:
        relay.emit("error", word="exit", message=str(code))
