// Ways to watch a runner's functions without changing what they take, return or throw.
"use strict";

const Module = require("module");
const { guarded } = require("./events.cjs");

/**
 * Calls each patch once, with the exports of the module whose path fits its pattern. What the
 * patch returns is laid over those exports, or replaces them if it is a function.
 */
function onLoad(...patches) {
  const { load } = Module.prototype;
  Module.prototype.load = function watching(file) {
    const loaded = load.apply(this, arguments);
    const place = patches.findIndex(([pattern]) => pattern.test(file.replace(/\\/g, "/")));
    if (place >= 0) guarded(apply)(this, patches.splice(place, 1)[0][1]);
    // Users' stack traces are to have no line of ours.
    if (!patches.length && Module.prototype.load === watching) Module.prototype.load = load;
    return loaded;
  };
}

function apply(module, patch) {
  const { exports } = module;
  const changes = patch(exports);
  if (typeof changes === "function") {
    module.exports = changes;
  } else if (changes) {
    const { getOwnPropertyDescriptors: described } = Object;
    module.exports = Object.defineProperties({}, { ...described(exports), ...described(changes) });
  }
}

/** The function, with listeners for its call, its result or promised result, and its rejection. */
function watched(original, { before, after, failed }) {
  return function (...values) {
    if (before) guarded(before).call(this, values);
    const result = original.apply(this, values);
    const tell = (listener, value) => {
      if (listener) guarded(listener).call(this, value);
      return value;
    };
    if (!result || typeof result.then !== "function") return tell(after, result);
    // One chain: a second handler on the promise would cut the runner's stack traces short.
    return result.then(
      (value) => tell(after, value),
      (error) => Promise.reject(tell(failed, error)),
    );
  };
}

function watch(owner, name, listeners) {
  if (typeof owner[name] === "function") owner[name] = watched(owner[name], listeners);
}

module.exports = { onLoad, watch, watched };
