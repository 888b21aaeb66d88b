"""Reports in XML, with the attributes that their tools write."""

from collections.abc import Iterator

from scripts.bench.workloads.entries import (
    FAILURE,
    REASON,
    TIME,
    TRACE,
    Entry,
    entries,
    groups,
    totals,
)

_DECLARATION = '<?xml version="1.0" encoding="utf-8"?>\n'
_PYTEST_TRACE = "def test_total(cart):\n    assert cart.total() == 42\nE   assert 41 == 42\n"
_FAILURE = f"<message>{FAILURE}</message><stack-trace>{TRACE}</stack-trace>"


def junit(count: int, name: str = "test_case", fault: str | None = None) -> Iterator[str]:
    """With `fault`, every case fails with that text."""
    _, failures, skips = (0, count, 0) if fault else totals(count)
    yield f'{_DECLARATION}<testsuites name="pytest tests">'
    yield f'<testsuite name="pytest" failures="{failures}" skipped="{skips}" tests="{count}">'
    for e in entries(count):
        message = f"{fault or 'assert 41 == 42'} ({e.number})"
        failure = f'<failure message="{message}">{_PYTEST_TRACE}</failure>'
        skip = f'<skipped type="pytest.skip" message="{REASON}"/>'
        inside = failure if fault else e.choose("", failure, skip)
        yield f"<testcase {_naming(name, e)}>{inside}</testcase>"
    yield "</testsuite></testsuites>"


def junit_all_failing(count: int) -> Iterator[str]:
    return junit(count, "prüft_größe_測試", "the totals differ; " * 20)


def junit_without_failures(count: int, skips: bool = False) -> Iterator[str]:
    yield f'<testsuite name="pytest" tests="{count}">'
    for e in entries(count):
        end = f'><skipped message="{REASON}"/></testcase>' if skips and e.word == "skip" else "/>"
        yield f"<testcase {_naming('test_case', e)}{end}"
    yield "</testsuite>"


def junit_of_passes(count: int, attributes: str = "", inside: str = "") -> Iterator[str]:
    """A suite for each group, as most tools but pytest write."""
    yield "<testsuites>"
    for group, tests in groups(count):
        yield f'<testsuite name="{group}" tests="{len(tests)}" failures="0">\n'
        yield from (
            f"<testcase {_naming('t', e)} {attributes}>{inside}</testcase>\n" for e in tests
        )
        yield "</testsuite>\n"
    yield "</testsuites>"


def _naming(name: str, entry: Entry) -> str:
    module = f"tests.test_module_{entry.number // 40}"
    return f'classname="{module}" name="{name}_{entry.number}" time="{entry.seconds}"'


def trx(count: int) -> Iterator[str]:
    namespace = "http://microsoft.com/schemas/VisualStudio/TeamTest/2010"
    yield f'{_DECLARATION}<TestRun id="1" name="run" xmlns="{namespace}">\n<Results>\n'
    shared = Entry(0, "pass").uuid(9)
    for e in entries(count):
        error = f"<Message>{FAILURE}</Message><StackTrace>{TRACE}</StackTrace>"
        inside = e.choose("", f"<Output><ErrorInfo>{error}</ErrorInfo></Output>", "")
        yield (
            f'<UnitTestResult executionId="{e.uuid(1)}" testId="{e.uuid(2)}" testName="{e.name}" '
            f'computerName="host" duration="00:00:{e.seconds:010.7f}" startTime="{TIME}0+00:00" '
            f'endTime="{TIME}9+00:00" testType="{shared}" '
            f'outcome="{e.choose("Passed", "Failed", "NotExecuted")}" testListId="{shared}" '
            f'relativeResultsDirectory="{e.uuid(1)}">{inside}</UnitTestResult>\n'
        )
    yield "</Results>\n<TestDefinitions>\n"
    for e in entries(count):
        yield (
            f'<UnitTest name="{e.name}" storage="/project/shop.dll" id="{e.uuid(2)}">\n'
            f'<Execution id="{e.uuid(1)}" />\n<TestMethod codeBase="/project/Shop.dll" '
            f'adapterTypeName="executor://mstestadapter/v2" className="Shop.{e.group}" '
            f'name="{e.name}" />\n</UnitTest>\n'
        )
    yield "</TestDefinitions>\n<TestEntries>\n"
    for e in entries(count):
        yield f'<TestEntry testId="{e.uuid(2)}" executionId="{e.uuid(1)}" testListId="{shared}"/>\n'
    passed, failed, _ = totals(count)
    yield '</TestEntries>\n<ResultSummary outcome="Failed">'
    yield f'<Counters total="{count}" passed="{passed}" failed="{failed}"/>'
    yield "</ResultSummary>\n</TestRun>\n"


def nunit(count: int) -> Iterator[str]:
    passed, failed, skipped = totals(count)
    counters = f'total="{count}" passed="{passed}" failed="{failed}" skipped="{skipped}"'
    yield f'{_DECLARATION}<test-run id="0" result="Failed" {counters} duration="1">\n'
    yield '<test-suite type="Assembly" name="Shop.dll" result="Failed" site="Child">\n'
    for group, tests in groups(count):
        yield f'<test-suite type="TestFixture" name="{group}" fullname="Shop.{group}">\n'
        for e in tests:
            reason = f"<reason><message>{REASON}</message></reason>"
            yield (
                f'<test-case id="0-{e.number}" name="{e.name}" fullname="Shop.{group}.{e.name}" '
                f'methodname="{e.name}" classname="Shop.{group}" runstate="Runnable" '
                f'seed="{e.number}" result="{e.choose("Passed", "Failed", "Skipped")}" '
                f'start-time="{TIME}Z" end-time="{TIME}Z" duration="{e.seconds}" asserts="1">'
                f"{e.choose('', f'<failure>{_FAILURE}</failure>', reason)}</test-case>\n"
            )
        yield "</test-suite>\n"
    yield "</test-suite>\n</test-run>\n"


def xunit_net(count: int) -> Iterator[str]:
    passed, failed, skipped = totals(count)
    counters = f'total="{count}" passed="{passed}" failed="{failed}" skipped="{skipped}"'
    yield f'{_DECLARATION}<assemblies timestamp="01/01/2030 12:00:00">\n'
    yield f'<assembly name="Shop.dll" {counters} time="1">\n'
    for group, tests in groups(count):
        yield f'<collection name="Test collection for Shop.{group}">\n'
        for e in tests:
            failure = f'<failure exception-type="Xunit.Sdk.EqualException">{_FAILURE}</failure>'
            yield (
                f'<test name="Shop.{group}.{e.name}" type="Shop.{group}" method="{e.name}" '
                f'time="{e.seconds}" result="{e.choose("Pass", "Fail", "Skip")}">'
                f"{e.choose('', failure, f'<reason>{REASON}</reason>')}</test>\n"
            )
        yield "</collection>\n"
    yield "</assembly>\n</assemblies>\n"


def testng(count: int) -> Iterator[str]:
    passed, failed, skipped = totals(count)
    counters = f'total="{count}" passed="{passed}" failed="{failed}" skipped="{skipped}"'
    yield f"{_DECLARATION}<testng-results {counters}>\n"
    yield '<suite name="all" duration-ms="9"><test name="shop" duration-ms="9">\n'
    for group, tests in groups(count):
        yield f'<class name="shop.{group}">\n'
        for e in tests:
            failure = (
                f'<exception class="java.lang.AssertionError"><message>{FAILURE}</message>'
                f"<full-stacktrace>{TRACE}</full-stacktrace></exception>"
            )
            yield (
                f'<test-method signature="{e.name}()[pri:0, instance:shop.{group}@271053e1]" '
                f'started-at="{TIME[:19]}Z" name="{e.name}" finished-at="{TIME[:19]}Z" '
                f'duration-ms="{e.number % 997}" status="{e.choose("PASS", "FAIL", "SKIP")}">\n'
                f"{e.choose('', failure, '')}<reporter-output>\n</reporter-output>\n"
                f"</test-method> <!-- {e.name} -->\n"
            )
        yield "</class>\n"
    yield "</test></suite>\n</testng-results>\n"


def robot(count: int) -> Iterator[str]:
    yield f'{_DECLARATION}<robot generator="Robot 7.5.1" generated="{TIME}" rpa="false" '
    yield 'schemaversion="5">\n<suite id="s1" name="Shop" source="/project">\n'
    ending = f'<status status="FAIL" start="{TIME}" elapsed="1"/>\n</suite>\n'
    for place, (group, tests) in enumerate(groups(count), 1):
        yield f'<suite id="s1-s{place}" name="{group}" source="/project/{group}.robot">\n'
        for nth, e in enumerate(tests, 1):
            status = (
                f'<status status="{e.word.upper()}" start="{TIME}" elapsed="{e.seconds}">'
                f"{e.choose('', FAILURE, REASON)}</status>\n"
            )
            yield (
                f'<test id="s1-s{place}-t{nth}" name="{e.name}" line="{e.line}">\n'
                '<kw name="Should Be Equal" owner="BuiltIn">\n<arg>42</arg>\n<arg>42</arg>\n'
                f"<doc>Compares two values.</doc>\n{status}</kw>\n{status}</test>\n"
            )
        yield ending
    passed, failed, skipped = totals(count)
    yield f'{ending}<statistics><total><stat pass="{passed}" fail="{failed}" skip="{skipped}">'
    yield "All Tests</stat></total></statistics>\n<errors>\n</errors>\n</robot>\n"
