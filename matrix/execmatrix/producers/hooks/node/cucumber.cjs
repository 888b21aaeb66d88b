// The listener for cucumber-js: the `onMessage` argument of its public `runCucumber`.
"use strict";

const path = require("path");
const events = require("./events.cjs");
const { onLoad, watch } = require("./patches.cjs");

const { guarded, messageOf, nameOf, write } = events;
const RUNS_NO_TEST = /^(--version|-v|--help|-h|--i18n-(languages|keywords))(=|$)/;

/** The line, titles and example number of each scenario and row of examples, by its id. */
function* placesIn({ children, name }, outer = []) {
  const titles = [...outer, name];
  for (const { rule, scenario } of children) {
    if (rule) yield* placesIn(rule, titles);
    if (!scenario) continue;
    yield [scenario.id, { titles, line: scenario.location.line }];
    const rows = scenario.examples.flatMap((examples) => examples.tableBody);
    yield* rows.map((row, n) => [row.id, { titles, line: row.location.line, example: n + 1 }]);
  }
}

function messageListener({ failFast, strict }) {
  // Places, pickles, test cases and attempts; no two of them share an id.
  const known = new Map();
  let hasFailed = false;
  const listeners = {
    gherkinDocument({ feature }) {
      for (const [id, place] of feature ? placesIn(feature) : []) known.set(id, place);
    },
    parseError: ({ source, message }) =>
      write("error", { word: "exception", message: `${source.uri}: ${message}` }),
    pickle({ id, uri, name, astNodeIds }) {
      const { titles, line, example } = known.get(astNodeIds[astNodeIds.length - 1]);
      const file = path.resolve(uri);
      known.set(id, {
        test: nameOf(file, [...titles, name, example && `example ${example}`]),
        file,
        line,
      });
    },
    testCase({ id, pickleId, testSteps }) {
      const hooks = new Set(testSteps.filter((step) => step.hookId).map((step) => step.id));
      known.set(id, { common: known.get(pickleId), hooks });
      write("plan", { tests: [known.get(pickleId).test] });
    },
    testCaseStarted({ id, testCaseId, attempt }) {
      known.set(id, {
        ...known.get(testCaseId),
        attempt,
        steps: [],
        isLeftOut: failFast && hasFailed,
      });
      write("begin", { test: known.get(id).common.test });
    },
    testStepFinished({ testCaseStartedId, testStepId, testStepResult }) {
      const { steps, hooks } = known.get(testCaseStartedId);
      steps.push({ ...testStepResult, phase: hooks.has(testStepId) ? "hook" : "step" });
    },
    testCaseFinished({ testCaseStartedId, willBeRetried }) {
      const { common, attempt, steps, isLeftOut } = known.get(testCaseStartedId);
      const duration = steps.reduce((sum, { duration: d }) => sum + d.seconds + d.nanos / 1e9, 0);
      const facts = {
        ...common,
        duration: Math.max(duration, 0),
        attempt: attempt || willBeRetried ? attempt + 1 : undefined,
      };
      const stopper = steps.find(({ status }) => status !== "PASSED" && status !== "SKIPPED");
      const broken = steps.find(({ status, phase }) => status === "FAILED" && phase === "hook");
      for (const { status, phase, message } of new Set([stopper, broken].filter(Boolean))) {
        const isLenient = status === "PENDING" && !strict;
        write("result", {
          ...facts,
          word: status,
          phase: isLenient ? "lenient" : phase,
          message: message && messageOf(message),
        });
        hasFailed = hasFailed || !(willBeRetried || isLenient);
      }
      if (stopper) return;
      const hasRun =
        steps.some(({ phase }) => phase === "step") &&
        steps.every(({ status }) => status === "PASSED");
      write("result", {
        ...facts,
        word: hasRun ? "PASSED" : "SKIPPED",
        phase: isLeftOut ? "fail-fast" : "step",
      });
    },
    testRunHookFinished({ result: { status, message } }) {
      if (status === "FAILED") write("error", { word: "exception", message: messageOf(message) });
    },
  };
  return guarded((envelope) => {
    for (const [kind, message] of Object.entries(envelope))
      if (listeners[kind]) listeners[kind](message);
  });
}

exports.listen = (program) => {
  events.start("cucumber-js", events.versionAt(program));
  if (events.hasArgument(RUNS_NO_TEST)) return events.withdraw();
  let isOutermost = true;
  const listeners = {
    before(values) {
      if (!isOutermost) return;
      isOutermost = false;
      values[2] = messageListener(values[0].runtime);
    },
    after: events.finish,
    failed(error) {
      write("error", { word: "exception", message: messageOf(error) });
      events.finish();
    },
  };
  onLoad([
    /\/cucumber\/lib\/api\/run_cucumber\.js$/,
    (api) => watch(api, "runCucumber", listeners),
  ]);
};
