// Loaded into every Node program by NODE_OPTIONS. It leaves all but the test runners alone.
"use strict";

// Each listener, and the real path of the program that it is for.
const PROGRAMS = {
  jest: /\/(jest(-cli)?\/bin\/jest|react-scripts\/scripts\/test)\.js$/,
  vitest: /\/vitest\/(vitest\.mjs|dist\/cli\.js)$/,
  mocha: /\/mocha\/(bin\/_?mocha|lib\/cli\/cli)(\.c?js)?$/,
  playwright: /\/(@playwright\/(test|experimental-ct-\w+)|playwright)\/cli\.js$/,
  cucumber: /\/@cucumber\/cucumber\/bin\/cucumber(-js|\.js)$/,
};

/** Any program may use node:test, which listens to the process just before its first test. */
function awaitNodeTest() {
  const tell = (name, ...values) => {
    if (!process.moduleLoadList.includes("NativeModule internal/test_runner/harness")) return;
    try {
      if (process.env.EXECMATRIX_EVENTS) require("./node-test.cjs")[name](...values);
    } catch {
      // The program goes on, unseen.
    }
  };
  process.on("newListener", (event) => event === "uncaughtException" && tell("listenInProgram"));
  process.on("uncaughtExceptionMonitor", (error) => tell("programDies", error));
}

function load() {
  const { EXECMATRIX_EVENTS, EXECMATRIX_NODE_RUNNER } = process.env;
  if (EXECMATRIX_EVENTS) {
    if (!require("worker_threads").isMainThread) return;
    if (process.execArgv.includes("--test")) return require("./node-test.cjs").listen();
    const program = require.resolve(process.argv[1]);
    const name = Object.keys(PROGRAMS).find((key) =>
      PROGRAMS[key].test(program.replace(/\\/g, "/")),
    );
    if (name) require(`./${name}.cjs`).listen(program);
    else awaitNodeTest();
  } else if (EXECMATRIX_NODE_RUNNER) {
    const { listener, pid, file } = JSON.parse(EXECMATRIX_NODE_RUNNER);
    if (pid === process.ppid || pid === process.pid)
      require(`./${listener}.cjs`).listenInWorker(file);
  }
}

try {
  load();
} catch {
  // Without a script, as under `node -e`, there is no runner.
}
