// The listener for Mocha, which takes one reporter only. It listens to the runner's events itself.
"use strict";

const events = require("./events.cjs");
const { onLoad, watch } = require("./patches.cjs");

const { guarded, messageOf, nameOf, seconds, write } = events;
const LISTS = /^(--version|-V|--help|-h|--list-(reporters|interfaces))$/;

// A test may change its title as it runs.
const names = new WeakMap();

function name(runnable) {
  const first = (runnable.retriedTest && runnable.retriedTest()) || runnable;
  if (!names.has(first)) {
    const titles = runnable.titlePath();
    // A hook's title ends in that of whichever test was near.
    if (runnable.type === "hook") titles.push(titles.pop().replace(/ (for|in) ".*"$/s, ""));
    names.set(first, nameOf(runnable.file, titles));
  }
  return names.get(first);
}

function selectedTests({ suite, options: { grep, invert } }) {
  const tests = [];
  suite.eachTest((test) => {
    if (!grep || test.fullTitle().search(grep) >= 0 !== Boolean(invert)) tests.push(test);
  });
  return tests;
}

function listenToRunner(runner, mocha) {
  let underWay;
  const on = (event, listener) => runner.on(event, guarded(listener));
  const result = (word, test, fields) => {
    const retry = test.type === "test" ? test.currentRetry() : 0;
    const attempt = retry || word === "retry" ? retry + 1 : undefined;
    const { file, duration } = test;
    write("result", {
      test: name(test),
      word,
      file,
      attempt,
      duration: seconds(duration),
      ...fields,
    });
    underWay = undefined;
  };
  let all;
  watch(mocha.suite, "filterOnly", {
    before: () => (all = selectedTests(mocha)),
    after() {
      const kept = new Set(selectedTests(mocha));
      for (const test of all)
        if (!kept.has(test)) result(test.isPending() ? "pending" : "unfocused", test);
    },
  });
  // Mocha hands a rejection on to the process, where it is lost if nobody else listens.
  watch(process, "emit", {
    before([event, reason]) {
      const isLost = event === "unhandledRejection" && !process.listenerCount(event);
      if (isLost) write("error", { word: "unhandled", message: messageOf(reason) });
    },
  });
  on("start", () => write("plan", { tests: selectedTests(mocha).map(name) }));
  on("test", (test) => write("begin", { test: name((underWay = test)) }));
  on("pass", (test) => result("pass", test));
  on("pending", (test) => result("pending", test));
  on("retry", (test, error) => result("retry", test, { message: messageOf(error) }));
  on("fail", (runnable, error) => {
    const message = messageOf(error);
    if (runnable.type)
      result("fail", underWay && runnable.type === "hook" ? underWay : runnable, {
        phase: runnable.type,
        message,
      });
    else write("error", { word: "unhandled", message });
  });
  on("end", () => {
    // In parallel mode nobody knows the tests of the files that were left out.
    const { bail, parallel } = mocha.options;
    if (bail && parallel && runner.failures) write("error", { word: "stopped", message: "--bail" });
  });
}

/** Mocha may start itself again with options for Node. The process that runs tests comes here. */
function patchHelpers(helpers, program) {
  const failed = (error) => {
    write("error", { word: "exception", message: messageOf(error) });
    events.finish();
  };
  watch(helpers, "handleRequires", {
    before() {
      if (!process.env.EXECMATRIX_EVENTS) return;
      events.start("mocha", events.versionAt(program));
      if (events.hasArgument(LISTS)) events.withdraw();
    },
    failed,
  });
  watch(helpers, "runMocha", {
    before([mocha, options]) {
      if (options.watch) return events.withdraw();
      if (options.dryRun) write("start", { runner: "mocha", options: { "dry-run": true } });
      let runner;
      const ended = (done) => (failures) => {
        if (failures > runner.failures)
          write("error", { word: "exception", message: "a global fixture failed" });
        events.finish();
        return done(failures);
      };
      watch(mocha, "run", {
        before: (values) => (values[0] = ended(values[0])),
        after: (made) => listenToRunner((runner = made), mocha),
      });
    },
    failed,
  });
}

exports.listen = (program) => {
  // The mark waits until this process has proved to be more than a launcher of another.
  const dying = (error) => events.startDying("mocha", events.versionAt(program), error);
  process.on("uncaughtExceptionMonitor", guarded(dying));
  onLoad([/\/mocha\/lib\/cli\/run-helpers\.c?js$/, (helpers) => patchHelpers(helpers, program)]);
};
