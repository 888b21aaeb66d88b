// A producer that follows docs/protocol.md, with nothing but Node 20.
//   execmatrix certify --role producer -- node examples/node-producer/producer.mjs
import { spawn } from "node:child_process";
import { createHash, randomUUID } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const PRODUCER = { id: "node-producer", version: "1.0.0" };
const GRACE_MS = { timeout: 500, cancelled: 200 };
const CRASHES = ["SIGSEGV", "SIGABRT", "SIGBUS", "SIGFPE", "SIGILL"];
const LAUNCH_ERRORS = { ENOENT: "executable-missing", EACCES: "spawn-denied", EPERM: "spawn-denied" };
const USUAL_REASONS = {
  pass: "check-passed", fail: "check-failed", skip: "declined",
  unsupported: "capability-unavailable", "tool-error": "process-error",
};

const cancelled = new Promise((done) => {
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => done("cancelled"));
});
const after = (ms, value) => (ms === null ? new Promise(() => {}) : sleep(ms, value, { ref: false }));
const digest = (hash) => `sha256:${hash.digest("hex")}`;

function signalGroup(pid, signal) {
  try { return process.kill(-pid, signal); } catch { return false; }
}

// Runs a command in a process group of its own. Throws if it cannot be launched.
async function observe([program, ...args], cwd, timeoutMs, onOutput) {
  const startedAt = new Date().toISOString(), start = performance.now();
  const child = spawn(program, args, { cwd, detached: true, stdio: ["ignore", "pipe", "inherit"] });
  await new Promise((done, fail) => child.once("spawn", done).once("error", fail));
  const closed = new Promise((done) => child.stdout.on("data", onOutput).once("end", () => done(true)));
  const exited = new Promise((done) => child.once("exit", (exitCode, signal) => done({
    startedAt, completedAt: new Date().toISOString(), durationMs: performance.now() - start, exitCode, signal,
  })));
  const stop = await Promise.race([exited.then(() => null), after(timeoutMs, "timeout"), cancelled]);
  if (signalGroup(child.pid, "SIGTERM")) {
    const until = performance.now() + (GRACE_MS[stop] ?? GRACE_MS.cancelled);
    while (signalGroup(child.pid, 0) && performance.now() < until) await sleep(5);
    signalGroup(child.pid, "SIGKILL");
  }
  const facts = await exited;
  const whole = await Promise.race([closed, after(1000, false)]);
  child.stdout.destroy();
  return { stop, whole, facts };
}

async function versionOf({ versionCommand, folder, versionTimeoutMs }) {
  let text = "";
  const run = await observe(versionCommand, folder, versionTimeoutMs, (data) => (text += data)).catch(() => null);
  const succeeded = run && !run.stop && run.facts.exitCode === 0;
  return (succeeded && text.match(/\d+(\.\d+)+\S*/)?.[0]) || null;
}

function outcome(name, code, stage, message = null) {
  const ran = ["launched", "checked"].includes(stage) && !["skip", "unsupported"].includes(name);
  const kind = {
    "invocation-error": { schemaVersion: "invocation-error/v1" },
    unresolved: { schemaVersion: "migration-unresolved/v1", candidates: ["fail", "tool-error"] },
  }[name] ?? { schemaVersion: "execution-result/v1", status: name };
  return { ...kind, stage, ran, reason: { code, message } };
}

function obstacle(check, { capabilities, network }) {
  if (!check.enabled) return outcome("skip", "disabled", "planned");
  if (!check.needs.every((need) => capabilities.includes(need)))
    return outcome("unsupported", "capability-unavailable", "planned");
  if (check.needsNetwork && network === "prohibited")
    return outcome("invocation-error", "network-prohibited", "planned");
  if (!check.inputs.every((name) => existsSync(resolve(check.folder, name))))
    return outcome("invocation-error", "input-missing", "planned");
}

function classify(check, stop, { exitCode, signal }) {
  if (stop === "timeout") return outcome("timeout", "deadline-exceeded", "launched");
  if (stop === "cancelled") return outcome("invocation-error", "cancelled", "launched");
  if (CRASHES.includes(signal)) return outcome("tool-error", "crashed", "launched");
  if (signal) return outcome("invocation-error", "terminated", "launched");
  const { status, reason } = check.exitCodes.find(({ code }) => code === exitCode) ?? {};
  if (status) {
    const stage = ["pass", "fail"].includes(status) ? "checked" : "launched";
    return outcome(status, reason ?? USUAL_REASONS[status], stage);
  }
  if (exitCode === 0)
    return { ...outcome("pass", "check-passed", "checked"), assumptions: ["exit-zero-means-pass"] };
  return outcome("unresolved", "ambiguous-value", "launched", `Declare ${exitCode} in exitCodes.`);
}

async function produce({ check, environment }) {
  const record = {
    resultId: randomUUID(), producer: PRODUCER,
    subject: check.subject, required: check.required, artifactStatus: check.artifactStatus,
    startedAt: null, completedAt: null, durationMs: null, exitCode: null, signal: null,
    tool: { id: basename(check.command[0]), version: null, source: null },
    inputDigests: {}, outputDigest: null, resourceLimits: { timeoutMs: null },
    configuration: {}, assumptions: [], limitations: [], origin: null,
  };
  const blocked = obstacle(check, environment);
  if (blocked) return { ...record, ...blocked };
  if (check.versionCommand) {
    record.tool.version = await versionOf(check);
    if (!record.tool.version) record.limitations.push("The version command gave no version.");
  }
  for (const name of check.inputs)
    record.inputDigests[name] = digest(createHash("sha256").update(readFileSync(resolve(check.folder, name))));

  const hash = createHash("sha256");
  const run = await observe(check.command, check.folder, check.timeoutMs, (data) => hash.update(data)).catch((error) => ({ error }));
  if (run.error)
    return { ...record, ...outcome("invocation-error", LAUNCH_ERRORS[run.error.code] ?? "spawn-failed", "attempted") };
  if (run.whole) record.outputDigest = digest(hash);
  else record.limitations.push("Standard output was still open a second after the tool ended.");
  record.resourceLimits.timeoutMs = check.timeoutMs;
  return { ...record, ...run.facts, ...classify(check, run.stop, run.facts) };
}

let stopping = false, busy = false;
cancelled.then(() => (busy ? (stopping = true) : process.exit()));
for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  busy = true;
  const answer = request.type === "hello"
    ? { protocol: 1, role: "producer", implementation: PRODUCER, formats: [], capabilities: [] }
    : request.check.report ? { error: "This producer reads no reports." } : { records: [await produce(request)] };
  await new Promise((done) => process.stdout.write(`${JSON.stringify(answer)}\n`, done));
  busy = false;
  if (stopping) process.exit();
}
