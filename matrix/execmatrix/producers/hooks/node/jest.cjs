// The listener for Jest. Only jest-circus's events, in the workers, show focus, hooks and attempts.
"use strict";

const events = require("./events.cjs");
const { onLoad, watch, watched } = require("./patches.cjs");

const { guarded, messageOf, nameOf, seconds, write } = events;
const RUNS_NO_TEST = ["watch", "watchAll", "listTests", "collectTests", "showConfig", "clearCache"];
// On a file's result, on its way from the worker: the tests that were heard to fail.
const HEARD = "execmatrixHeard";
const CIRCUS = [
  /\/jest-circus\/(build\/)?runner\.js$/,
  (run) => (run.default ? { default: watchedCircus(run.default) } : watchedCircus(run)),
];

function projectOf({ displayName }) {
  return displayName && (displayName.name || displayName);
}

function lineage(block) {
  return block.parent ? [...lineage(block.parent), block] : [];
}

function circusListener(config, environment, file, failed) {
  const brokenHooks = new Set();
  const titles = (test) => lineage(test).map((block) => block.name);
  const name = (test) => nameOf(file, titles(test), projectOf(config));
  const result = (test, fields) => {
    const after = config.testLocationInResults && test.asyncError.stack.split(`${file}:`)[1];
    write("result", { test: name(test), file, line: parseInt(after, 10) || undefined, ...fields });
  };
  const isSelected = (test, { testNamePattern }) =>
    !testNamePattern || titles(test).join(" ").search(testNamePattern) >= 0;

  function done(test, { describeRetryOptions }) {
    const mayRetry = () =>
      environment.global[Symbol.for("RETRY_TIMES")] > 0 || (describeRetryOptions || {}).size > 0;
    const isRetried = test.invocations > 1 || (test.errors.length && mayRetry());
    const facts = {
      attempt: isRetried ? test.invocations : undefined,
      duration: seconds(test.duration),
    };
    const errors = test.errors.map((error) => (Array.isArray(error) ? error : [error]));
    if (!errors.length)
      return result(test, { word: test.failing ? "failing" : "passed", ...facts });
    failed.push(name(test));
    for (const phase of ["test", "hook"]) {
      const error = errors.find(([, place]) => brokenHooks.has(place) === (phase === "hook"));
      if (error) result(test, { word: "failed", phase, message: messageOf(error[0]), ...facts });
    }
  }

  return guarded(({ name: event, test, hook }, state) => {
    if (event === "hook_failure") brokenHooks.add(hook.asyncError);
    else if (event === "test_fn_start") write("begin", { test: name(test) });
    else if (event === "test_done") done(test, state);
    else if (event === "test_todo") result(test, { word: "todo" });
    else if (event === "test_skip" && isSelected(test, state)) {
      const isMeant = lineage(test).some(({ mode }) => mode === "skip" || mode === "todo");
      result(test, { word: state.hasFocusedTests && !isMeant ? "unfocused" : "pending" });
    }
  });
}

let fileUnderWay;

function watchedCircus(runFile) {
  let failed;
  return watched(runFile, {
    before([, config, environment, , file]) {
      [fileUnderWay, failed] = [file, []];
      const ours = circusListener(config, environment, file, failed);
      const theirs = environment.handleTestEvent;
      environment.handleTestEvent = function (event, state) {
        // Theirs may still skip or fail the test.
        const promised = theirs && theirs.call(this, event, state);
        const tell = () => void ours(event, state);
        return promised && promised.then ? promised.then(tell) : tell();
      };
    },
    after(result) {
      fileUnderWay = undefined;
      result[HEARD] = failed;
    },
    failed: () => (fileUnderWay = undefined),
  });
}

/** What the events did not tell: all, under another test runner than jest-circus. */
function fileEnded(ended) {
  const { testFilePath: file, testExecError, [HEARD]: heard } = ended;
  const project = projectOf(ended);
  delete ended[HEARD];
  for (const one of ended.testResults) {
    if (heard && one.status !== "failed") continue;
    const test = nameOf(file, [...one.ancestorTitles, one.title], project);
    if (heard && heard.includes(test)) continue;
    const message = one.status === "failed" ? messageOf(one.failureMessages[0]) : undefined;
    const line = (one.location && one.location.line) || undefined;
    write("result", {
      test,
      word: one.status,
      message,
      file,
      line,
      duration: seconds(one.duration),
    });
  }
  if (testExecError) {
    const message = messageOf(testExecError);
    write("result", {
      test: nameOf(file, [], project),
      word: "failed",
      phase: "file",
      message,
      file,
    });
  }
}

exports.listen = (program) => {
  let totals;
  let endedFiles = 0;
  const atExit = () => {
    const left = totals ? totals.numTotalTestSuites - endedFiles : 0;
    if (left > 0)
      write("error", { word: "stopped", message: `test files that did not end: ${left}` });
    // After --bail, Jest exits without returning.
    if (totals) events.finish();
  };
  const version = program.includes("react-scripts") ? undefined : events.versionAt(program);
  events.start("jest", version, { workers: "jest", atExit });
  if (events.hasArgument(/^(--version|-v|--help|-h|--init)$/)) return events.withdraw();

  const core = ({ runCLI }) => ({
    runCLI: watched(runCLI, {
      before: ([options]) => RUNS_NO_TEST.some((name) => options[name]) && events.withdraw(),
      after: events.finish,
      failed(error) {
        write("error", { word: "exception", message: messageOf(error) });
        events.finish();
      },
    }),
  });
  const results = ({ addResult, makeEmptyAggregatedTestResult: makeTotals }) => ({
    makeEmptyAggregatedTestResult: watched(makeTotals, { after: (made) => (totals = made) }),
    addResult: watched(addResult, {
      before([, ended]) {
        endedFiles += 1;
        fileEnded(ended);
      },
    }),
  });
  const reporters = ({ CoverageReporter }) =>
    watch(CoverageReporter.prototype, "onRunComplete", {
      after() {
        if (this.getLastError()) write("error", { word: "coverage" });
      },
    });
  onLoad(
    CIRCUS,
    [/\/@jest\/core\/build\/(index|jest)\.js$/, core],
    [/\/@jest\/test-result\/build\/index\.js$/, results],
    [/\/@jest\/reporters\/build\/index\.js$/, reporters],
  );
};

exports.listenInWorker = (eventsFile) => {
  if (!/jest-worker.*(process|thread)Child\.js$/.test(process.argv[1])) return;
  events.open(eventsFile);
  events.leaveEnvironment();
  onLoad(CIRCUS);
  // Jest gives the file to a new worker, and keeps quiet if it passes there.
  process.on("exit", () => {
    const file = fileUnderWay;
    if (file) write("result", { test: file, word: "exited", file });
  });
};
