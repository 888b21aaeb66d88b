"""Takes the README's picture of an HTML summary: `python -m scripts.screenshot`. Needs Chromium."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

PICTURE = Path(__file__).parent.parent / "docs/summary.png"

BASE = """
def test_total(): pass
def test_discount(): pass
def test_checkout(): pass
def test_refund(): pass
def test_invoice(): pass
"""
HEAD = """
import pytest
@pytest.fixture
def database(): raise ConnectionError("the database is down")
def test_total(): pass
def test_checkout(): pytest.importorskip("payment_sdk")
def test_refund(database): pass
def test_invoice(): pass
"""


def summary_page(folder: Path) -> str:
    """The summary of a real pytest run against its base."""
    execmatrix = [sys.executable, "-m", "execmatrix"]
    for results, tests in {"base.jsonl": BASE, "head.jsonl": HEAD}.items():
        (folder / "test_shop.py").write_text(tests, encoding="utf-8")
        run = [*execmatrix, "run", "-o", results, "--", sys.executable, "-m", "pytest"]
        subprocess.run(run, cwd=folder, capture_output=True, check=False)
    summary = [*execmatrix, "summary", "head.jsonl", "--against", "base.jsonl", "--format", "html"]
    return subprocess.check_output(summary, cwd=folder, encoding="utf-8")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 960, "height": 790})
        page.set_content(summary_page(Path(folder)))
        page.screenshot(path=PICTURE)


if __name__ == "__main__":
    main()
