"""The benchmark's inputs. Each function yields the text of a file with so many entries."""

import hashlib
import json
from collections.abc import Callable, Iterator
from typing import TypeAlias

Workload: TypeAlias = Callable[[int], Iterator[str]]

_TRACE = "def test_total(cart):\n    assert cart.total() == 42\nE   assert 41 == 42\n"


def _word(number: int) -> str:
    """Mostly passes, with one failure and one skip in fifty."""
    return {7: "fail", 31: "skip"}.get(number % 50, "pass")


def junit(count: int, name: str = "test_case", fault: str | None = None) -> Iterator[str]:
    """With `fault`, every case fails with that text."""
    failures = count if fault else sum(_word(n) == "fail" for n in range(count))
    skips = 0 if fault else sum(_word(n) == "skip" for n in range(count))
    yield '<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests">'
    yield f'<testsuite name="pytest" failures="{failures}" skipped="{skips}" tests="{count}">'
    for n in range(count):
        inside = {
            "pass": "",
            "fail": f'<failure message="{fault or "assert 41 == 42"} ({n})">{_TRACE}</failure>',
            "skip": '<skipped type="pytest.skip" message="needs a database"/>',
        }["fail" if fault else _word(n)]
        yield f"<testcase {_naming(name, n)}>{inside}</testcase>"
    yield "</testsuite></testsuites>"


def junit_all_failing(count: int) -> Iterator[str]:
    return junit(count, "prüft_größe_測試", "the totals differ; " * 20)


def junit_all_passing(count: int) -> Iterator[str]:
    yield f'<testsuite name="pytest" tests="{count}">'
    yield from (f"<testcase {_naming('test_case', n)}/>" for n in range(count))
    yield "</testsuite>"


def _naming(name: str, number: int) -> str:
    seconds = number % 997 / 1000
    return f'classname="tests.test_module_{number // 40}" name="{name}_{number}" time="{seconds}"'


def tap(count: int) -> Iterator[str]:
    yield "TAP version 13\n"
    for n in range(1, count + 1):
        yield {
            "pass": f"ok {n} - adds item {n}\n",
            "skip": f"ok {n} - adds item {n} # SKIP needs a database\n",
            "fail": f"not ok {n} - adds item {n}\n  ---\n  message: 'expected 42'\n  ...\n",
        }[_word(n)]
    yield f"1..{count}\n"


def sarif(count: int) -> Iterator[str]:
    driver = {"name": "scanner", "version": "1.2.0", "rules": [{"id": f"R{n}"} for n in range(40)]}
    yield f'{{"version": "2.1.0", "runs": [{{"tool": {json.dumps({"driver": driver})}, "results": ['
    for n in range(count):
        place = {
            "artifactLocation": {"uri": f"src/m{n // 20}.py"},
            "region": {"startLine": n % 900 + 1},
        }
        result = {
            "ruleId": f"R{n % 40}",
            "level": "error",
            "message": {"text": f"The name item_{n} is never used."},
            "locations": [{"physicalLocation": place}],
        }
        yield ("," if n else "") + json.dumps(result)
    yield "]}]}"


def process_records(count: int) -> Iterator[str]:
    """Records as a producer in another language writes them, each with own times and digests."""
    for n in range(count):
        digest = "sha256:" + hashlib.sha256(str(n).encode()).hexdigest()
        second = f"2030-01-{n // 86400 + 1:02}T{n // 3600 % 24:02}:{n // 60 % 60:02}:{n % 60:02}"
        record = {
            "schemaVersion": "execution-result/v1",
            "resultId": digest[7:39],
            "producer": {"id": "bench", "version": "1.0.0"},
            "subject": {"id": f"checks/check-{n}", "kind": "test", "revision": "5e" * 20},
            "status": "pass",
            "stage": "checked",
            "ran": True,
            "required": True,
            "reason": {"code": "check-passed", "message": None},
            "startedAt": f"{second}.100Z",
            "completedAt": f"{second}.350Z",
            "durationMs": 250,
            "exitCode": 0,
            "signal": None,
            "tool": {"id": "checker", "version": "3.1.4", "source": None},
            "inputDigests": {"model.txt": digest},
            "outputDigest": digest[:7] + digest[:6:-1],
            "configuration": {},
            "resourceLimits": {"timeoutMs": 60000},
            "assumptions": ["exit-zero-means-pass"],
            "limitations": [],
            "artifactStatus": "real",
            "origin": None,
        }
        yield json.dumps(record, separators=(",", ":")) + "\n"
