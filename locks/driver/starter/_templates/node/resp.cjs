// @ts-check
// Just enough of a Redis client for the placeholder lock. Delete it with that lock.
"use strict";
const net = require("node:net");

class Redis {
  /** @type {net.Socket | undefined} */ socket;

  /** @param {string} endpoint */
  constructor(endpoint) {
    this.address = new URL(`redis://${endpoint}`);
  }

  /** Connects now, so that an early fault finds a connection. @param {string} endpoint */
  static async connect(endpoint) {
    const redis = new Redis(endpoint);
    await redis.eval("return 1", []);
    return redis;
  }

  /**
   * Runs a Lua script that returns an integer.
   * @param {string} script @param {string[]} keys @param {...(string | number)} args
   * @returns {Promise<number>}
   */
  eval(script, keys, ...args) {
    const words = ["EVAL", script, keys.length, ...keys, ...args].map(String);
    if (!this.socket?.writable) this.socket = net.connect(Number(this.address.port), this.address.hostname);
    const socket = this.socket;
    return new Promise((resolve, reject) => {
      /** Ends the connection, so that a late reply can't answer the next call. @param {Error} error */
      const fail = (error) => {
        clearTimeout(timer);
        socket.destroy();
        reject(error);
      };
      const timer = setTimeout(() => fail(new Error("Redis did not answer within 5 s")), 5000);
      let line = "";
      for (const event of ["error", "close", "data"]) socket.removeAllListeners(event);
      socket.on("error", fail).on("close", () => fail(new Error("Redis closed the connection")));
      socket.on("data", (data) => {
        line += data;
        if (!line.endsWith("\r\n")) return;
        if (!line.startsWith(":")) return fail(new Error(`Redis answered ${line.trim()}`));
        clearTimeout(timer);
        resolve(Number(line.slice(1)));
      });
      socket.write(`*${words.length}\r\n` + words.map((word) => `$${Buffer.byteLength(word)}\r\n${word}\r\n`).join(""));
    });
  }
}

module.exports = { Redis };
