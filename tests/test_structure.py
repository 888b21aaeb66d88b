"""What docs/architecture.md says of the source."""

import ast
import graphlib
import re
from collections import defaultdict

from helpers import ROOT

PACKAGES = [ROOT / "matrix/execmatrix", ROOT / "generators/execfixtures"]
SOURCES = {
    ".".join(path.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__"): (
        path.read_text(encoding="utf-8")
    )
    for package in PACKAGES
    for path in package.rglob("*.py")
}
TREES = {name: ast.parse(source) for name, source in SOURCES.items()}


def imports_at_run_time(node):
    if isinstance(node, ast.ImportFrom):
        for alias in node.names:
            submodule = f"{node.module}.{alias.name}"
            yield submodule if submodule in TREES else node.module
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imports_at_run_time(child)


def test_there_is_no_import_cycle_even_inside_functions():
    graph = {name: set(imports_at_run_time(tree)) - {name} for name, tree in TREES.items()}
    assert set(graphlib.TopologicalSorter(graph).static_order()) >= set(TREES)


def test_no_two_classes_share_a_name():
    homes = defaultdict(list)
    for name, tree in TREES.items():
        # A message has the name of what it carries, which the published schemas show.
        for node in tree.body if name != "execmatrix.protocol.messages" else ():
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(name)
    assert {name: modules for name, modules in homes.items() if len(modules) > 1} == {}


def test_the_architecture_page_names_files_and_classes_that_exist():
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    roots = [*PACKAGES, *(package.parent for package in PACKAGES), ROOT]
    files = re.findall(r"`([\w/]+\.(?:py|toml))`", page)
    assert [file for file in files if not any((root / file).exists() for root in roots)] == []
    source = "".join(SOURCES.values())
    classes = re.findall(r"`([A-Z][a-z]\w+)[`.]", page)
    assert [name for name in classes if not re.search(rf"class {name}\b", source)] == []
