"""The benchmark's rows."""

import shlex
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent.parent.parent
_AJV = shlex.join(
    ["node", str(ROOT / "tests/node/ajv-validate.cjs"), str(ROOT / "matrix/execmatrix/schemas")]
)
_CONVERT = shlex.join(["node", str(ROOT / "scripts/bench/peers/convert.mjs")])
_PYTEST = "pytest -q -p no:cacheprovider python/"
_JEST = "jest --rootDir javascript/ --config {} --silent"


class Peer(NamedTuple):
    """Some say by their exit code that the report holds a failure."""

    name: str
    command: str
    statuses: tuple[int, ...] = (0,)


class Work(NamedTuple):
    """`status` is the exit code that shows that our command did its job."""

    name: str
    ours: str
    peer: Peer | None = None
    status: int = 0


def _python(code: str) -> str:
    return shlex.join(["python", "-c", f"import execmatrix; {code}"])


def _validate(name: str, file: str) -> Work:
    return Work(f"validate, {name}", f"execmatrix validate {file}", Peer("Ajv", f"{_AJV} {file}"))


def _adapt(name: str, file: str, peer: Peer) -> Work:
    peer = peer._replace(command=peer.command.replace("FILE", file))
    return Work(f"adapt {name}", f"execmatrix adapt {file}", peer)


def _gate(name: str, file: str, status: int) -> Work:
    peer = Peer("junitparser", f"junitparser verify {file}", (status,))
    return Work(f"gate JUnit{name}", f"execmatrix gate {file}", peer, status)


def _parser(kind: str) -> Peer:
    return Peer("test-results-parser", f"{_CONVERT} {kind} FILE")


_TO_CTRF = Peer("junit-to-ctrf", "junit-to-ctrf FILE -o ctrf.json")
_OUR_JUNIT = Peer("adapt JUnit", "execmatrix adapt junit.xml")
_REBOT = "rebot --nostatusrc --log NONE --report NONE --xunit rebot.xml FILE"

WORK = (
    _validate("adapted records", "adapted.jsonl"),
    _validate("process records", "run.jsonl"),
    _validate("one record", "one.json"),
    _adapt("JUnit", "junit.xml", _TO_CTRF),
    _adapt("JUnit, all failing", "failing.xml", _TO_CTRF),
    _adapt("TAP", "report.tap", Peer("tap-junit", "tap-junit -o . -n tap.xml <FILE", (0, 1))),
    _adapt("SARIF", "report.sarif", Peer("sarif-junit", "sarif-junit -i FILE -o s.xml", (0, 1))),
    _adapt("TRX", "report.trx", _parser("mstest")),
    _adapt("NUnit", "nunit.xml", _parser("nunit")),
    _adapt("xUnit.net", "xunit.xml", _parser("xunit")),
    _adapt("TestNG", "testng.xml", _parser("testng")),
    _adapt("Mocha", "mocha.json", _parser("mocha")),
    _adapt("Jest", "jest.json", Peer("jest-junit", f"{_CONVERT} jest FILE")),
    _adapt("Cucumber", "cucumber.ndjson", Peer("its JUnit formatter", f"{_CONVERT} cucumber FILE")),
    _adapt("Robot", "robot.xml", Peer("rebot", _REBOT)),
    _adapt("Playwright", "playwright.json", _OUR_JUNIT),
    _adapt("RSpec", "rspec.json", _OUR_JUNIT),
    _adapt("cargo test", "cargo.txt", _OUR_JUNIT),
    _gate("", "junit.xml", 1),
    _gate(", all passing", "passing.xml", 0),
    _gate(", passing with output", "output.xml", 0),
    _gate(", passing GoogleTest", "googletest.xml", 0),
    _gate(", 200 passing", "small.xml", 0),
    Work("gate, adapted records", "execmatrix gate adapted.jsonl", status=1),
    Work("gate, process records", "execmatrix gate run.jsonl"),
    Work("gate, 1,000 small files", "execmatrix gate small/", status=1),
    Work("20 jobs: gate --against", "execmatrix gate jobs/ --against jobs/"),
    Work("20 jobs: summary --against", "execmatrix summary jobs/ --against jobs/"),
    Work("20 jobs: baseline", "execmatrix baseline jobs/"),
    Work("summary", "execmatrix summary adapted.jsonl"),
    Work("summary, Markdown", "execmatrix summary --format markdown adapted.jsonl"),
    Work("summary, HTML", "execmatrix summary --format html adapted.jsonl"),
    Work("claims", "execmatrix claims --claims claims.toml run.jsonl"),
    Work("compare", "execmatrix compare run.jsonl run.jsonl"),
    Work("export to JUnit", "execmatrix export --to junit adapted.jsonl"),
    Work("API: validate", _python("assert not execmatrix.validate('adapted.jsonl')")),
    Work("API: adapt into gate", _python("execmatrix.gate(execmatrix.adapt('junit.xml'))")),
    Work("protocol: validate", "execmatrix serve <request.jsonl"),
    Work("run -- true", "execmatrix run -- true"),
    Work("run -- pytest", f"execmatrix run -o r.jsonl -- {_PYTEST}", Peer("pytest", _PYTEST)),
    Work("pytest plugin", f"{_PYTEST} --execmatrix=r.jsonl", Peer("pytest", _PYTEST)),
    Work("pytest's own --junitxml", f"{_PYTEST} --junitxml=r.xml", Peer("pytest", _PYTEST)),
    Work("run -- jest", f"execmatrix run -o r.jsonl -- {_JEST}", Peer("Jest", _JEST)),
    Work("certify a producer", "execmatrix certify --role producer --out out -- execmatrix serve"),
    Work("conformance", "execmatrix conformance"),
)
