// @ts-check
// Lockpick's driver protocol, version 1. There is nothing to edit here.
//
// Requests are served one at a time, unless the lock has the cap "concurrent".
// An exception is answered "unknown": nobody can tell what the call did.
"use strict";
const readline = require("node:readline");
const { setTimeout: sleep } = require("node:timers/promises");

/**
 * @typedef {object} Config
 * @property {string} backend
 * @property {string[]} endpoints host:port; faults reach only the traffic that goes here
 * @property {number} ttlMs
 * @property {() => number} seconds rounds the TTL up; call it while connecting, and the lock is judged by that TTL
 * @property {Record<string, string>} params with the "counting" cap, `permits` says how many may hold a key
 */

/**
 * @typedef {object} Request
 * @property {string} key
 * @property {string} owner a reentrant lock lets the same owner in again
 * @property {number} waitMs zero tries once
 * @property {boolean} shared a reader asks; only with the "shared" cap
 * @property {() => void} queued a fair lock calls it once the request has its place
 * @property {AbortSignal} signal with the "cancel" cap
 * @property {(tryOnce: () => Promise<Grant | null>) => Promise<Grant | null>} poll waits for a library that can only try
 * @property {(take: () => Promise<Grant>) => Promise<Grant>} block ends the wait of a library that has no timeout
 */

/**
 * @typedef {object} Grant One acquisition. Each call gives false if the lock is no longer ours.
 * @property {() => Promise<boolean>} [check] with none, the lock counts as held while its lease must last
 * @property {() => Promise<boolean | void>} release gives nothing if the library does not say how it went
 * @property {() => Promise<boolean>} [extend] with the "extend" cap
 * @property {number | bigint | string} [token] with the "token" cap
 */

/**
 * @typedef {object} Lock
 * @property {("token" | "extend" | "try" | "renews" | "reentrant" | "fair" | "concurrent" | "cancel" | "counting" | "shared")[]} caps
 * @property {(request: Request) => Promise<Grant | null>} acquire null if still taken when the wait is over
 */

/** @typedef {(config: Config) => Promise<Lock>} Connect */
/** @typedef {Record<string, any>} Message */

const KEPT_GRANTS = 4096; // how many released or lost grants stay addressable

/** @type {(message: Message) => Promise<void>} */
const send = (message) => new Promise((flushed) => process.stdout.write(JSON.stringify(message) + "\n", () => flushed()));

class Session {
  /** @type {Lock | undefined} */ lock;
  /** @type {Map<string, {grant: Grant, leased: number}>} */ grants = new Map();
  /** @type {Map<number, AbortController>} */ cancels = new Map();
  ttlMs = 0;
  /** @type {Set<string>} */ ended = new Set();

  /** @param {Connect} connect */
  constructor(connect) {
    this.connect = connect;
  }

  /** @param {Message} message @returns {Promise<Message>} */
  async answer(message) {
    switch (message.op) {
      case "init": {
        if (message.version !== 1) break;
        const { backend, endpoints = [], ttl_ms: ttlMs, params = {} } = message;
        this.ttlMs = ttlMs;
        const seconds = () => (this.ttlMs = Math.ceil(ttlMs / 1000) * 1000) / 1000;
        this.lock = await this.connect({ backend, endpoints, ttlMs, params, seconds });
        return { result: "ok", caps: this.lock.caps, ttl_ms: this.ttlMs };
      }
      case "acquire":
        return this.acquire(message);
      case "check":
      case "extend":
      case "release":
        return this.onGrant(message.op, message.grant);
      case "cancel":
        this.cancels.get(message.target)?.abort();
        return { result: "ok" };
      case "do": // answering shows that this process is awake
        return { result: "ok" };
      case "time":
        return { result: "ok", unix_ms: Date.now() };
    }
    return { result: "unsupported", error: `version 1 of this driver can't serve this ${message.op}` };
  }

  /** @param {Message} message @returns {Promise<Message>} */
  async acquire({ id, grant: name, key, owner = "", wait_ms: waitMs = 0, mode }) {
    if (!this.lock) throw new Error("send init first");
    const { signal } = this.cancels.get(id) ?? new AbortController();
    let leased = performance.now(); // The lease begins no earlier.
    const deadline = leased + waitMs;
    const grant = await this.lock.acquire({
      key, owner, waitMs, signal, shared: mode === "shared", queued: () => void send({ queued: id }),
      async poll(tryOnce) {
        for (; ; await sleep(10), leased = performance.now()) {
          const grant = await tryOnce();
          if (grant || signal.aborted || performance.now() >= deadline) return grant;
        }
      },
      async block(take) {
        const taken = take();
        const grant = await Promise.race([taken, sleep(Math.max(waitMs, 100), null, { signal }).catch(() => null)]);
        if (grant) return grant;
        taken.then((late) => late.release()).catch(console.error);
        throw new Error("the library was still waiting");
      },
    });
    if (grant === null) return { result: "busy" };
    if (!grant) throw new TypeError(`acquire returned ${grant}: return a grant or null`);
    this.grants.set(name, { grant, leased });
    return { result: "ok", token: grant.token?.toString() };
  }

  /** @param {"check" | "extend" | "release"} op @param {string} name @returns {Promise<Message>} */
  async onGrant(op, name) {
    const hold = this.grants.get(name);
    if (!hold) return { result: "lost" };
    const sent = performance.now();
    // The check of a library that has none claims no more than the grant did. A session may be older than the grant.
    const sure = this.ttlMs * (this.lock?.caps.includes("renews") ? 0.25 : 0.75);
    const leased = async () => !this.ended.has(name) && (sent - hold.leased < sure || undefined);
    const call = op === "check" ? hold.grant.check ?? leased : hold.grant[op];
    if (!call) return { result: "unsupported", error: `this grant has no ${op}` };
    if (op === "release") this.retire(name);
    const ours = await call.call(hold.grant);
    if (typeof ours !== "boolean") return { result: "unknown", error: `${op} returned ${ours}, so the library did not say` };
    if (ours && op === "extend") hold.leased = sent;
    if (ours) return { result: op === "check" ? "held" : "ok" };
    this.retire(name);
    return { result: "lost" };
  }

  /** @param {string} name */
  retire(name) {
    if (this.ended.add(name).size <= KEPT_GRANTS) return;
    const [oldest] = this.ended;
    this.ended.delete(oldest);
    this.grants.delete(oldest);
  }
}

/**
 * Answers requests until the input ends, then exits.
 * @param {Connect} connect
 */
async function serve(connect) {
  const session = new Session(connect);
  /** @param {Message} message */
  const respond = async (message) => {
    const reply = await session.answer(message).catch((error) => {
      console.error(error);
      return { result: "unknown", error: String(error) };
    });
    session.cancels.delete(message.id);
    await send({ id: message.id, ...reply });
  };
  let queue = Promise.resolve();
  for await (const line of readline.createInterface({ input: process.stdin })) {
    if (!line.trim()) continue;
    const message = JSON.parse(line);
    const caps = session.lock?.caps ?? [];
    if (message.op === "acquire") session.cancels.set(message.id, new AbortController());
    if (message.op === "cancel" || caps.includes("concurrent")) void respond(message);
    else if (caps.includes("cancel")) queue = queue.then(() => respond(message)); // Reading goes on, for a cancel.
    else await respond(message);
  }
  process.exit(0); // a library's sockets and timers must not keep the process alive
}

module.exports = { serve };
