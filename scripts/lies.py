"""Every place that gives an outcome, a reason, a claim state or an exit code, and a lie for it."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, get_args

from execmatrix.consumers.claims.projection import State
from execmatrix.contract.vocabulary import OUTCOME_OF_REASON, OUTCOMES

PACKAGE = Path(__file__).resolve().parents[1] / "matrix/execmatrix"
_PARTS = ("producers", "formats", "consumers", "cli")
_CLASSIFYING = ("exactly", "one_of", "declared")
_EXITING = ("finish", "exit")
_IMPORT = "__import__('execmatrix.contract.classification', fromlist=['exactly'])"
_PASS = f"{_IMPORT}.exactly('check-passed')"
_FAIL = f"{_IMPORT}.exactly('check-failed')"
# Each word's lie: a pass for an outcome or reason, and a stronger or weaker claim state.
_WORD_LIES = (
    dict.fromkeys(get_args(State), "proved")
    | dict.fromkeys(OUTCOMES, "pass")
    | dict.fromkeys(OUTCOME_OF_REASON, "check-passed")
    | {"pass": "fail", "check-passed": "check-failed", "proved": "tested"}
    | {"satisfied": "blocked", "blocked": "satisfied"}
)


class Lie(NamedTuple):
    """One change to one file. Its id names no line, so that it outlasts edits around it."""

    file: str
    scope: str
    line: int
    start: int
    end: int
    truth: str
    text: str
    number: int = 1

    @property
    def id(self) -> str:
        again = f" #{self.number}" if self.number > 1 else ""
        return f"{self.file}:{self.scope}: {' '.join(self.truth.split())[:70]}{again}"

    def planted(self) -> bytes:
        source = (PACKAGE / self.file).read_bytes()
        return source[: self.start] + self.text.encode() + source[self.end :]


def all_lies() -> list[Lie]:
    modules = sorted(path for part in _PARTS for path in (PACKAGE / part).rglob("*.py"))
    trees = {path: ast.parse(path.read_bytes()) for path in modules}
    shared = ast.parse((PACKAGE / "contract/classification.py").read_bytes())
    named = _named_classifications([shared, *trees.values()])
    lies = [lie for path, tree in trees.items() for lie in LieFinder(path, named, tree).lies(tree)]
    for path in sorted(PACKAGE.glob("producers/profiles/*.toml")):
        lies += _profile_lies(path)
    seen = Counter[str]()
    return [lie._replace(number=seen.update([lie.id]) or seen[lie.id]) for lie in lies]


def _name_of(node: ast.AST) -> str:
    return getattr(node, "id", None) or getattr(node, "attr", "")


def _is_classification(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Call) and _name_of(node.func) in _CLASSIFYING


def _named_classifications(trees: list[ast.Module]) -> dict[str, bool]:
    """The constants that hold a classification, and whether it is a pass."""
    return {
        _name_of(node.targets[0]): "check-passed" in ast.unparse(node.value)
        for tree in trees
        for node in tree.body
        if isinstance(node, ast.Assign) and _is_classification(node.value)
    }


class LieFinder:
    """The lies of one module. It passes over what only tests, names or documents a word."""

    def __init__(self, path: Path, named: dict[str, bool], tree: ast.Module) -> None:
        self._file = str(path.relative_to(PACKAGE))
        # Another module's constant may have the name of one of this module's.
        targets = (node.targets[0] for node in tree.body if isinstance(node, ast.Assign))
        own = {_name_of(part) for target in targets for part in ast.walk(target)}
        self._named = {name: named[name] for name in named.keys() - own}
        self._named |= _named_classifications([tree])
        self._source = path.read_bytes()
        self._starts = [0, *(found.end() for found in re.finditer(b"\n", self._source))]

    def lies(self, node: ast.AST, scope: str = "") -> Iterator[Lie]:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            scope = f"{scope}.{node.name}".lstrip(".")
        elif not scope and isinstance(node, ast.Assign | ast.AnnAssign):
            scope = _name_of(node.targets[0] if isinstance(node, ast.Assign) else node.target)
        elif isinstance(node, ast.Call) and _name_of(node.func) == "StatusRow":
            scope = f"{scope}.StatusRow"
        if isinstance(node, ast.expr) and (text := self._lie_for(node)):
            yield self._lie(node, scope, text)
            return
        for child in self._giving_children(node):
            yield from self.lies(child, scope)

    def _lie_for(self, node: ast.expr) -> str | None:
        match node:
            case ast.Call() if _is_classification(node):
                return _FAIL if "check-passed" in ast.unparse(node) else _PASS
            case ast.Name(ctx=ast.Load()) | ast.Attribute(ctx=ast.Load()):
                if _name_of(node) in self._named:
                    return _FAIL if self._named[_name_of(node)] else _PASS
            case ast.Call(args=[first, *_]) if _name_of(node.func) in _EXITING:
                is_finish = _name_of(node.func) == "finish"
                is_good = ast.unparse(first) == "True" and not node.keywords
                if is_finish or "cli/" in self._file:
                    return f"__import__('sys').exit({int(is_good)})"
            case ast.Constant(value=str(word)) if word in _WORD_LIES:
                return repr(_WORD_LIES[word])
        return None

    def _giving_children(self, node: ast.AST) -> list[ast.AST]:
        match node:
            case ast.Compare() | ast.JoinedStr() | ast.arguments():
                return []
            case ast.FunctionDef() | ast.match_case():
                return list(node.body)
            case ast.AnnAssign():
                return [node.value] if node.value else []
            case ast.Subscript():
                return [node.value]
            case ast.Dict():
                return list(node.values)
            case ast.Call():
                # A bare word in a format's table is the tool's own, or its face value.
                is_table = self._file.startswith("formats/") or "Row" in _name_of(node.func)
                given = [*node.args, *(keyword.value for keyword in node.keywords)]
                return [node.func, *(one for one in given if not (is_table and _is_word(one)))]
        return list(ast.iter_child_nodes(node))

    def _lie(self, node: ast.expr, scope: str, text: str) -> Lie:
        assert node.end_lineno
        assert node.end_col_offset is not None
        start = self._starts[node.lineno - 1] + node.col_offset
        end = self._starts[node.end_lineno - 1] + node.end_col_offset
        truth = self._source[start:end].decode()
        return Lie(self._file, scope, node.lineno, start, end, truth, text)


def _is_word(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant | ast.Tuple) and all(
        isinstance(part, ast.Constant | ast.Tuple | ast.Load) for part in ast.walk(node)
    )


def _profile_lies(path: Path) -> Iterator[Lie]:
    """In a profile, only an exit code or a marker has such a word as its value."""
    source, file = path.read_bytes(), str(path.relative_to(PACKAGE))
    for found in re.finditer(rb'(\d+|"[^\n]*?") = "([a-z-]+)"', source):
        if lie := _WORD_LIES.get(word := found[2].decode()):
            if not found[1].isdigit():  # A profile with a marker for a pass is refused whole.
                lie = "process-error" if OUTCOME_OF_REASON.get(word) == "fail" else "check-failed"
            line = source.count(b"\n", 0, found.start()) + 1
            yield Lie(file, "", line, *found.span(2), found[0].decode(), lie)
