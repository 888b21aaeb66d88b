// The listener for Vitest. A --reporter would displace the user's, so it watches the class instead.
"use strict";

const { readdirSync, readFileSync, existsSync } = require("fs");
const path = require("path");
const { pathToFileURL } = require("url");
const events = require("./events.cjs");
const { watch } = require("./patches.cjs");

const { messageOf, nameOf, seconds, write } = events;
const RUNS_NO_TEST =
  /^(--version|-v|--help|-h|--merge-?reports|--standalone|--clear-?cache|--list-?tags)\b/i;
const OTHER_COMMANDS = ["list", "init", "bench", "doctor", "complete"];
const FOCUS =
  /(?<![\w$.])(it|test|describe|suite)(\s*\.\w+)*(\s*\.only\b|\(\s*,\s*\{[^{}]*\bonly:\s*true)/;
// Comments and strings, in which text only looks like code.
const NO_CODE = /\/\*[^]*?\*\/|\/\/.*|`[^`]*`|"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])*'/g;

async function vitestClass(program) {
  const dist = path.join(program.replace(/(dist[\\/])?[^\\/]*$/, ""), "dist");
  const [chunk] = ["chunks", "vendor"]
    .map((name) => path.join(dist, name))
    .filter(existsSync)
    .flatMap((folder) => readdirSync(folder).map((name) => path.join(folder, name)))
    .filter((file) => path.basename(file).startsWith("cli-api."));
  // The command line sets up colours first, and then loads the same chunk.
  await import(pathToFileURL(program));
  const exported = Object.values(await import(pathToFileURL(chunk)));
  const named = (name) => exported.find((value) => value && value.name === name);
  if (named("Vitest")) return named("Vitest");
  // Before 3 the class is private. This stops a construction at its first assignment.
  Object.defineProperty(Object.prototype, "mode", {
    configurable: true,
    set() {
      throw this.constructor;
    },
  });
  const stopped = named("VitestPlugin")();
  delete Object.prototype.mode;
  return stopped.catch((found) => found);
}

function* tasksIn(task, titles = []) {
  yield [task, titles];
  for (const child of task.tasks || []) yield* tasksIn(child, [...titles, child.name]);
}

function writeTest(task, common) {
  const { state, hooks = {}, errors = [], retryCount = 0, duration, note } = task.result || {};
  if (state === "run") return write("begin", common);
  if (!state && task.mode === "run") return write("plan", { tests: [common.test] });
  for (let attempt = 1; attempt <= retryCount; attempt++) {
    const message = errors[attempt - 1] && messageOf(errors[attempt - 1]);
    write("result", { ...common, word: "fail", message, attempt });
  }
  write("result", {
    ...common,
    word: task.fails && state === "pass" ? "fails" : state || task.mode,
    // A hook that threw is left as running.
    phase: Object.values(hooks).includes("run") ? "hook" : "test",
    message: state === "fail" ? messageOf(errors[retryCount] || errors[0] || "") : note,
    attempt: retryCount ? retryCount + 1 : undefined,
    duration: retryCount ? undefined : seconds(duration),
  });
}

function writeFile(root, { testNamePattern: pattern }) {
  const { filepath: file, projectName } = root;
  const isSelected = (titles) => [" ", " > "].some((gap) => titles.join(gap).search(pattern) >= 0);
  let hasSkips = false;
  for (const [task, titles] of tasksIn(root)) {
    const line = (task.location || {}).line || undefined;
    const common = { test: nameOf(file, titles, projectName), file, line };
    const { state, errors = [] } = task.result || {};
    if (task.tasks) {
      const failure = { ...common, word: "fail", phase: "suite" };
      if (state === "fail" && errors.length)
        write("result", { ...failure, message: messageOf(errors[0]) });
      else if (task === root && state !== "pass" && state !== "fail" && task.mode !== "skip") {
        if (state !== "skip" && !task.tasks.length) write("plan", { tests: [common.test] });
      }
    } else if (task.mode !== "skip" || !pattern || isSelected(titles)) {
      hasSkips = hasSkips || task.mode === "skip";
      writeTest(task, common);
    }
  }
  if (hasSkips && hasFocus(root)) {
    write("result", { test: nameOf(file, [], projectName), word: "only", file });
  }
}

/** Vitest rewrites `only` before it tells anyone, and older releases keep no trace of it. */
function hasFocus({ containsOnly, filepath }) {
  if (containsOnly !== undefined) return containsOnly;
  return existsSync(filepath) && FOCUS.test(readFileSync(filepath, "utf8").replace(NO_CODE, ""));
}

exports.listen = (program) => {
  // With this option, release 1 is only a wrapper around a second process.
  const retries = process.env.VITEST_SEGFAULT_RETRY || events.hasArgument(/^--segfault-?retry/i);
  if (retries && program.endsWith(".mjs") && parseInt(events.versionAt(program), 10) < 2) return;
  let vitest;
  const written = new Set();
  const writeOnce = (file) => {
    if (!written.has(file.id)) writeFile(file, vitest.config);
    written.add(file.id);
  };
  const atExit = () => {
    if (!vitest) return;
    vitest.state.getFiles().forEach(writeOnce);
    if (vitest.config.dangerouslyIgnoreUnhandledErrors) return;
    for (const error of vitest.state.getUnhandledErrors()) {
      write("error", { word: "unhandled", message: messageOf(error) });
    }
  };
  events.start("vitest", events.versionAt(program), { atExit });
  if (events.hasArgument(RUNS_NO_TEST) || OTHER_COMMANDS.includes(process.argv[2])) {
    return events.withdraw();
  }

  function before() {
    if (vitest) return;
    if (this.config.watch) return events.withdraw();
    vitest = this;
    watch(this.logger, "printNoTestFound", { before: events.finish });
    watch(this, "cancelCurrentRun", {
      before: ([reason]) => write("error", { word: "stopped", message: `cancelled for ${reason}` }),
    });
    watch(this, "report", { before: onReport });
    watch(this, "reportCoverage", { before: watchThresholds });
  }

  function onReport([name, updates]) {
    for (const [id, result] of name === "onTaskUpdate" ? updates : []) {
      const task = vitest.state.idMap.get(id);
      const hasEnded = result && (result.state === "pass" || result.state === "fail");
      if (hasEnded && result.duration !== undefined && task && task.filepath) writeOnce(task);
    }
  }

  function watchThresholds() {
    const onError = ([text]) =>
      /^ERROR: (Coverage for|Uncovered) /.test(text) && write("error", { word: "coverage" });
    for (const logger of [vitest.logger, console]) watch(logger, "error", { before: onError });
  }

  function failed(error) {
    if (error.code !== "VITEST_FILES_NOT_FOUND")
      write("error", { word: "exception", message: messageOf(error) });
    events.finish();
  }

  setImmediate(() =>
    vitestClass(program)
      .then(({ prototype }) => watch(prototype, "start", { before, after: events.finish, failed }))
      .catch((error) => write("error", { word: "listener-error", message: messageOf(error) })),
  );
};
