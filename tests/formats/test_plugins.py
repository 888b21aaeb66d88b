"""Formats that another package adds, through the real command and real package metadata."""

import json
import os
import subprocess
import sys
import tomllib

import pytest

from execmatrix.formats import base
from execmatrix.formats.registry import EXPORTS, FORMATS, load_format
from helpers import PATH, ROOT

EXAMPLE = ROOT / "examples" / "format-plugin"
CODE = (EXAMPLE / "execmatrix_checklist.py").read_text()
ENTRY_POINTS = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]["entry-points"]
GOOD, BAD = "CHECK good disk\nCHECK end\n", "CHECK bad fan\nCHECK end\n"
TAP = "1..1\nok 1 - a\n"
JUNIT = '<testsuite><testcase name="a"/></testsuite>'


@pytest.fixture
def shell(tmp_path):
    """Runs a command among these files, with the example and any further code installed."""
    site, work = tmp_path / "site", tmp_path / "work"
    (info := site / "execmatrix_checklist-1.0.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: execmatrix-checklist\nVersion: 1.0.0\n")
    with (info / "entry_points.txt").open("w") as file:
        for group, points in ENTRY_POINTS.items():
            print(f"[{group}]", *map(" = ".join, points.items()), sep="\n", file=file)
    work.mkdir()

    def run(command, files=(), code=""):
        (site / "execmatrix_checklist.py").write_text(CODE + code)
        for name, text in dict(files).items():
            (work / name).write_text(text)
        env = os.environ | {"PATH": PATH, "PYTHONPATH": str(site), "PYTHONDONTWRITEBYTECODE": "1"}
        done = subprocess.run(
            command, shell=True, cwd=work, env=env, capture_output=True, text=True
        )
        assert "Traceback" not in done.stderr
        return done

    return run


def outcomes(text):
    records = map(json.loads, text.splitlines())
    return [record.get("status", "unresolved") for record in records]


def test_the_example_is_short():
    assert len(CODE.splitlines()) < 40


@pytest.mark.parametrize("option", ["", "--format Checklist"])
def test_adapt(shell, option):
    report = "> banner\nCHECK good a\nCHECK waived b\nCHECK bad c\nCHECK odd d\nCHECK end\n"
    done = shell(f"execmatrix adapt {option} r.txt", {"r.txt": report})
    assert outcomes(done.stdout) == ["pass", "skip", "fail", "unresolved"]


@pytest.mark.parametrize(
    ("name", "text", "opens"),
    [
        ("r.txt", GOOD, True),
        ("r.txt", BAD, False),
        ("r.txt", "CHECK good disk\n", False),
        ("r.txt", TAP + BAD, False),
        ("r.txt", GOOD + "1 failed in 0.1s\n", False),
        ("r.checklist", "", False),
    ],
)
def test_a_folder_is_gated(shell, name, text, opens):
    done = shell("execmatrix gate .", {"a.tap": TAP, name: text})
    assert (done.returncode == 0) == opens, done.stdout


@pytest.mark.parametrize(("text", "code"), [(GOOD, 0), (BAD, 1)])
def test_run(shell, text, code):
    done = shell("execmatrix run --report out -- cp r.txt out", {"r.txt": text})
    assert done.returncode == code, done.stderr
    assert shell("execmatrix run --format checklist -- cat r.txt").returncode == code


@pytest.mark.parametrize("argument", ["", "checklist"])
def test_inventory(shell, argument):
    words = json.loads(shell(f"execmatrix inventory --json {argument}").stdout)["words"]
    assert [w["word"] for w in words if w["format"] == "checklist"] == ["good", "bad", "waived"]


def test_export(shell):
    done = shell("execmatrix export --to checklist a.tap", {"a.tap": TAP})
    assert done.stdout == "CHECK good a\nCHECK end\n"
    assert "lost in checklist" in done.stderr


def reading(body, signature="FORMAT.signature"):
    replaced = f"FORMAT = FORMAT._replace(read=other, signature={signature})"
    return f"def other(source):\n    {body}\n{replaced}"


@pytest.mark.parametrize(
    "code",
    [
        "import not_installed",
        "raise SystemExit(0)",
        "FORMAT = 1",
        "FORMAT = FORMAT._replace(name='other')",
        "FORMAT = FORMAT._replace(signature=base.Signature(line='('))",
        reading("yield source.record('a', base.PASSED); 1 / 0"),
        reading("yield source.record('a', base.PASSED); raise SystemExit(0)"),
        reading("yield 'pass'"),
        reading("source.record('a', base.FAILED); yield source.record('b', base.PASSED)"),
    ],
)
def test_a_broken_plugin_is_named_and_blocks(shell, code):
    done = shell("execmatrix gate .", {"a.tap": TAP, "r.txt": GOOD}, code)
    assert done.returncode == 2
    assert "the format plugin 'checklist'" in done.stderr


XML = reading(
    "for e, _ in base.xml_elements(source, 'c'):"
    " yield source.record(e.get('n'), STATUSES.meaning(e.text))",
    r"base.Signature(root=r'checks\b')",
)
JSON = reading(
    "report = base.JsonReport(source, 'checks'); yield from report.entries(report.root['checks'],"
    " '/checks', str, lambda word, at: [source.record(at, STATUSES.meaning(word))])",
    "base.Signature(keys=('checks[] host',))",
)


@pytest.mark.parametrize(
    ("code", "text"),
    [
        (XML, 'log\n<checks><g><c n="a">good</c></g><c n="b">bad</c>  </checks>'),
        (JSON, '{"host": "h", "checks": ["good", "bad"], "end": true}'),
    ],
)
def test_xml_and_json_formats_whole_and_cut_off(shell, code, text):
    for data, more in [(text, []), (text[:-9], ["unresolved"])]:
        done = shell("execmatrix adapt r", {"r": data}, code)
        assert outcomes(done.stdout) == ["pass", "fail", *more], done.stderr


@pytest.mark.parametrize(("text", "reader"), [(JUNIT, "junit"), (TAP, "tap")])
def test_a_built_in_report_loads_no_plugin_and_no_other_reader(tmp_path, text, reader):
    (path := tmp_path / "report").write_text(text)
    code = f"import sys, execmatrix; list(execmatrix.adapt({str(path)!r})); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    readers = {f"execmatrix.formats.{line.module.partition(':')[0]}" for line in FORMATS.values()}
    assert readers.intersection(loaded) == {f"execmatrix.formats.{reader}.reader"}
    assert "importlib.metadata" not in loaded


def test_the_registry_agrees_with_the_formats():
    assert [load_format(name).name for name in FORMATS] == list(FORMATS)
    assert tuple(name for name in FORMATS if load_format(name).writer) == EXPORTS


def test_each_name_for_authors_loads():
    assert all(getattr(base, name) for name in base.__all__)
