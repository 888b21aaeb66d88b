"""The committed files that are derived from the code: the schemas and the docs' tables."""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from execmatrix.protocol.schemas import published_schemas
from scripts.doc_tables import TABLES

ROOT = Path(__file__).parent.parent
_GENERATED = re.compile(r"(<!-- generated: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)


def derived_files() -> Iterator[tuple[Path, str]]:
    for name, schema in published_schemas().items():
        yield ROOT / "matrix/execmatrix/schemas" / name, json.dumps(schema, indent=2) + "\n"
    for page in sorted(ROOT.glob("docs/*.md")):
        yield page, _GENERATED.sub(_with_table, page.read_text(encoding="utf-8"))


def _with_table(match: re.Match[str]) -> str:
    return f"{match[1]}{TABLES[match[2]]().strip()}\n{match[3]}"


@click.command()
@click.option("--check", is_flag=True, help="Only name the files that are out of date.")
def main(check: bool) -> None:
    stale = [
        (path, text.encode())
        for path, text in derived_files()
        if not path.exists() or path.read_bytes() != text.encode()
    ]
    for path, content in stale:
        if check:
            click.echo(f"{path.relative_to(ROOT)} has drifted; `nox -s fixtures` writes it anew")
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    sys.exit(check and bool(stale))


if __name__ == "__main__":
    main()
