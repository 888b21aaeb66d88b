// The listener for Playwright: a reporter, which PW_TEST_REPORTER adds to the user's.
"use strict";

const { existsSync, readFileSync } = require("fs");
const path = require("path");
const events = require("./events.cjs");
const { onLoad, watched } = require("./patches.cjs");

const { guarded, messageOf, nameOf, seconds, write } = events;
const RUNS_NO_TEST = /^(--list|--help|-h|--ui(-host|-port)?)(=|$)/;
const ADD_US = `--add-reporter=${__filename}`;

let rootDir;

function name(test) {
  const [, project, file, ...titles] = test.titlePath();
  return nameOf(path.resolve(rootDir, file), titles, project);
}

function isFocused(node) {
  return Boolean(node) && (node._only || isFocused(node.parent));
}

function phaseOf(test, { status, steps, errors }) {
  if (status === test.expectedStatus) return "expected";
  const first = errors.length && errors[0].message;
  // Older releases also put a test's own error on the step that groups the hooks after it.
  const hooks = steps.flatMap((group) => (group.category === "hook" ? group.steps : []));
  return hooks.some(({ error }) => error && error.message === first) ? "hook" : "test";
}

function remove(list, isOurs) {
  const place = Array.isArray(list) ? list.findIndex(isOurs) : -1;
  if (place >= 0) list.splice(place, 1);
}

class Reporter {
  constructor() {
    if (process.env.PW_TEST_REPORTER === __filename) delete process.env.PW_TEST_REPORTER;
    remove(process.argv, (word) => word === ADD_US);
    events.leaveEnvironment();
  }

  printsToStdio() {
    return false;
  }
}

const LISTENERS = {
  onBegin(config, suite) {
    rootDir = config.rootDir;
    // The user's reports may quote these.
    remove(config.reporter, ([file]) => file === __filename);
    remove(config.argv, (word) => word === ADD_US);
    const tests = suite.allTests();
    write("plan", { tests: tests.map(name) });
    if (tests.some(isFocused)) write("error", { word: "only" });
  },
  onTestBegin: (test) => write("begin", { test: name(test) }),
  onTestEnd(test, result) {
    const phase = phaseOf(test, result);
    const isRetried = result.retry > 0 || (test.retries > 0 && phase !== "expected");
    const reason = test.annotations.find(({ type }) => type === "skip" || type === "fixme");
    write("result", {
      test: name(test),
      word: result.status,
      phase,
      message: result.error
        ? messageOf(result.error)
        : reason && reason.description && String(reason.description),
      attempt: isRetried ? result.retry + 1 : undefined,
      duration: seconds(result.duration),
      file: test.location.file,
      line: test.location.line || undefined,
    });
  },
  onError: (error) => write("error", { word: "exception", message: messageOf(error) }),
  onEnd({ status }) {
    if (status !== "passed" && status !== "failed") write("error", { word: status });
    events.finish();
  },
};
for (const [event, listener] of Object.entries(LISTENERS))
  Reporter.prototype[event] = guarded(listener);

/** A function that adds our reporter, if there is a way. The variable has room for only one. */
function wayIn(program) {
  const { env, argv } = process;
  if (env.PW_TEST_REPORTER === __filename) return () => {};
  if (!env.PW_TEST_REPORTER) return () => (env.PW_TEST_REPORTER = __filename);
  const root = path.dirname(require.resolve("playwright/package.json", { paths: [program] }));
  const lib = (file) => path.join(root, "lib", file);
  if (existsSync(lib("runner/reporters.js"))) {
    const after = (reporters) =>
      reporters.push(require(lib("reporters/reporterV2.js")).wrapReporterAsV2(new Reporter()));
    const patch = (found) => ({ createReporters: watched(found.createReporters, { after }) });
    return () => onLoad([/\/playwright\/lib\/runner\/reporters\.js$/, patch]);
  }
  const hasOption = readFileSync(lib("program.js"), "utf8").includes("--add-reporter");
  const isFree = !events.hasArgument(/^--add-reporter/) && !__filename.includes(",");
  if (hasOption && isFree) return () => argv.splice(3, 0, ADD_US);
}

Reporter.listen = (program) => {
  const { env } = process;
  const addReporter = process.argv[2] === "test" && wayIn(program);
  if (!addReporter) return;
  events.start("playwright", events.versionAt(program), { workers: "playwright" });
  if (events.hasArgument(RUNS_NO_TEST) || env.PWTEST_WATCH) events.withdraw();
  else addReporter();
};

/** In a project of ES modules, older releases start themselves again with a loader. */
Reporter.listenInWorker = (eventsFile) => {
  const { env, argv } = process;
  if (!require("worker_threads").isMainThread || !/playwright.lib.(cli|program)\.js$/.test(argv[1]))
    return;
  events.open(eventsFile);
  events.withdraw();
  env.EXECMATRIX_EVENTS = path.dirname(eventsFile);
  events.start("playwright", events.versionAt(argv[1]));
  wayIn(argv[1])();
};

module.exports = Reporter;
