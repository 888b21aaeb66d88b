"""Runs the manual's examples.

A `console` block holds commands after `$ `, each followed by lines that its output must show in
that order; `...` stands for any text. A command exits 0 unless it ends in `# exit N`. A block with
`title="NAME"` is written to that file first.
"""

import os
import re
import subprocess

import click
import pytest

from execmatrix.cli import execmatrix
from execmatrix.support.patterns import matches
from helpers import PATH, ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)


def pages(selected):
    return pytest.mark.parametrize("page", selected, ids=lambda page: page.name)


def check(command, expected, folder):
    done = subprocess.run(
        ["bash", "-c", command],
        cwd=folder,
        env=os.environ | {"PATH": PATH},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    status = re.search(r"# exit (\d)", command)
    assert done.returncode == (int(status[1]) if status else 0), f"{command}\n{done.stdout}"
    remaining = (" ".join(line.split()) for line in done.stdout.splitlines())
    for line in filter(str.strip, expected):
        pattern = "*" + " ".join(line.split()).replace("...", "*") + "*"
        assert any(matches(pattern, got) for got in remaining), f"{command}\n{line}\n{done.stdout}"


@pages([page for page in PAGES if "```console" in page.read_text(encoding="utf-8")])
def test_the_examples_work(page, tmp_path):
    for language, title, body in BLOCK.findall(page.read_text(encoding="utf-8")):
        if title:
            (tmp_path / title).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / title).write_text(body, encoding="utf-8")
        elif language == "console":
            for example in re.split(r"^\$ ", body.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
                command, *expected = example.splitlines()
                check(command, expected, tmp_path)


@pages(PAGES)
def test_links_lead_somewhere(page):
    targets = re.findall(
        r"\]\((?!https?:|#)([^)#]+)", BLOCK.sub("", page.read_text(encoding="utf-8"))
    )
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def commands_below(command):
    yield command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from commands_below(command.get_command(context, name))


def test_every_help_text_has_an_example():
    shown = [command for command in commands_below(execmatrix) if not command.hidden]
    assert [command.name for command in shown if "Example" not in command.help] == []
