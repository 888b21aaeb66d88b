// The listener for node:test. Node's options are read before any preload, so it cannot be a
// reporter; it listens to the stream that reporters get.
"use strict";

const { appendFileSync, existsSync, readFileSync } = require("fs");
const path = require("path");
const { Readable } = require("stream");
const events = require("./events.cjs");

const { guarded, messageOf, seconds, write } = events;
const ESCAPES = { "\b": "\\b", "\f": "\\f", "\t": "\\t", "\n": "\\n", "\r": "\\r", "\v": "\\v" };

function withSlashes(file) {
  return file.split(path.sep).join("/");
}

function hasOption(pattern) {
  return [...process.execArgv, ...(process.env.NODE_OPTIONS || "").split(" ")].some((word) =>
    pattern.test(word),
  );
}

/** Later streams belong to runners that tests start, unless the process has no tests of its own. */
function onTestsStreams(newListener, { firstOnly }) {
  const { emit } = Readable.prototype;
  Readable.prototype.emit = function (...first) {
    if (this.constructor.name !== "TestsStream") return emit.apply(this, first);
    if (firstOnly) delete Readable.prototype.emit;
    const listener = newListener();
    this.emit = (type, ...values) => {
      listener(type, values[0]);
      return emit.call(this, type, ...values);
    };
    return this.emit(...first);
  };
}

/** Without a process for each file, `only` needs no option, and no event tells of what it hides. */
function watchFocus() {
  const tests = [];
  const init = (id, type, trigger, test) => type === "Test" && tests.push(test);
  require("async_hooks").createHook({ init }).enable();
  return () => {
    const isFocused = (test) => test.only || test.runOnlySubtests;
    const isObeyed = ({ root }) => root.harness.isFilteringByOnly;
    if (tests.some((test) => isFocused(test) && isObeyed(test)) && tests.some((one) => one.filtered))
      write("error", { word: "only" });
  };
}

/** How each file's process ended. Node keeps that to itself once a test in the file has failed. */
function writeEndings(marks, told, folder) {
  const lines = existsSync(marks) ? readFileSync(marks, "utf8").split("\n").filter(Boolean) : [];
  const phase = hasOption(/^--test-(name-pattern|only)/) ? "filtered" : "file";
  for (const [file, word] of new Map(lines.map((line) => JSON.parse(line)))) {
    const { test = withSlashes(path.relative(folder, file)), passed, duration } = told.get(file) || {};
    const isNews = word === "script" ? passed : word !== "ended" && passed !== false;
    if (isNews) write("result", { test, word, phase, file, duration });
  }
}

function streamListener(told) {
  // The test or suite that is being reported at each depth.
  const open = [];

  function ended(passed, { name, nesting, file, line, skip, todo, expectFailure, details }) {
    const { error, type, duration_ms } = details;
    const isFile = nesting === 0 && path.resolve(name) === file;
    const own = isFile ? withSlashes(name) : name;
    const titles = [...open.slice(0, nesting).map((one) => one.name), own];
    // As in Node's TAP, from which stored baselines have their names.
    const test = titles
      .map((title) => title.replace(/[\b\f\t\n\r\v]/g, (c) => ESCAPES[c]).trim())
      .join("::");
    const result = (word, fields) =>
      write("result", {
        test,
        word,
        file,
        line: (!isFile && line) || undefined,
        duration: seconds(duration_ms),
        ...fields,
      });
    const isGroup = type === "suite" || (open[nesting] && open[nesting].hasChildren);
    const text = (reason) => (typeof reason === "string" ? reason : undefined);
    if (isFile) told.set(file, { test, passed, duration: seconds(duration_ms) });
    if (passed) {
      if (skip !== undefined && skip !== false) result("skip", { message: text(skip) });
      else if (isGroup || isFile) return;
      else if (todo !== undefined && todo !== false) result("todo", { message: text(todo) });
      else result(expectFailure ? "expectFailure" : "pass");
    } else if (error.failureType !== "subtestsFailed") {
      const isTodo = todo !== undefined && todo !== false;
      const phase = isTodo ? "todo" : isFile ? "file" : type === "suite" ? "suite" : "test";
      const exit = error.exitCode ? `exit code ${error.exitCode}` : undefined;
      const message = error.signal || exit || messageOf(error.cause || error);
      result(
        error.signal && error.failureType === "testCodeFailure" ? "signal" : error.failureType,
        { phase, message },
      );
    }
  }

  function noted(message) {
    if (/^Error: .* coverage does not meet threshold/.test(message))
      write("error", { word: "coverage" });
    else if (/^(Error|Warning): .* asynchronous activity after /s.test(message))
      write("error", { word: "unhandled", message });
    else if (message.startsWith("duration_ms ")) events.markFinished();
  }

  return guarded((type, data) => {
    if (type === "test:start") {
      open.length = data.nesting;
      if (open[data.nesting - 1]) open[data.nesting - 1].hasChildren = true;
      open.push({ name: data.name });
    } else if (type === "test:pass" || type === "test:fail") {
      ended(type === "test:pass", data);
    } else if (type === "test:diagnostic" && data.nesting === 0) {
      noted(String(data.message));
    }
  });
}

/** For a process that runs test files. */
function listenToFiles({ firstOnly }) {
  const folder = process.cwd();
  // What Node says of a file as a whole.
  const told = new Map();
  const writeFocus = hasOption(/^--(experimental-)?test-isolation/) ? watchFocus() : () => {};
  const atExit = () => {
    writeFocus();
    writeEndings(`${eventsFile}.marks`, told, folder);
  };
  const eventsFile = events.start("node", process.versions.node, { workers: "node-test", atExit });
  if (hasOption(/^--watch/)) return events.withdraw();
  if (hasOption(/^--test-only$/)) write("error", { word: "only" });
  onTestsStreams(() => streamListener(told), { firstOnly });
}

exports.listen = () => listenToFiles({ firstOnly: true });

/** For `node FILE`, when something asks for uncaught errors. That may be node:test, as it starts. */
exports.listenInProgram = () => {
  const { stackTraceLimit, prepareStackTrace } = Error;
  Object.assign(Error, { stackTraceLimit: 20, prepareStackTrace: undefined });
  const { stack } = new Error();
  Object.assign(Error, { stackTraceLimit, prepareStackTrace });
  if (!/process\.(on|addListener) .*\n.*node:internal\/test_runner\/harness/.test(stack)) return;
  if (/\brun \(node:internal\/test_runner\/runner/.test(stack))
    return listenToFiles({ firstOnly: false });
  events.start("node", process.versions.node, { atExit: watchFocus() });
  if (hasOption(/^--test-only$/)) write("error", { word: "only" });
  onTestsStreams(() => streamListener(new Map()), { firstOnly: true });
};

/** For a file that has loaded node:test, and breaks before its first test. */
exports.programDies = (error) => events.startDying("node", process.versions.node, error);

/** Leaves a mark of how a file's process ends, which an exit in a test would keep from the runner. */
exports.listenInWorker = (eventsFile) => {
  if (!process.env.NODE_TEST_CONTEXT || !require("worker_threads").isMainThread) return;
  events.leaveEnvironment();
  const file = process.argv[1];
  const mark = guarded((word) =>
    appendFileSync(`${eventsFile}.marks`, `${JSON.stringify([file, word])}\n`),
  );
  let hasDrained = false;
  mark("started");
  process.once("beforeExit", () => (hasDrained = true));
  process.on("exit", () => {
    const hasTests = process.moduleLoadList.includes("NativeModule internal/test_runner/harness");
    // With --test-force-exit, it is the runner that calls process.exit.
    const isForced = /process\.exit .*\n.*node:internal\/test_runner/.test(new Error().stack);
    mark(!hasTests ? "script" : hasDrained || isForced ? "ended" : "exited");
  });
};
