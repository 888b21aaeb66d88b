"""Variables that reach runners which are started by their paths, past every shim."""

import os
import re
import shlex
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

from execmatrix.producers.hooks.loaders import HOOKS

_RELAY = (sys.executable, "-I", "-S", str(HOOKS / "native" / "main.py"))
_RELAYED = ("bats", "cargo", "cargo-nextest", "ctest", "dotnet", "go")
PLAIN_PATH = r"[\w/.+-]+"
# Every Bash reads this before its script. The first line hides itself from `bash -x`.
_BASH_ENV = """{ case $0 in */libexec/bats-core/bats) ;; *) return 0 ;; esac; } 2>/dev/null
if [ -w "${EXECMATRIX_EVENTS-}" ]; then exec %s bats "$0" "$@"; fi
"""
# `go run` obeys `-exec` too. For another system, Go may have a helper that we displace.
_GO_EXEC = """#!/bin/sh
case ${1##*.}:${GOOS-}${GOARCH-} in
test:* | *:?*)
    [ -w "${EXECMATRIX_EVENTS-}" ] || unset EXECMATRIX_EVENTS
    exec %s go_exec "$@" ;;
esac
exec "$@"
"""
_GO_FLAGS = re.compile(rb"^GOFLAGS=(.*)", re.MULTILINE)


def relay_for(program: str, folder: str) -> list[str]:
    """The words to put before the check's own program, which do what its shim would."""
    name = Path(program).name
    is_relayed = name in _RELAYED and name != program and os.name == "posix"
    return [*_RELAY, name] if is_relayed and os.access(Path(folder, program), os.X_OK) else []


def add_variables(variables: dict[str, str], private: Path, cleanup: ExitStack) -> Path | None:
    """What the user has set keeps its effect. Returns the folder of GoogleTest's reports."""
    import tempfile  # Slow to import.

    # This variable knows no quotes, and a Ruby that cannot read the file stops.
    if Path("spec").is_dir() and re.fullmatch(PLAIN_PATH, str(HOOKS)):
        ruby = f"-r{HOOKS}/ruby/execmatrix_options.rb"
        variables["RUBYOPT"] = f"{variables.get('RUBYOPT', '')} {ruby}".lstrip()
    # As php/shim.sh does.
    variables["EXECMATRIX_PHP_HOOK"] = str(HOOKS / "php/execmatrix-prepend.php")
    if (php := str(HOOKS / "php")) not in (scanned := variables.get("PHP_INI_SCAN_DIR", "")):
        is_off = "PHP_INI_SCAN_DIR" in variables and not scanned
        variables["PHP_INI_SCAN_DIR"] = php if is_off else f"{scanned}{os.pathsep}{php}"
    # A script may change to another user, and a runner that cannot reach these files would stop.
    made = tempfile.TemporaryDirectory(prefix="execmatrix-", ignore_cleanup_errors=True)
    folder = Path(cleanup.enter_context(made))
    folder.chmod(0o711)
    if not re.fullmatch(PLAIN_PATH, str(folder)):
        return None
    for name, script in (("bash-env", _BASH_ENV), ("go-exec", _GO_EXEC)):
        (folder / name).write_bytes(os.fsencode(script % shlex.join(_RELAY)))
        (folder / name).chmod(0o755)
    variables["BASH_ENV"] = variables.get("BASH_ENV") or str(folder / "bash-env")
    if os.access(folder / "go-exec", os.X_OK):
        _add_go_flag(variables, f"-exec={folder}/go-exec", private / "go.env", cleanup)
    if variables.get("GTEST_OUTPUT") or variables.get("XML_OUTPUT_FILE"):
        return None
    reports = folder / f"googletest-{os.urandom(8).hex()}"
    reports.mkdir()
    reports.chmod(0o777)
    variables["GTEST_OUTPUT"] = f"xml:{reports}/"
    return reports


def remove_outer_report(variables: dict[str, str]) -> None:
    """What is below this run is not for a run around it."""
    if re.search(r"/execmatrix-\w+/googletest-", variables.get("GTEST_OUTPUT", "")):
        del variables["GTEST_OUTPUT"]


def _add_go_flag(variables: dict[str, str], flag: str, copy: Path, cleanup: ExitStack) -> None:
    """Go gets a copy of its file of settings. Our flag comes first, where the user's `-exec` wins.

    The variable GOFLAGS is not touched: Makefiles set it with `?=`, and hand it to `go build`.
    """
    if variables.get("GOFLAGS") or variables.get("GOENV") == "off" or "HOME" not in variables:
        return
    if sys.platform == "darwin":
        settings = Path(variables["HOME"], "Library/Application Support")
    else:
        settings = Path(variables.get("XDG_CONFIG_HOME") or Path(variables["HOME"], ".config"))
    theirs = Path(variables.get("GOENV") or settings / "go/env").absolute()
    text = theirs.read_bytes() if theirs.exists() else b""
    if re.search(rb"(?m)^GO(OS|ARCH)=", text):
        return
    ours = flag.encode()
    added, count = _GO_FLAGS.subn(lambda line: b"GOFLAGS=%s %s" % (ours, line[1]), text)
    copy.write_bytes(written := added if count else b"GOFLAGS=%s\n%s" % (ours, text))
    variables["GOENV"] = str(copy)

    def keep_changes() -> None:
        """Those of `go env -w`."""
        with suppress(OSError):
            if (changed := copy.read_bytes()) != written:
                theirs.parent.mkdir(parents=True, exist_ok=True)
                changed = re.sub(re.escape(ours) + b" ?", b"", changed)
                theirs.write_bytes(changed.replace(b"GOFLAGS=\n", b""))

    cleanup.callback(keep_changes)
