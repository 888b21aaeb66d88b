// A producer for execution-result/v1, written from docs/protocol.md and docs/contract.md alone.
// It needs Node 20 and nothing else:  execmatrix certify --role producer -- node producer.mjs
import { spawn } from "node:child_process";
import { createHash, randomUUID } from "node:crypto";
import { createReadStream, existsSync, readdirSync, statSync } from "node:fs";
import { basename, resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const IMPLEMENTATION = { id: "node-producer", version: "1.0.0" };
const GRACE_MS = 200;
const LONGEST_TIMER_MS = 2 ** 31 - 1; // Beyond these 24 days, a timer fires at once.
const CRASHES = ["SIGSEGV", "SIGABRT", "SIGBUS", "SIGFPE", "SIGILL"];
const LAUNCH_FAILURES = { ENOENT: "executable-missing", EACCES: "spawn-denied", EPERM: "spawn-denied" };
const USUAL_REASONS = {
  pass: "check-passed", fail: "check-failed", skip: "declined", timeout: "deadline-exceeded",
  unsupported: "capability-unavailable", "tool-error": "process-error",
};

const stop = new AbortController();
for (const name of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(name, () => stop.abort());

/** Whether any process of the group was there to get the signal. */
function signalGroup(group, signal) {
  try { return process.kill(-group, signal); } catch { return false; }
}

async function endGroup(group) {
  const graceEnds = performance.now() + GRACE_MS;
  signalGroup(group, "SIGTERM");
  while (signalGroup(group, 0) && performance.now() < graceEnds) await sleep(10);
  signalGroup(group, "SIGKILL");
}

/** Runs a command until it ends, its deadline passes or we are told to stop. */
async function supervise([program, ...args], cwd, timeoutMs, onOutput, onError = () => {}) {
  const startedAt = new Date().toISOString(), start = performance.now();
  let child;
  try {
    child = spawn(program, args, { cwd, detached: true, stdio: ["ignore", "pipe", "pipe"] });
    await new Promise((launched, failed) => child.on("spawn", launched).on("error", failed));
  } catch (error) {
    return { launchError: error.code };
  }
  const drained = (stream, listener) => new Promise((done) => stream.on("data", listener).on("end", () => done(true)));
  const closed = drained(child.stdout, onOutput), errorsClosed = drained(child.stderr, onError);
  const exited = new Promise((done) => child.on("exit", (exitCode, signal) => done({ exitCode, signal })));
  let timer;
  const cause = await new Promise((done) => {
    exited.then(() => done("exit"));
    if (timeoutMs !== null) timer = setTimeout(done, Math.min(timeoutMs, LONGEST_TIMER_MS), "deadline");
    if (stop.signal.aborted) done("stop");
    stop.signal.onabort = () => done("stop");
  });
  clearTimeout(timer);
  const groupEnded = endGroup(child.pid);
  const facts = { ...(await exited), startedAt, completedAt: new Date().toISOString(), durationMs: performance.now() - start };
  await groupEnded;
  const patience = sleep(1000, false, { ref: false });
  const [wholeOutput] = await Promise.all([closed, errorsClosed].map((end) => Promise.race([end, patience])));
  // A daemon that left the group lives on, and would die of SIGPIPE if nobody read its output.
  child.stdout.off("data", onOutput).resume().unref();
  child.stderr.unref();
  return { cause, facts, wholeOutput };
}

async function probeVersion({ versionCommand, folder, versionTimeoutMs }) {
  const printed = ["", ""];
  const keep = (stream) => (chunk) => { printed[stream] = (printed[stream] + chunk).slice(0, 2 ** 20); };
  const run = await supervise(versionCommand, folder, versionTimeoutMs, keep(0), keep(1));
  return (run.cause === "exit" && run.facts.exitCode === 0 && printed.join("\n").match(/\d+(\.\d+)+\S*/)?.[0]) || null;
}

/** The relative paths of a folder's files. A link counts only if it leads to a file. */
const filesIn = (folder) => readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
  const path = resolve(folder, entry.name);
  if (entry.isDirectory()) return filesIn(path).map((name) => `${entry.name}/${name}`);
  return existsSync(path) && statSync(path).isFile() ? [entry.name] : [];
});

async function digestInput(path) {
  const hash = createHash("sha256");
  if (statSync(path).isDirectory()) {
    const names = filesIn(path).sort((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
    for (const name of names) hash.update(`${await digestInput(resolve(path, name))} ${name}\0`);
  } else for await (const chunk of createReadStream(path)) hash.update(chunk);
  return `sha256:${hash.digest("hex")}`;
}

/** The fields that say what happened. */
function outcome(name, code, stage, message = null) {
  const kind = {
    "invocation-error": { schemaVersion: "invocation-error/v1" },
    unresolved: { schemaVersion: "migration-unresolved/v1", candidates: ["fail", "tool-error"] },
  }[name] ?? { schemaVersion: "execution-result/v1", status: name };
  const ran = ["launched", "checked"].includes(stage) && !["skip", "unsupported"].includes(name);
  return { ...kind, stage, ran, reason: { code, message } };
}

function refusal(check, { capabilities, network }) {
  if (!check.enabled) return outcome("skip", "disabled", "planned");
  if (check.needs.some((need) => !capabilities.includes(need))) return outcome("unsupported", "capability-unavailable", "planned");
  if (check.needsNetwork && network === "prohibited") return outcome("invocation-error", "network-prohibited", "planned");
  if (check.inputs.some((input) => !existsSync(resolve(check.folder, input)))) return outcome("invocation-error", "input-missing", "planned");
  return null;
}

function ending(check, { cause, facts: { exitCode, signal } }) {
  if (cause === "deadline") return outcome("timeout", "deadline-exceeded", "launched");
  if (cause === "stop") return outcome("invocation-error", "cancelled", "launched");
  if (CRASHES.includes(signal)) return outcome("tool-error", "crashed", "launched");
  if (signal) return outcome("invocation-error", "terminated", "launched");
  const { status, reason } = check.exitCodes.find(({ code }) => code === exitCode) ?? {};
  if (status) return outcome(status, reason ?? USUAL_REASONS[status], ["pass", "fail"].includes(status) ? "checked" : "launched");
  if (exitCode === 0) return { ...outcome("pass", "check-passed", "checked"), assumptions: ["exit-zero-means-pass"] };
  return outcome("unresolved", "ambiguous-value", "launched", `list exit code ${exitCode} in exitCodes to say what it means`);
}

async function produce({ check, environment }) {
  const record = {
    resultId: randomUUID(), producer: IMPLEMENTATION, subject: check.subject, required: check.required,
    startedAt: null, completedAt: null, durationMs: null, exitCode: null, signal: null,
    tool: { id: basename(check.command[0]), version: null, source: null },
    inputDigests: Object.create(null), outputDigest: null, configuration: {}, resourceLimits: { timeoutMs: null },
    assumptions: [], limitations: [], artifactStatus: check.artifactStatus, origin: null,
  };
  const refused = refusal(check, environment);
  if (refused) return { ...record, ...refused };

  if (check.versionCommand) {
    record.tool.version = await probeVersion(check);
    if (record.tool.version === null) record.limitations.push("the version command gave no version");
  }
  for (const input of check.inputs) record.inputDigests[input] = await digestInput(resolve(check.folder, input));
  const output = createHash("sha256");
  const run = await supervise(check.command, check.folder, check.timeoutMs, (chunk) => output.update(chunk));
  if (run.launchError) return { ...record, ...outcome("invocation-error", LAUNCH_FAILURES[run.launchError] ?? "spawn-failed", "attempted") };

  if (run.wholeOutput) record.outputDigest = `sha256:${output.digest("hex")}`;
  else record.limitations.push("standard output was still open a second after the end");
  return { ...record, ...run.facts, resourceLimits: { timeoutMs: check.timeoutMs }, ...ending(check, run) };
}

async function answer(request) {
  if (request.type === "produce") return { records: [await produce(request)] };
  return { protocol: 1, role: "producer", implementation: IMPLEMENTATION, formats: [], capabilities: [] };
}

const requests = createInterface({ input: process.stdin });
for await (const line of requests) {
  const reply = await answer(JSON.parse(line)).catch((error) => ({ error: error.message }));
  await new Promise((flushed) => process.stdout.write(JSON.stringify(reply) + "\n", flushed));
  if (stop.signal.aborted) process.exit();
}
