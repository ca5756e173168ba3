// @ts-check
// Lockpick's driver protocol, version 1. There is nothing to edit here.
//
// Requests are served one at a time. An exception is answered "unknown":
// nobody can tell what the call did.
"use strict";
const readline = require("node:readline");

/**
 * @typedef {object} Config
 * @property {string} backend
 * @property {string[]} endpoints host:port; faults reach only the traffic that goes here
 * @property {number} ttlMs
 * @property {Record<string, string>} params with the "counting" cap, `permits` says how many may hold a key
 */

/**
 * @typedef {object} Request
 * @property {string} key
 * @property {string} owner a reentrant lock lets the same owner in again
 * @property {number} waitMs zero tries once
 * @property {boolean} shared a reader asks; only with the "shared" cap
 * @property {() => void} queued a fair lock calls it once the request has its place
 */

/**
 * @typedef {object} Grant One acquisition. Each call gives false if the lock is no longer ours.
 * @property {() => Promise<boolean>} check
 * @property {() => Promise<boolean>} release
 * @property {() => Promise<boolean>} [extend] with the "extend" cap
 * @property {number | bigint | string} [token] with the "token" cap
 */

/**
 * @typedef {object} Lock
 * @property {("token" | "extend" | "try" | "renews" | "reentrant" | "fair" | "counting" | "shared")[]} caps
 * @property {(request: Request) => Promise<Grant | null>} acquire null if still taken when the wait is over
 */

/** @typedef {(config: Config) => Promise<Lock>} Connect */
/** @typedef {Record<string, any>} Message */

const KEPT_GRANTS = 4096; // how many released or lost grants stay addressable

/** @type {(message: Message) => Promise<void>} */
const send = (message) => new Promise((flushed) => process.stdout.write(JSON.stringify(message) + "\n", () => flushed()));

class Session {
  /** @type {Lock | undefined} */ lock;
  /** @type {Map<string, Grant>} */ grants = new Map();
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
        this.lock = await this.connect({ backend, endpoints, ttlMs, params });
        return { result: "ok", caps: this.lock.caps };
      }
      case "acquire":
        return this.acquire(message);
      case "check":
      case "extend":
      case "release":
        return this.onGrant(message.op, message.grant);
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
    const grant = await this.lock.acquire({ key, owner, waitMs, shared: mode === "shared", queued: () => void send({ queued: id }) });
    if (grant === null) return { result: "busy" };
    if (!grant) throw new TypeError(`acquire returned ${grant}: return a grant or null`);
    this.grants.set(name, grant);
    return { result: "ok", token: grant.token?.toString() };
  }

  /** @param {"check" | "extend" | "release"} op @param {string} name @returns {Promise<Message>} */
  async onGrant(op, name) {
    const grant = this.grants.get(name);
    if (!grant) return { result: "lost" };
    const call = grant[op];
    if (!call) return { result: "unsupported", error: `this grant has no ${op}` };
    if (op === "release") this.retire(name);
    const ours = await call.call(grant);
    // A forgotten return must not pass for a lost lock.
    if (typeof ours !== "boolean") throw new TypeError(`${op} returned ${ours}: return true or false`);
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
  for await (const line of readline.createInterface({ input: process.stdin })) {
    if (!line.trim()) continue;
    const message = JSON.parse(line);
    const reply = await session.answer(message).catch((error) => {
      console.error(error);
      return { result: "unknown", error: String(error) };
    });
    await send({ id: message.id, ...reply });
  }
  process.exit(0); // a library's sockets and timers must not keep the process alive
}

module.exports = { serve };
