"""Your lock goes here, in place of this one. Let errors and timeouts raise."""

from __future__ import annotations

import uuid
from typing import Sequence

from protocol import Config, Grant, Request, serve
from resp import Redis

TAKE = "if redis.call('set', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2]) then return redis.call('incr', KEYS[2]) end return 0"
IF_OURS = "if redis.call('get', KEYS[1]) ~= ARGV[1] then return 0 end return "


class MyLock:
    caps: Sequence[str] = ("token", "extend", "try")  # drop what your lock lacks

    def __init__(self, config: Config) -> None:
        """Connect, through config.endpoints alone."""
        self.redis, self.ttl_ms = Redis(config.endpoints[0]), config.ttl_ms

    def acquire(self, request: Request) -> Grant | None:
        """Return None if the lock is still taken after request.wait_ms."""
        keys, secret = ["lock:" + request.key, "token:" + request.key], uuid.uuid4().hex

        def if_ours(action: str) -> bool:
            return self.redis.eval(IF_OURS + action, keys, secret, self.ttl_ms) == 1

        def try_once() -> Grant | None:
            token = self.redis.eval(TAKE, keys, secret, self.ttl_ms)
            return None if not token else Grant(  # each call returns False once the lock is lost
                check=lambda: if_ours("1"),  # ask just what your application would ask
                extend=lambda: if_ours("redis.call('pexpire', KEYS[1], ARGV[2])"),
                release=lambda: if_ours("redis.call('del', KEYS[1])"),
                token=token,
            )

        return request.poll(try_once)


if __name__ == "__main__":
    serve(MyLock)
