"""Test files for real runners."""

from collections.abc import Iterator

from scripts.bench.workloads.entries import groups

_TESTS = 3000


def pytest_project() -> Iterator[tuple[str, list[str]]]:
    for group, tests in groups(_TESTS):
        yield f"test_{group}.py", [f"def test_{e.name}():\n    assert 1 + 1 == 2\n" for e in tests]


def jest_project() -> Iterator[tuple[str, list[str]]]:
    yield "package.json", ["{}"]
    for group, tests in groups(_TESTS):
        yield f"{group}.test.js", [f"test('{e.name}', () => expect(1).toBe(1));\n" for e in tests]
