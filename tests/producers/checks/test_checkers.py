"""The profiles of tsc and ShellCheck against the tools themselves."""

import os
from pathlib import Path

import pytest

TOOLS = Path(__file__).parents[3] / ".nox/tools"
FILES = {
    "good.ts": "let a: number = 1",
    "bad.ts": "let a: string = 1",
    "odd/a.ts": "",
    "odd/tsconfig.json": '{"compilerOptions": {"absent": true}}',
    "good.sh": "#!/bin/sh\ntrue\n",
    "bad.sh": "#!/bin/sh\necho $1\n",
}


@pytest.mark.integration
@pytest.mark.parametrize(
    ("release", "line", "reason"),
    [
        ("new", "tsc --noEmit good.ts", "check-passed"),
        ("new", "tsc --noEmit bad.ts", "findings-reported"),
        ("new", "tsc --pretty absent.ts", "setup-error"),
        ("new", "tsc -p odd", "setup-error"),
        ("new", "tsc", "setup-error"),
        ("old", "tsc --absent", "setup-error"),
        ("new", "shellcheck good.sh", "check-passed"),
        ("new", "shellcheck bad.sh", "findings-reported"),
        ("new", "shellcheck bad.sh absent.sh", "process-error"),
    ],
)
def test_findings_are_told_from_breakage(run, monkeypatch, release, line, reason):
    if not (TOOLS / release).exists():
        pytest.skip("the runners are not installed")
    for folder in ("bin", "node_modules/.bin"):
        monkeypatch.setenv("PATH", str(TOOLS / release / folder), prepend=os.pathsep)
    for name, text in FILES.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    (record,) = run(line.split())
    assert (record.subject.id, record.subject.kind) == (line.split()[0], "other")
    assert record.reason.code == reason
