import json
import re
import tracemalloc

import pytest

import execmatrix

OK = '<testsuite><testcase name="unit"/></testsuite>'
BAD = '<testsuite><testcase name="it"><failure/></testcase></testsuite>'
TAP = "1..1\r\nnot ok 1\r\n"
GO = '{"Action":"fail","Package":"p","Test":"T"}\r\n{"Action":"fail","Package":"p"}\r\n'
LOG = "Downloading one more dependency\n" * 20_000
CLAIMS = '[[claim]]\nid = "c"\nstatement = "It works."\nevidence = ["unit"]\n'
PADDING = {f"key {n}": list(range(50)) for n in range(2000)}


def fill(folder, files):
    for name, content in {"unit.xml": OK, **files}.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        content = content if isinstance(content, str | bytes) else json.dumps(content)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def read(folder, files, **options):
    records = execmatrix.adapt(fill(folder, files), **options)
    return sorted(record.outcome for record in records), " ".join(map(str, records.problems))


def cases(table):
    return pytest.mark.parametrize("name", table)


READ = {
    ".reports/it.xml": BAD,
    ".tox/py311/log/junit.xml": BAD,
    "target/nextest/ci/junit.xml": BAD,
    "lib/it.xml": BAD,
    ".cache/junit.xml": BAD,
    ".cache/test-results/it.xml": BAD,
    ".output": TAP,
    "coverage.xml": BAD,
    "late-tap.log": LOG + TAP,
    "late-go.log": LOG + GO,
    "json-first.log": '{"level": 30}\n' * 30_000 + TAP,
    "xml-first.log": 'sent:\n<?xml version="1.0"?><order/>\n' + TAP,
    "warning-first.log": "<stdin>:1: warning\n" + TAP,
    "command-first.log": '["make", "all"] started\n' + TAP,
    "tap.txt": TAP.encode("utf-16"),
    "big-endian.txt": (LOG + TAP).encode("utf-16-be"),
    "go.json": GO.encode("utf-16"),
    "keys-last.json": PADDING
    | {
        "version": "2.1.0",
        "runs": [
            {
                "results": [{"level": "error", "message": {"text": "m"}}],
                "tool": {"driver": {"name": "a"}},
            }
        ],
    },
}


@cases(READ)
def test_a_report_is_found(tmp_path, name):
    marks = {".tox/py311/pyvenv.cfg": "", ".tox/CACHEDIR.TAG": "", "target/CACHEDIR.TAG": ""}
    outcomes, problems = read(tmp_path, marks | {name: READ[name]})
    assert ("fail" in outcomes, problems) == (True, "")


def test_a_log_hides_no_report_in_another_encoding(tmp_path):
    assert "unresolved" in read(tmp_path, {"a.log": LOG.encode("utf-16") + TAP.encode()})[0]


UNREAD = {
    "Boost.Test": "<TestLog><TestSuite/></TestLog>".encode("utf-16"),
    "Checkstyle": 'npm notice\n<?xml version="1.0"?><checkstyle version="4.3"/>',
    "Cppcheck": '<results version="2">\n <cppcheck version="2.13"/></results>',
    "Cucumber JSON": [{"keyword": "Feature", "elements": [PADDING]}],
    "cargo test JSON": '{"reason":"build-finished"}\n{ "type": "suite", "event": "started" }\n',
    "Allure": {"uuid": "1", "name": "a", "status": "broken"},
    "pytest-json-report": {"created": 1.5, "exitcode": 1, "summary": {"failed": 1}},
    "ESLint": [{"filePath": "a.js", "messages": [{"ruleId": "semi"}]}] * 2000,
    "Semgrep": {"errors": [], "paths": {"scanned": []}, "results": []},
    "Bandit": {"errors": [], "metrics": PADDING | {"_totals": {}}, "results": []},
    "Bandit CSV": "filename,test_name,test_id,issue_severity,issue_confidence\r\n",
    "Bandit text": "Test results:\n>> Issue: [B307:blacklist] Use of eval\n",
    "Reviewdog": {"diagnostics": [], "severity": "WARNING", "source": {"name": "ruff"}},
    "Mochawesome": {"stats": {"passes": 0, "passPercent": 0}, "results": [{"tests": []}]},
    "json-stream": '["start",{"total":1}]\n["fail",{"title":"a"}]\n',
    "pytest-csv": "id,module,name,file,doc,markers,status,message,duration\n",
    "JSLint": '<jslint><file name="a.js"><issue line="1"/></file></jslint>',
    "detect-secrets": {"version": "1.5.0", "plugins_used": [], "results": {}},
    "Trivy": {"SchemaVersion": 2, "ArtifactName": "."},
    "Grype": {"matches": [], "descriptor": {"name": "grype"}},
    "npm audit": {"auditReportVersion": 2, "vulnerabilities": {}},
    "GitLab security": {"version": "15.0.7", "vulnerabilities": [], "scan": {}},
    "GitLab code quality": [{"description": "a", "fingerprint": "1", "location": {}}],
    "solver": "unsat\nsat\n",
    "SPIN": "Full statespace search\nState-vector 28 byte, depth reached 9, errors: 1\n",
    "CTRF inside a log": 'done\n{\n  "reportFormat": "CTRF"\n}',
}


@cases(UNREAD)
def test_a_report_that_cannot_be_read_blocks_with_advice(tmp_path, name):
    outcomes, problems = read(tmp_path, {"output": UNREAD[name]})
    assert outcomes == ["pass", "unresolved"]
    assert name in problems.rpartition("output: ")[2]
    assert "--ignore" in problems


DOWNLOADS = {
    "it.xml": "<!DOCTYPE html><html>404</html>",
    "s3.xml": '<?xml version="1.0"?>\n<Error><Code>AccessDenied</Code></Error>',
    "go.json": "<html><head><title>502 Bad Gateway</title></head></html>",
    "tap.txt": "<html><body>Sign in</body></html>",
    "unit.jsonl": {"message": "Not Found", "documentation_url": "https://x.test", "status": "404"},
    "scan.json": {"errors": [{"status": 404, "message": "Could not find it"}]},
    "lint.json": {"type": "about:blank", "title": "Forbidden", "status": 403},
    "text.json": "404: Not Found",
    "scan.yaml": "errors: []\ngenerated_at: '2027-01-02T14:36:13Z'\nmetrics: {}\n",
    "results.json": '{"a": 1,}',
    "garbled.json": '{"a": "http://x" 1 2, "b": [1,]\0}',
    "cut.json": '{"url": "http://x',
    "unit.ndjson": "",
    "logs/test-results.jsonl": "",
    "it.json": {"error": "Something went wrong"},
    "unit.tar.zst": b"\x28\xb5\x2f\xfd\0",
    "junit.xml": {"anything": "else"},
    "TEST-shop.CartTest.xml": "<anything/>",
}


@cases(DOWNLOADS)
def test_an_error_page_under_a_reports_name_blocks(tmp_path, name):
    assert read(tmp_path, {name: DOWNLOADS[name]})[0] == ["pass", "unresolved"]


HONEST = {
    ".git/rr-cache/it.xml": BAD,
    "web/node_modules/a/test/it.xml": BAD,
    "env/pyvenv.cfg": "home = /usr/bin",
    "env/share/a/it.xml": BAD,
    ".mypy_cache/3.11/a.json": "",
    "build-cache/CACHEDIR.TAG": "",
    "build-cache/it.xml": BAD,
    ".vscode/settings.json": "{ // a comment\n}",
    "tsconfig.json": '{"a": 1, // a comment\n}',
    ".coverage": b"SQLite format 3\0\x10\0\1\1\nnot ok 1\n",
    "unit-tests": b"\x7fELF\2\1\1\0\nnot ok %d\n",
    "coverage/lcov.info": "TN:\nSF:a.js\nend_of_record\n",
    "coverage/coverage-final.json": '{"a.js": {"s": ',
    "coverage/index.html": "<!DOCTYPE html><html>",
    "jacocoTestReport.xml": '<!DOCTYPE report PUBLIC "-//JACOCO//DTD" "report.dtd"><report/>',
    "test-results/.last-run.json": {"status": "passed", "failedTests": []},
    ".cache/pre-commit/repo/it.xml": BAD,
    ".eslintrc": '{\n"rules": {"a": 0,\n},\n}',
    "biome.json": '// settings\n{"a": 1}',
    "chart/t.json": "{{ .Values.x }}",
    "chart/u.json": '{"port": {{ .Values.port }}}',
    "ci.yml": "run: |\n  not ok 1 - quoted\n",
    "en.json": {"error": "Something went wrong", "message": "Hello"},
    "locales/it.json": {"error": "Errore"},
    "app.jsonl": "",
    "app.tar.zst": b"\x28\xb5\x2f\xfd\0",
    "deploy.log": "ok 200 GET /\nok 200 GET /cart\n",
    "health.log": LOG + "ok\n",
    "service.log": '{"message": "started"}\n{"Time": "10:00", "error": "no route"}\n',
    "terraform.log": 'policy:\n{"Effect": "Allow", "Action": "s3:GetObject"}\n',
    "soap.log": 'got:\n<?xml version="1.0"?><Error>retrying</Error>\n',
    "LICENSE": "<!-- generated -->\nPermission is granted",
    "fonts.dtd": '<?xml version="1.0"?>\n<!ELEMENT font EMPTY>',
    "command.log": '["make", "all"] started\n',
    "page": "<!DOCTYPE html><html>",
    "arm.xml": '<robot name="arm"/>',
    "assembly.xml": "<assembly><id>bin</id></assembly>",
    "commit.json": {"message": "Fix it", "author": "a"},
    "sbom.json": {"bomFormat": "CycloneDX", "components": [PADDING]},
}


@pytest.mark.parametrize(
    ("name", "content"), [("a.jsonl", ""), ("a.json", "no"), ("a.log", "ok 1 GET\n"), ("a.zip", "")]
)
def test_what_blocks_and_may_be_no_report_is_named_with_a_way_out(tmp_path, cli, name, content):
    fill(tmp_path / "d", {name: content})
    blocked = cli("gate", "d")
    assert blocked.returncode != 0
    assert re.search(rf"d/{name}\b.*--ignore", blocked.stderr)
    assert cli("gate", "d", "--ignore", name).returncode == 0


def test_an_honest_folder_stays_green(tmp_path):
    assert read(tmp_path, HONEST) == (["pass"], "")


@pytest.mark.parametrize("wrap", [lambda a: a, lambda a: [[a]], lambda a: {"results": {"a": a}}])
def test_memory_does_not_grow_with_json_that_is_passed_over(tmp_path, wrap):
    text = json.dumps(wrap({f"/src/{n}.js": {"s": ["x" * 50] * 50} for n in range(5000)}))
    fill(tmp_path, {"large.json": text})
    tracemalloc.start()
    try:
        assert read(tmp_path, {}) == (["pass"], "")
        assert tracemalloc.get_traced_memory()[1] < len(text) / 3
    finally:
        tracemalloc.stop()
    assert "cut off" in read(tmp_path, {"large.json": text[:-1]})[1]


@pytest.mark.parametrize("pattern", ["*.trx", "**/*.trx", "old", "old/", "job/old/*", "old/**"])
def test_a_pattern_passes_over_more(tmp_path, pattern):
    files = {"job/old/a.trx": UNREAD["Boost.Test"], "job/older.xml": BAD}
    assert read(tmp_path, files, ignore=[pattern]) == (["fail", "pass"], "")


def test_a_pattern_hides_neither_a_named_file_nor_that_nothing_is_left(tmp_path):
    assert read(tmp_path, {}, ignore="*")[0] == ["unresolved"]
    assert [r.outcome for r in execmatrix.adapt(tmp_path / "unit.xml", ignore=["*"])] == ["pass"]
    with pytest.raises(execmatrix.ExecmatrixError, match="empty"):
        execmatrix.adapt(tmp_path, ignore=[""])


@pytest.mark.parametrize(
    "command",
    [
        "adapt",
        "gate",
        "summary",
        "baseline",
        "preview",
        "export --to tap",
        "claims --claims c.toml",
    ],
)
def test_every_command_takes_both_options(cli, tmp_path, command):
    fill(tmp_path / "d", {"a.trx": UNREAD["Boost.Test"], "two.tap": "1..2\nok 1\nok 2\n"})
    first, _ = execmatrix.adapt(tmp_path / "d/two.tap")
    (tmp_path / "d/two.tap").unlink()
    execmatrix.write_records([first], tmp_path / "d/part.jsonl")
    (tmp_path / "c.toml").write_text(CLAIMS)
    refused = cli(*command.split(), "d", "--ignore", "*.trx")
    assert (refused.returncode, "--filtered" in refused.stderr) == (2, True)
    assert cli(*command.split(), "d", "--ignore", "*.trx", "--filtered").returncode == 0


def test_a_summary_is_accounted_for_by_the_reports_beside_it(tmp_path):
    summary = "<failsafe-summary><completed>1</completed><errors>{}</errors></failsafe-summary>"
    assert read(tmp_path, {"failsafe-summary.xml": summary.format(0)}) == (["pass"], "")
    assert read(tmp_path, {"failsafe-summary.xml": summary.format(1)})[0] == ["pass", "unresolved"]
