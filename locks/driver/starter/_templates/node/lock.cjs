// @ts-check
// Your lock goes here, in place of this one. Let errors and timeouts throw.
"use strict";
const { randomUUID } = require("node:crypto");
const { setTimeout: sleep } = require("node:timers/promises");
const { serve } = require("./protocol.cjs");
const { Redis } = require("./resp.cjs");

const TAKE = "if redis.call('set', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2]) then return redis.call('incr', KEYS[2]) end return 0";
const IF_OURS = "if redis.call('get', KEYS[1]) ~= ARGV[1] then return 0 end return ";

/** Connect, through the endpoints alone. @type {import("./protocol.cjs").Connect} */
const connect = async ({ endpoints, ttlMs }) => {
  const redis = await Redis.connect(endpoints[0]);
  return {
    caps: ["token", "extend", "try"], // drop what your lock lacks

    // Return null if the lock is still taken after waitMs.
    async acquire({ key, waitMs }) {
      const keys = ["lock:" + key, "token:" + key];
      const secret = randomUUID();
      const deadline = performance.now() + waitMs;
      let token = 0;
      while (!(token = await redis.eval(TAKE, keys, secret, ttlMs))) {
        if (performance.now() >= deadline) return null;
        await sleep(10);
      }
      /** @param {string} action */
      const ifOurs = async (action) => (await redis.eval(IF_OURS + action, keys, secret, ttlMs)) === 1;
      // Each call gives false once the lock is lost.
      return {
        check: () => ifOurs("1"), // ask just what your application would ask
        extend: () => ifOurs("redis.call('pexpire', KEYS[1], ARGV[2])"),
        release: () => ifOurs("redis.call('del', KEYS[1])"),
        token,
      };
    },
  };
};

serve(connect);
