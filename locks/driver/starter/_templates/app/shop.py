"""A shop with one item left, and a Redis lock around its checkout. Replace it with your own program."""

from __future__ import annotations

import os
import secrets
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from resp import Redis

LOCK = "return redis.call('SET', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2]) and 1 or 0"
UNLOCK = "return redis.call('GET', KEYS[1]) == ARGV[1] and redis.call('DEL', KEYS[1]) or 0"
READ = "return tonumber(redis.call('GET', KEYS[1]))"
SELL = "redis.call('DECR', KEYS[1]) return redis.call('INCR', KEYS[2])"
SELL_IF_ANY = "if tonumber(redis.call('GET', KEYS[1])) < 1 then return 0 end " + SELL


def buy(redis: Redis) -> bool:
    owner = secrets.token_hex(8)
    if not redis.eval(LOCK, ["lock"], owner, os.environ["LOCK_TTL_MS"]):
        return False
    try:
        if redis.eval(READ, ["stock"]) < 1:
            return False
        # The bug: if the lease ends just here, SELL sells an item that is gone.
        return redis.eval(SELL_IF_ANY if os.environ["MENDED"] == "yes" else SELL, ["stock", "sold"]) > 0
    finally:
        redis.eval(UNLOCK, ["lock"], owner)


class Shop(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        try:
            status = 200 if buy(Redis(os.environ["REDIS_ADDRESS"])) else 409
        except OSError:
            status = 500
        self.send_response(status)
        self.end_headers()


ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Shop).serve_forever()
