"""The reference of the Python API, from the exported objects and their source."""

import ast
import inspect
import sys
import textwrap
from collections.abc import Iterator
from itertools import groupby
from typing import Annotated, Any, get_args, get_origin

import execmatrix
from execmatrix.support.lazy import exports_of

_WIDTH = 96
_SECTIONS = {
    "execmatrix.contract": "Records",
    "execmatrix.producers": "Running checks",
    "execmatrix.formats": "Reports and exports",
    "execmatrix.consumers.gate": "The gate",
    "execmatrix.consumers.claims": "Claims",
    "execmatrix.consumers.pr.": "Pull requests",
    "execmatrix.consumers.task": "Tasks",
    "execmatrix.consumers": "Summaries and previews",
    "execmatrix.harness": "The harness",
    "execmatrix.protocol": "The harness",
    "execmatrix.support": "Errors and paths",
}


def api_reference() -> str:
    titles = list(dict.fromkeys(_SECTIONS.values()))
    names = sorted(execmatrix.__all__, key=lambda n: (titles.index(_section(n)), n[0].isupper(), n))
    return "\n\n".join(
        f"### {title}\n\n```python\n" + "\n\n".join(map(_entry, group)) + "\n```"
        for title, group in groupby(names, _section)
    )


def _section(name: str) -> str:
    module = exports_of(execmatrix.__file__)[name]
    return next(title for start, title in _SECTIONS.items() if module.startswith(start))


def _entry(name: str) -> str:
    value = getattr(execmatrix, name)
    if inspect.isfunction(value):
        return _function(_definition(value))
    if isinstance(value, type):
        return "\n".join(_class(value))
    module = ast.parse(inspect.getsource(sys.modules[exports_of(execmatrix.__file__)[name]]))
    spelled = next(
        ast.unparse(node.value)
        for node in module.body
        if isinstance(node, ast.Assign | ast.AnnAssign)
        and node.value
        and ast.unparse(node).partition(" ")[0].rstrip(":") == name
    )
    return _wrapped(f"{name} = ", spelled.split(", "), "", "")


def _definition(value: Any) -> Any:
    """Its syntax tree, with `str` or `float` in place of an alias that only adds constraints."""
    tree = ast.parse(textwrap.dedent(inspect.getsource(value)))
    scope = vars(inspect.getmodule(value))
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and get_origin(scope.get(node.id)) is Annotated:
            node.id = get_args(scope[node.id])[0].__name__
    return tree.body[0]


def _function(node: ast.FunctionDef, indent: str = "") -> str:
    arguments = ast.unparse(node.args).removeprefix("self").removeprefix(", ")
    returns = f" -> {ast.unparse(node.returns)}" if node.returns else ""
    if any(ast.unparse(decorator) == "property" for decorator in node.decorator_list):
        return f"{indent}{node.name}: {returns.removeprefix(' -> ')}"
    head = _wrapped(f"def {node.name}(", arguments.split(", "), f"){returns}", indent)
    return "\n".join([head, *_summary(node, indent)])


def _class(kind: type) -> Iterator[str]:
    node = _definition(kind)
    bases = [base.__name__ for base in kind.__bases__ if base.__name__ in execmatrix.__all__]
    yield f"class {kind.__name__}" + (f"({', '.join(bases)})" if bases else "")
    yield from _summary(node, "")
    for member in node.body:
        if isinstance(member, ast.AnnAssign) and not ast.unparse(member.target).startswith("_"):
            yield f"    {ast.unparse(member.target)}: {ast.unparse(member.annotation)}"
        elif isinstance(member, ast.FunctionDef) and (
            not issubclass(kind, Iterator) if member.name == "__init__" else member.name[0] != "_"
        ):
            yield _function(member, "    ")


def _summary(node: ast.FunctionDef | ast.ClassDef, indent: str) -> list[str]:
    text = " ".join((ast.get_docstring(node) or "").split())
    lead = f"{indent}    # "
    return textwrap.wrap(text, _WIDTH, initial_indent=lead, subsequent_indent=lead)


def _wrapped(start: str, items: list[str], end: str, indent: str) -> str:
    lines = [indent + start]
    for position, item in enumerate(items, 1):
        piece = item + (end if position == len(items) else ", ")
        if len(lines[-1]) + len(piece) > _WIDTH:
            lines[-1] = lines[-1].rstrip()
            lines.append(f"{indent}        ")
        lines[-1] += piece
    return "\n".join(lines)
