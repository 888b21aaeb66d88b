"""`run` above the real JavaScript runners. `nox -s runners` has the plain scenarios."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from execmatrix.producers.hooks.loaders import HOOKS
from helpers import EXECMATRIX, ROOT

pytestmark = pytest.mark.integration
AGES = pytest.mark.parametrize("age", ["old", "new"])
PASS, FAIL, SKIP, LATE = "check-passed", "assertion-failed", "declined", "deadline-exceeded"
BROKEN, UNREACHED = "setup-error", "not-reached"


def project(age, files):
    """Writes the files, and returns the start of a script that finds the runners."""
    tools = ROOT / ".nox/tools" / age
    if not tools.exists():
        pytest.skip("the runners are not installed")
    Path("node_modules").symlink_to(tools / "node_modules")
    for name, text in ({"package.json": "{}"} | files).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, "utf-8")
    return ["sh", "-c", '. "$0"; exec "$@"', str(tools / "env")]


def told(records):
    return sorted(
        (
            record.subject.id,
            record.reason.code,
            *filter(None, [record.configuration.get("attempt")]),
        )
        for record in records
        if record.subject.id != "unit"
    )


def jest_like(head="", before="beforeAll", timeout="}, 50)"):
    """The same tests for each runner that has `describe` and `it`."""
    return f"""{head}
    describe("g", () => {{
      it("passes", () => {{ assert(!process.env.EXECMATRIX_EVENTS) }});
      it("fails", () => {{ assert.strictEqual(1, 2) }});
      it.skip("skipped", () => {{}});
      it("late", async () => {{ await new Promise((go) => setTimeout(go, 500)) {timeout};
    }});
    describe("h", () => {{
      {before}(() => {{ throw new Error("broken") }});
      it("unprepared", () => {{}});
    }});"""


def usual(file):
    words = {"passes": PASS, "fails": FAIL, "skipped": SKIP, "late": LATE}
    return [(f"{file}g::{name}", word) for name, word in words.items()]


ASSERT = 'const assert = require("assert");'
FLAKY = 'let n = 0; it("flaky", () => { if (!n++) throw new Error("first") });'
FOCUSED = 'it.only("focused", () => {});\nit("hidden", () => {});'
RETRIED = [("b.test.js::flaky", "check-failed", 1), ("b.test.js::flaky", PASS, 2)]
JEST = {"package.json": '{"jest": {"transform": {}, "cacheDirectory": "<rootDir>/.cache"}}'}
STEPS = """const { Given, Before } = require("@cucumber/cucumber"); let n = 0;
Given("{word}", { timeout: 200 }, (word) => {
  require("assert")(word !== "fails" && (word !== "flaky" || n++));
  return { skipped: "skipped", late: new Promise(() => {}) }[word];
});
Before("@broken", () => { throw new Error("broken") });"""
FEATURE = """Feature: g
  Scenario: passes\n    Given passes\n  Scenario: fails\n    Given fails
  Scenario: skipped\n    Given skipped\n  Scenario: late\n    Given late
  @broken\n  Scenario: unprepared\n    Given passes
  @flaky\n  Scenario Outline: rows\n    Given <a>\n    Examples:\n      | a |\n      | flaky |
"""
CUCUMBER = {"features/a.feature": FEATURE, "features/steps.js": STEPS}
PLAYWRIGHT = 'const { test } = require("@playwright/test"), it = test, { describe } = test;'
NODE = 'const { describe, it, before, after } = require("node:test");'

MIXED = {
    # With cached timings, the second run would do without workers and show other stacks.
    "jest -w2 --no-cache --reporters=jest-junit; code=$?; cat junit.xml; echo; (exit $code)": (
        JEST
        | {
            "a.test.js": jest_like(ASSERT),
            "b.test.js": "jest.retryTimes(1);" + FLAKY,
            "c.test.js": FOCUSED,
            "d.test.js": 'require("./absent")',
        },
        [
            *usual("a.test.js::"),
            ("a.test.js::h::unprepared", BROKEN),
            *RETRIED,
            ("c.test.js::focused", PASS),
            ("c.test.js::hidden", UNREACHED),
            ("d.test.js", BROKEN),
        ],
    ),
    "vitest run --globals --allowOnly --reporter=tap-flat": (
        {
            "a.test.js": jest_like(ASSERT),
            "b.test.js": FLAKY.replace('"flaky",', '"flaky", { retry: 1 },'),
            "c.test.js": FOCUSED,
            "d.test.js": "absent()",
        },
        [
            *usual("a.test.js::"),
            ("a.test.js::h", BROKEN),
            *RETRIED,
            ("c.test.js", "incomplete"),
            ("c.test.js::focused", PASS),
            ("c.test.js::hidden", SKIP),
            ("d.test.js", BROKEN),
        ],
    ),
    "mocha --node-option no-warnings a.test.js b.test.js": (
        {
            "a.test.js": jest_like(ASSERT, "before", "}).timeout(50)"),
            "b.test.js": FLAKY.removesuffix(";") + ".retries(1)",
        },
        [
            *usual("a.test.js::"),
            ('a.test.js::h::"before all" hook', BROKEN),
            ("a.test.js::h::unprepared", UNREACHED),
            *RETRIED,
        ],
    ),
    "playwright test --reporter=list": (
        {
            "a.test.js": jest_like(ASSERT + PLAYWRIGHT, "test.beforeAll", "})").replace(
                "await new", "test.setTimeout(50); await new"
            )
        },
        [*usual("a.test.js::"), ("a.test.js::h::unprepared", BROKEN)],
    ),
    "cucumber-js --retry 1 --retry-tag-filter @flaky": (
        CUCUMBER,
        [
            *usual("features/a.feature::"),
            ("features/a.feature::g::unprepared", BROKEN),
            ("features/a.feature::g::rows::example 1", FAIL, 1),
            ("features/a.feature::g::rows::example 1", PASS, 2),
        ],
    ),
    "node --test": (
        {
            "a.test.js": jest_like(ASSERT + NODE, "before", "})").replace(
                '"late",', '"late", { timeout: 50 },'
            )
        },
        [*usual(""), ("h", BROKEN), ("h::unprepared", "cancelled")],
    ),
}


def without_times(text):
    """The lines in any order, since workers race."""
    return sorted(re.sub(r" ?\(\d+ ?ms\)|[\d.:]*\d ?m?s?", "", text).splitlines())


@AGES
@pytest.mark.parametrize("script", MIXED, ids=lambda script: script.split()[0])
def test_each_test_is_recorded_and_the_output_stays_the_same(age, script, saved):
    files, expected = MIXED[script]
    tools = project(age, files)
    plain, hooked = (
        subprocess.run(
            [*tools, *before, "sh", "-c", f"exec 2>&1; {script}; echo exit $? | tr 0-9 a-j"],
            stdout=subprocess.PIPE,
            stdin=subprocess.DEVNULL,
            text=True,
        ).stdout
        for before in ([], [*EXECMATRIX, "run", "--subject", "unit", "-o", "out.jsonl", "--"])
    )
    # After a broken hook, old Vitest leaves its tests without a result and new Vitest skips them.
    either = "a.test.js::h::unprepared" if "vitest" in script else None
    assert [one for one in told(saved()) if one[0] != either] == sorted(expected)
    assert without_times(hooked[: hooked.index("\n", hooked.rindex("\nexit ") + 1)]) == (
        without_times(plain)
    )


KNOWN = 'it("known", () => { require("assert")(false) });'
SECOND = 'it("second", () => {});'
COVERED = {
    "lib.js": "exports.unused = () => {\n  return 1;\n};",
    "a.test.js": 'require("./lib");' + KNOWN,
}
REJECTS = 'it("rejects", () => { setTimeout(() => Promise.reject(new Error("lost")), 20) });'
WAITS = 'it("waits", () => new Promise((go) => setTimeout(go, 200)));'
DIES = WAITS + 'it("dies", () => { process.kill(process.pid, "SIGKILL") });'
TWO = {"a.test.js": KNOWN + SECOND, "b.test.js": KNOWN + SECOND}
THRESHOLD = """--coverage --coverageProvider=v8 --coverageThreshold='{"global": {"lines": 100}}'"""


@pytest.mark.parametrize(
    ("script", "files", "reasons"),
    [
        ("jest -i --bail", JEST | TWO, "incomplete"),
        (f"jest {THRESHOLD}", JEST | COVERED, "threshold-exceeded"),
        ("jest", JEST | {"a.test.js": KNOWN + 'it("x", () => process.exit(1))'}, "incomplete"),
        ("jest", JEST | {"a.test.js": KNOWN + "afterAll(() => absent())"}, BROKEN),
        ("jest -w2", JEST | TWO | {"c.test.js": DIES}, "incomplete process-error"),
        (
            "vitest run --globals --bail=1",
            {"a.test.js": KNOWN + WAITS + SECOND},
            "incomplete not-reached",
        ),
        ("vitest run --globals", {"a.test.js": KNOWN + REJECTS + WAITS}, "process-error"),
        ("vitest run --globals", {"a.test.js": KNOWN + "afterEach(() => absent())"}, BROKEN),
        ("mocha --bail *.js", TWO, UNREACHED),
        ("mocha --bail --parallel -j2 *.js", TWO, "incomplete"),
        ("mocha *.js", {"a.test.js": KNOWN + REJECTS.replace("20", "300")}, "process-error"),
        ("playwright test -x", {"a.test.js": PLAYWRIGHT + KNOWN + SECOND}, UNREACHED),
        ("playwright test", {"a.test.js": PLAYWRIGHT + KNOWN + DIES}, "process-error"),
        ("cucumber-js --fail-fast", CUCUMBER, UNREACHED),
        ("node --test", {"a.test.js": NODE + KNOWN + DIES}, "process-error"),
        ("node --test", {"a.test.js": NODE + KNOWN + REJECTS}, "process-error"),
        (
            "node --test",
            {"a.test.js": NODE + KNOWN + WAITS + "it(() => process.exit())"},
            "incomplete",
        ),
        (
            "node --test --experimental-test-coverage --test-coverage-lines=100",
            COVERED | {"a.test.js": NODE + COVERED["a.test.js"]},
            "threshold-exceeded",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_trouble_does_not_hide_behind_a_failure(run, script, files, reasons):
    records = run([*project("new", files), "sh", "-c", script], subject="unit")
    assert {one[1] for one in told(records)} - {PASS, FAIL, "check-failed", SKIP} == set(
        reasons.split()
    )


INNER = """it("second", () => {
  const inner = require("child_process").spawnSync("mocha", ["inner.js"]);
  require("assert").strictEqual(inner.status, 1);
}, 60000);"""
SCRIPTS = '{"scripts": {"test": "NODE_OPTIONS=--no-warnings jest --passWithNoTests"}}'
WORKSPACES = {
    "package.json": '{"workspaces": ["a", "b", "empty"]}',
    "a/a.test.js": SECOND,
    "b/a.test.js": SECOND,
} | {f"{name}/package.json": SCRIPTS for name in ("a", "b", "empty")}
MODULES = {
    "package.json": '{"type": "module"}',
    "playwright.config.js": "export default { projects: [{ name: 'x' }, { name: 'y' }] }",
    "a.test.js": 'import { test as it } from "@playwright/test";' + SECOND,
}
SECONDS = "a.test.js::second, b.test.js::second"


@AGES
@pytest.mark.parametrize(
    ("script", "files", "names"),
    [
        ("jest -t second; jest --listTests; jest --version", JEST | TWO, SECONDS),
        ("jest", JEST | {"a.test.js": INNER, "inner.js": KNOWN}, "a.test.js::second"),
        ("npm test --workspaces", WORKSPACES, "a/a.test.js::second, b/a.test.js::second"),
        ("vitest run --globals -t second; vitest run --passWithNoTests absent", TWO, SECONDS),
        (
            "mocha --parallel -j2 -g second *.js; mocha --version; mocha --list-reporters",
            TWO,
            SECONDS,
        ),
        (
            "playwright test --list; playwright test --shard=2/2",
            MODULES,
            "a.test.js::second [y]",
        ),
        ("cucumber-js --parallel 2 --name ^passes", CUCUMBER, "features/a.feature::g::passes"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_an_honest_run_has_only_passes(age, script, files, names, saved):
    command = [
        *EXECMATRIX,
        "run",
        "--subject",
        "unit",
        "-o",
        "out.jsonl",
        "--",
        "sh",
        "-ec",
        script,
    ]
    done = subprocess.run([*project(age, files), *command], stdin=subprocess.DEVNULL)
    assert told(saved()) == [(name, PASS) for name in names.split(", ")]
    assert done.returncode == 0


@AGES
@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (NODE + KNOWN + SECOND, [("known", FAIL), ("second", PASS)]),
        (NODE + 'require("./absent")', [("node run", BROKEN)]),
        (NODE + "it(() => process.exit())", [("node run", "incomplete")]),
        (
            'for (const file of "ab") require("node:test").run({ files: [file + ".js"] }).resume()',
            [("known", FAIL), ("second", PASS)],
        ),
        (NODE + 'process.on("uncaughtException", () => {}); absent()', []),
    ],
    ids=["tests", "load-error", "exit", "run", "no-test"],
)
def test_node_test_is_seen_in_any_program(age, run, source, expected):
    tools = project(age, {"main.js": source, "a.js": NODE + KNOWN, "b.js": NODE + SECOND})
    assert told(run([*tools, "sh", "-c", "node main.js | cat"], subject="unit")) == expected


@pytest.mark.parametrize("options", ["", "--test --test-isolation=none"])
@pytest.mark.parametrize("source", [FOCUSED, 'it.only("focused", () => {})'])
def test_a_focus_that_needs_no_option_blocks_if_it_hides_a_test(run, options, source):
    tools = project("new", {"a.js": NODE + source})
    records = run([*tools, "node", *options.split(), "a.js"], subject="unit")
    assert told(records) == [("focused", PASS)] + [("node run", "incomplete")] * (source is FOCUSED)


@pytest.mark.parametrize(
    ("option", "source", "added"),
    [
        ("", KNOWN + SECOND, [("sh", "check-failed")]),
        ("--dry-run", SECOND, [("mocha run", "no-checks")]),
        ("", FOCUSED, [("a.js::hidden", UNREACHED)]),
        ("--retries 1", FLAKY, [("a.js::flaky", "check-failed", 1), ("a.js::flaky", PASS, 2)]),
    ],
)
def test_hooks_add_what_a_report_is_silent_about(run, option, source, added):
    tools = project("new", {"a.js": source})
    records = run([*tools, "sh", "-c", f"mocha {option} -R tap a.js > r.tap"], report="r.tap")
    assert told(one for one in records if not one.origin) == added


@AGES
@pytest.mark.parametrize(
    ("source", "is_focused"),
    [
        ('describe("d", () => { it.only("a", () => {}) })', True),
        ('it("a", { only: true }, () => {})', True),
        ('it("it.only(", () => {}) // it.only(\nit.skip("b", () => {})', False),
    ],
)
def test_a_focus_of_vitest_shows_however_it_is_written(age, run, source, is_focused):
    tools = project(age, {"a.test.js": SECOND + source})
    records = run([*tools, "vitest", "run", "--globals", "--allowOnly"])
    assert any(one.reason.code == "incomplete" for one in records) == is_focused


def test_mocha_dies_while_it_is_loaded(run):
    tools = project("new", {"x/mocha/bin/mocha.js": 'require("absent")'})
    records = run([*tools, "sh", "-c", "node x/mocha/bin/mocha.js | cat"], subject="unit")
    assert told(records) == [("mocha run", BROKEN)]


@AGES
def test_playwright_keeps_the_reporter_in_the_users_variable(age, run):
    mine = """export default class {
      onBegin(config) { this.config = config }
      onEnd() { writeFileSync("told", JSON.stringify([this.config, process.argv])) }
    }
    import { writeFileSync } from "fs";"""
    tools = project(age, MODULES | {"mine.js": mine})
    script = "PW_TEST_REPORTER=$PWD/mine.js playwright test --project=x"
    records = run([*tools, "sh", "-c", script], subject="unit")
    assert told(records) == [("a.test.js::second [x]", PASS)]
    assert str(HOOKS) not in Path("told").read_text()


@AGES
def test_node_test_keeps_the_ids_of_its_tap(age, run):
    names = 'describe(" a # b ", () => { it("c\\\\d\\ne", (t) => t.test("f")); it.todo("t") })'
    tools = project(
        age, {"a.test.js": NODE + names, "plain.test.js": "", "b.test.js": NODE + SECOND}
    )
    tap = run([*tools, "node", "--test", "--test-reporter=tap"], format="tap", profile="none")
    hooked = run([*tools, "node", "--test"], subject="unit")
    assert told(hooked) == told(tap)
    assert len(tap) == 4


def test_a_folder_of_hooks_with_spaces_in_a_project_of_modules(monkeypatch):
    tools = project("new", {"package.json": '{"type": "module"}', "a.cjs": SECOND})
    preload = (
        shutil.copytree(HOOKS / "node", Path("my hooks").absolute()) / "execmatrix-preload.cjs"
    )
    Path("my events").mkdir()
    monkeypatch.setenv("EXECMATRIX_EVENTS", str(Path("my events").absolute()))
    monkeypatch.setenv("NODE_OPTIONS", f'--require "{preload}"')
    subprocess.run([*tools, "sh", "-ec", "node -e 0; npm --version; mocha a.cjs"], check=True)
    [events] = Path("my events").iterdir()
    assert '"word":"pass"' in events.read_text()


def test_a_program_under_the_permission_model_is_left_alone():
    tools = project("new", {"a.js": "process.exit(/preload/.test(process.env.NODE_OPTIONS) * 1)"})
    command = [*EXECMATRIX, "run", "-o", "out.jsonl", "--", "node", "--permission", "a.js"]
    assert subprocess.run([*tools, *command]).returncode == 0
