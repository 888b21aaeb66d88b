// The writer of one runner's events, which docs/new-runner.md lists.
"use strict";

// Taken before a test can replace them.
const { openSync, writeSync, readFileSync } = require("fs");
const { setImmediate } = require("timers");
const { stringify } = JSON;
const path = require("path");

const OUR_OPTION = /--require[ =]"[^"]*execmatrix-preload\.cjs" ?/g;
const COLOUR = /\x1b\[[0-9;]*m/g;

let descriptor;
let unwritten = "";
let hasResults = false;
let isFinished = false;
let onExit;

function open(file) {
  descriptor = openSync(file, "a");
}

function write(event, fields) {
  if (descriptor === undefined) return;
  hasResults = hasResults || event === "result" || event === "error" || event === "begin";
  unwritten += `${stringify({ event, ...fields })}\n`;
  try {
    writeSync(descriptor, unwritten);
    unwritten = "";
  } catch {
    // A test may have mocked the file system; the next event tries again.
  }
}

/** A function whose errors go into the events and never reach the runner. */
function guarded(listener) {
  return function (...values) {
    try {
      return listener.apply(this, values);
    } catch (error) {
      write("error", { word: "listener-error", message: messageOf(error) });
    }
  };
}

function messageOf(error) {
  let text;
  try {
    const said = (error && (error.message || error.stack || error.value)) || error;
    const name = error && error.name;
    text = name && name !== "Error" && error.message ? `${name}: ${said}` : String(said);
  } catch {
    text = "a value that has no text";
  }
  return text.replace(COLOUR, "").trim();
}

/** A test's name. The table of words makes the file's path relative. */
function nameOf(file, titles, project) {
  return [file, ...titles].filter(Boolean).join("::") + (project ? ` [${project}]` : "");
}

function seconds(milliseconds) {
  return milliseconds >= 0 && milliseconds !== null ? milliseconds / 1000 : undefined;
}

function versionAt(file) {
  for (let folder = file; folder !== path.dirname(folder); folder = path.dirname(folder)) {
    try {
      return JSON.parse(readFileSync(path.join(folder, "package.json"), "utf8")).version;
    } catch {
      // It is further up.
    }
  }
}

/** Keeps the runners that tests start out of the records. */
function leaveEnvironment() {
  const { env } = process;
  delete env.EXECMATRIX_EVENTS;
  delete env.EXECMATRIX_NODE_RUNNER;
  env.NODE_OPTIONS = (env.NODE_OPTIONS || "").replace(OUR_OPTION, "");
  if (!env.NODE_OPTIONS) delete env.NODE_OPTIONS;
}

/**
 * Leaves the mark, and returns the events' file. `workers` names a listener that the runner's
 * workers load too. `atExit` writes what is left, and may still call `finish`.
 */
function start(runner, version, { workers, atExit = () => {} } = {}) {
  const { env, pid } = process;
  const unique = `${pid}-${Math.random().toString(36).slice(2)}`;
  const file = path.join(env.EXECMATRIX_EVENTS, `node-${unique}.jsonl`);
  open(file);
  const job = env.EXECMATRIX_JOB;
  write("start", { runner, version, job, time: Date.now() / 1000 });
  if (env.PATH) {
    // Tests are to find the real programs.
    const entries = env.PATH.split(path.delimiter);
    env.PATH = entries.filter((entry) => entry !== env.EXECMATRIX_SHIMS).join(path.delimiter);
  }
  if (workers) {
    delete env.EXECMATRIX_EVENTS;
    env.EXECMATRIX_NODE_RUNNER = stringify({ listener: workers, pid, file });
  } else {
    leaveEnvironment();
  }
  process.on("uncaughtExceptionMonitor", guarded(onUncaught));
  onExit = guarded((given) => {
    const exit = Number(process.exitCode === undefined ? given : process.exitCode);
    guarded(atExit)(exit);
    const neverRan = exit !== 0 && !hasResults;
    if (neverRan) write("error", { word: "exit", message: String(exit) });
    if (isFinished || neverRan) write("end", { exit });
  });
  process.on("exit", onExit);
  return file;
}

function onUncaught(error) {
  if (isFinished || !process.listenerCount("uncaughtException")) {
    write("error", { word: "unhandled", message: messageOf(error) });
  }
}

/** For an error that is about to end a runner which has not left its mark yet. */
function startDying(runner, version, error) {
  if (!process.env.EXECMATRIX_EVENTS || process.listenerCount("uncaughtException")) return;
  start(runner, version);
  write("error", { word: "exception", message: messageOf(error) });
  markFinished();
}

/** The runner has come to its own end. Any other exit is one in mid-run. */
function markFinished() {
  isFinished = true;
}

/** The same, where the event loop may take another turn. */
function finish() {
  markFinished();
  // Runners set their exit code in exit listeners of their own, so ours must be the last.
  setImmediate(() => process.off("exit", onExit).on("exit", onExit));
}

/** For a call that lists, watches or prints a version. */
function withdraw() {
  write("withdraw");
  descriptor = undefined;
  leaveEnvironment();
}

function hasArgument(pattern) {
  return process.argv.slice(2).some((word) => pattern.test(word));
}

module.exports = {
  finish,
  guarded,
  hasArgument,
  leaveEnvironment,
  markFinished,
  messageOf,
  nameOf,
  open,
  seconds,
  start,
  startDying,
  versionAt,
  withdraw,
  write,
};
