// The listener for Playwright: a reporter, which PW_TEST_REPORTER adds to the user's.
"use strict";

const path = require("path");
const events = require("./events.cjs");

const { guarded, messageOf, nameOf, seconds, write } = events;
const RUNS_NO_TEST = /^(--list|--help|-h|--ui(-host|-port)?)(=|$)/;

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

class Reporter {
  constructor() {
    delete process.env.PW_TEST_REPORTER;
    events.leaveEnvironment();
  }

  printsToStdio() {
    return false;
  }
}

const LISTENERS = {
  onBegin(config, suite) {
    rootDir = config.rootDir;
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

Reporter.listen = (program) => {
  const { env } = process;
  // The variable has room for one reporter, and the user's comes first.
  if (process.argv[2] !== "test" || env.PW_TEST_REPORTER) return;
  events.start("playwright", events.versionAt(program), { workers: "playwright" });
  if (events.hasArgument(RUNS_NO_TEST) || env.PWTEST_WATCH) events.withdraw();
  else env.PW_TEST_REPORTER = __filename;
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
};

module.exports = Reporter;
