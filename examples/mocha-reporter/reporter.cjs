// A Mocha reporter that writes execution-result/v1 records, one for each test and attempt.
//   mocha --reporter ./reporter.cjs --reporter-option output=results.jsonl
const { randomUUID } = require("node:crypto");
const { rmSync, writeFileSync } = require("node:fs");

// The status, stage and `ran` that the contract lists for each reason.
const OUTCOMES = {
  "check-passed": ["pass", "checked", true],
  "check-failed": ["fail", "checked", true],
  "deadline-exceeded": ["timeout", "launched", true],
  "setup-error": ["tool-error", "launched", true],
  disabled: ["skip", "planned", false],
  "no-checks": ["skip", "launched", false],
};

function record(id, code, message = null) {
  const [status, stage, ran] = OUTCOMES[code];
  return {
    schemaVersion: "execution-result/v1",
    resultId: randomUUID(),
    producer: { id: "example-mocha-reporter", version: "1.0.0" },
    subject: { id, kind: "test", revision: null },
    status,
    stage,
    ran,
    required: true,
    reason: { code, message },
    startedAt: null,
    completedAt: null,
    durationMs: null,
    exitCode: null,
    signal: null,
    tool: { id: "mocha", version: null, source: null },
    inputDigests: {},
    outputDigest: null,
    configuration: {},
    resourceLimits: { timeoutMs: null },
    assumptions: [],
    limitations: [],
    artifactStatus: "real",
    origin: null,
  };
}

function reasonFor(test, error) {
  if (error.code === "ERR_MOCHA_TIMEOUT") return "deadline-exceeded";
  return test.type === "hook" ? "setup-error" : "check-failed";
}

module.exports = function RecordsReporter(runner, options) {
  const output = options.reporterOption?.output ?? "results.jsonl";
  const records = [];
  const add = (test, code, message) => records.push(record(test.fullTitle(), code, message));
  const addFailure = (test, error) => add(test, reasonFor(test, error), String(error.message) || null);

  // A run that dies must leave no file, so an earlier one goes now and this one comes last.
  rmSync(output, { force: true });
  if (runner.suite.hasOnly()) records.push(record("mocha", "disabled", ".only hides other tests"));

  runner.on("pass", (test) => add(test, options.dryRun ? "disabled" : "check-passed"));
  runner.on("pending", (test) => add(test, "disabled"));
  runner.on("fail", addFailure);
  runner.on("retry", addFailure);
  runner.on("end", () => {
    if (records.length === 0) records.push(record("mocha", "no-checks"));
    writeFileSync(output, records.map((each) => JSON.stringify(each) + "\n").join(""));
  });
};
