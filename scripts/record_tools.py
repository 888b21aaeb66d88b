"""Record the real tools that the stand-ins replay: `python -m scripts.record_tools ROW...`.

Each case with `replays` runs as in the matrix, but against the tool that is on the PATH.
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import msgspec

from execfixtures.seeded_random import SeededRandom
from execmatrix.harness.rows.row import Workspace
from execmatrix.harness.rows.stand_ins import FOLDER, FRESH_PATH, RECORDINGS, RecordedCall
from execmatrix.harness.rows.steps import CASES, StepsCase, load_row_file, run_steps

_LOG = "calls.jsonl"
_CHECKOUT = Path(__file__).resolve().parents[1]
# No tool needs the network for these cases.
_OFFLINE = {
    "GOPROXY": "off",
    "GOTOOLCHAIN": "local",
    "SEMGREP_SEND_METRICS": "off",
    "SEMGREP_ENABLE_VERSION_CHECK": "0",
}


def record_case(case: StepsCase, tool: str) -> list[RecordedCall]:
    real = shutil.which(tool) or sys.exit(f"{tool} is not on the PATH")
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        space = Workspace(root, SeededRandom(1, tool), as_process=True)
        (root / "tmp").mkdir()
        if packages := os.environ.get("NODE_PATH"):
            (root / "node_modules").symlink_to(packages.partition(os.pathsep)[0])
        space.environment = {**os.environ, **_OFFLINE, "TMPDIR": str(root / "tmp")} | {
            "PATH": space.environment["PATH"]
        }
        recorder = shlex.join([sys.executable, "-I", __file__, "--call", str(root), real])
        path = shlex.quote(os.environ["PATH"])
        space.install(tool, f'PATH={path} exec {recorder} "$@"')
        for finding in run_steps(case, "", space):
            print(f"  not as the case expects: {finding}")
        calls = msgspec.json.Decoder(RecordedCall).decode_lines((root / _LOG).read_bytes())
    return list({tuple(call.arguments): call for call in calls}.values())


def record_call(root: Path, real: str, arguments: list[str]) -> None:
    """Run the real tool in the stand-in's place, and log what it leaves."""
    # Its answer would have Go start our hook in each test program, which no stand-in can replay.
    if Path(real).name == "go" and arguments[:1] == ["env"]:
        sys.exit(1)
    work, scratch = root / "work", str(root / "tmp")
    earlier = set(work.rglob("*"))
    done = subprocess.run([real, *arguments], capture_output=True, check=False)

    def portable(data: bytes) -> str:
        text = data.decode(errors="replace").replace(str(work), FOLDER)
        for place in (root, _CHECKOUT, *{Path(real).parents[1], Path(real).resolve().parents[1]}):
            text = text.replace(str(place), "/opt") if len(place.parts) > 2 else text
        return text

    def contents(folder: Path, files: list[Path]) -> dict[str, str]:
        found = (file for file in sorted(files) if file.is_file())
        return {str(file.relative_to(folder)): portable(file.read_bytes()) for file in found}

    call = RecordedCall([], done.returncode, portable(done.stdout), portable(done.stderr))
    for word in arguments:
        option, is_fresh, rest = word.partition(scratch)
        call.arguments.append(option + FRESH_PATH if is_fresh else portable(word.encode()))
        if is_fresh and Path(scratch + rest).is_file():
            call.report = portable(Path(scratch + rest).read_bytes())
    named = [file for file in set(work.rglob("*")) - earlier if file.name in " ".join(arguments)]
    call.files = contents(work, named)
    if events := os.environ.get("EXECMATRIX_EVENTS"):
        call.events = contents(Path(events), list(Path(events).rglob("*")))
    with (root / _LOG).open("ab") as log:
        log.write(msgspec.json.encode(call) + b"\n")
    os.write(1, done.stdout)
    os.write(2, done.stderr)
    if done.returncode < 0:
        os.kill(os.getpid(), -done.returncode)
    sys.exit(done.returncode)


def record_row(row: str) -> None:
    recordings = {}
    for name, case in load_row_file(CASES / f"{row}.toml").whole_cases().items():
        if case.replays:
            print(f"{row}/{name}", flush=True)
            recordings[name] = record_case(case, case.replays)
    text = msgspec.json.format(msgspec.json.encode(recordings), indent=1)
    (RECORDINGS / f"{row}.json").write_bytes(text + b"\n")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--call"]:
        record_call(Path(sys.argv[2]), sys.argv[3], sys.argv[4:])
    for row in sys.argv[1:] or sys.exit(__doc__):
        record_row(row)
