// The listener for `node --test`. Its options are read before any preload, so it cannot be a
// reporter; it listens to the stream that reporters get.
"use strict";

const { channel } = require("diagnostics_channel");
const { existsSync, readFileSync, writeFileSync } = require("fs");
const path = require("path");
const { Readable } = require("stream");
const events = require("./events.cjs");

const { guarded, messageOf, seconds, write } = events;
const ESCAPES = { "\b": "\\b", "\f": "\\f", "\t": "\\t", "\n": "\\n", "\r": "\\r", "\v": "\\v" };

function hasOption(pattern) {
  return [...process.execArgv, ...(process.env.NODE_OPTIONS || "").split(" ")].some((word) => pattern.test(word));
}

function onTestsStream(listener) {
  const { emit } = Readable.prototype;
  Readable.prototype.emit = function (...first) {
    if (this.constructor.name !== "TestsStream") return emit.apply(this, first);
    delete Readable.prototype.emit;
    this.emit = (type, ...values) => {
      listener(type, values[0]);
      return emit.call(this, type, ...values);
    };
    return this.emit(...first);
  };
}

/** How each file's process ended. Node keeps that to itself once a test in the file has failed. */
function watchProcesses(eventsFile) {
  const endings = new Map();
  const onExit = (child, signal) => {
    const mark = `${eventsFile}.${child.pid}`;
    if (existsSync(mark)) {
      const [word, file] = JSON.parse(readFileSync(mark, "utf8"));
      endings.set(file, signal && !child.killed ? { word: "signal", message: signal } : { word });
    }
  };
  // Older releases drop a channel that nobody holds.
  exports.channel = channel("child_process");
  exports.channel.subscribe(({ process: child }) => child.once("exit", guarded((_, signal) => onExit(child, signal))));
  return endings;
}

function streamListener(endings) {
  // The test or suite that is being reported at each depth.
  const open = [];
  const isFiltered = hasOption(/^--test-(name-pattern|only)/);

  function ended(passed, { name, nesting, file, line, skip, todo, expectFailure, details }) {
    const { error, type, duration_ms } = details;
    const isFile = nesting === 0 && path.resolve(name) === file;
    const titles = [...open.slice(0, nesting).map((one) => one.name), name];
    // As in Node's TAP, from which stored baselines have their names.
    const test = titles.map((title) => title.replace(/[\b\f\t\n\r\v]/g, (c) => ESCAPES[c]).trim()).join("::");
    const result = (word, fields) =>
      write("result", { test, word, file, line: (!isFile && line) || undefined, duration: seconds(duration_ms), ...fields });
    const isGroup = type === "suite" || (open[nesting] && open[nesting].hasChildren);
    const text = (reason) => (typeof reason === "string" ? reason : undefined);
    if (isFile && passed) {
      if ((endings.get(file) || {}).word === "script") result("script", { phase: isFiltered ? "filtered" : "file" });
    } else if (passed) {
      if (skip !== undefined && skip !== false) result("skip", { message: text(skip) });
      else if (isGroup) return;
      else if (todo !== undefined && todo !== false) result("todo", { message: text(todo) });
      else result(expectFailure ? "expectFailure" : "pass");
    } else if (error.failureType !== "subtestsFailed") {
      if (isFile) endings.delete(file);
      const isTodo = todo !== undefined && todo !== false;
      const phase = isTodo ? "todo" : isFile ? "file" : type === "suite" ? "suite" : "test";
      const exit = error.exitCode ? `exit code ${error.exitCode}` : undefined;
      const message = error.signal || exit || messageOf(error.cause || error);
      result(error.signal && error.failureType === "testCodeFailure" ? "signal" : error.failureType, { phase, message });
    }
  }

  function noted(message) {
    if (/^Error: .* coverage does not meet threshold/.test(message)) write("error", { word: "coverage" });
    else if (/^(Error|Warning): .* asynchronous activity after /s.test(message)) write("error", { word: "unhandled", message });
    else if (message.startsWith("duration_ms ")) events.finish();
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

exports.listen = () => {
  const atExit = () => {
    for (const [file, { word, message }] of endings) {
      const test = path.relative(folder, file);
      if (word === "exited" || word === "signal") write("result", { test, word, message, file });
    }
  };
  const folder = process.cwd();
  const eventsFile = events.start("node", process.versions.node, { workers: "node-test", atExit });
  const endings = watchProcesses(eventsFile);
  if (hasOption(/^--watch/)) return events.withdraw();
  if (hasOption(/^--test-only$/)) write("error", { word: "only" });
  onTestsStream(streamListener(endings));
};

/** Leaves a mark of how a file's process ends, which an exit in a test would keep from the runner. */
exports.listenInWorker = (eventsFile) => {
  if (!process.env.NODE_TEST_CONTEXT || !require("worker_threads").isMainThread) return;
  events.leaveEnvironment();
  const file = process.argv[1];
  const mark = guarded((word) => writeFileSync(`${eventsFile}.${process.pid}`, JSON.stringify([word, file])));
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
