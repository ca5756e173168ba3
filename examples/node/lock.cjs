// @ts-check
// The single-instance lock of Redis's documentation, on node-redis.
"use strict";
const { randomUUID } = require("node:crypto");
const { setTimeout: sleep } = require("node:timers/promises");
const { createClient } = require("redis");
const { serve } = require("./protocol.cjs");

const IF_OURS = "if redis.call('get', KEYS[1]) ~= ARGV[1] then return 0 end return ";

/** @type {import("./protocol.cjs").Connect} */
const connect = async ({ endpoints, ttlMs }) => {
  const redis = createClient({ url: "redis://" + endpoints[0] });
  redis.on("error", console.error); // with no listener, a dropped connection ends the process
  await redis.connect();
  return {
    caps: ["extend", "try"],

    async acquire({ key, waitMs }) {
      const secret = randomUUID();
      const deadline = performance.now() + waitMs;
      while (!(await redis.set(key, secret, { NX: true, PX: ttlMs }))) {
        if (performance.now() >= deadline) return null;
        await sleep(10);
      }
      /** @param {string} action */
      const ifOurs = async (action) =>
        (await redis.eval(IF_OURS + action, { keys: [key], arguments: [secret, String(ttlMs)] })) === 1;
      return {
        check: async () => (await redis.get(key)) === secret,
        extend: () => ifOurs("redis.call('pexpire', KEYS[1], ARGV[2])"),
        release: () => ifOurs("redis.call('del', KEYS[1])"),
      };
    },
  };
};

serve(connect);
