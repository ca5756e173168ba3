"""redis-py's Lock, as an application would use it."""

from __future__ import annotations

from typing import Callable, Sequence

from redis import Redis
from redis.exceptions import LockError

from protocol import Config, Grant, Request, serve


def unless_lost(call: Callable[[], object]) -> bool:
    """redis-py reports a lock that is no longer ours by raising LockError."""
    try:
        call()
    except LockError:
        return False
    return True


class RedisPyLock:
    caps: Sequence[str] = ("extend", "try")

    def __init__(self, config: Config) -> None:
        self.redis = Redis.from_url("redis://" + config.endpoints[0], socket_timeout=5)
        self.redis.ping()  # connect now, so that an early fault finds a connection
        self.ttl = config.ttl_ms / 1000

    def acquire(self, request: Request) -> Grant | None:
        lock = self.redis.lock(request.key, timeout=self.ttl, sleep=0.01)
        if not lock.acquire(blocking=request.wait_ms > 0, blocking_timeout=request.wait_ms / 1000):
            return None
        return Grant(
            check=lock.owned,
            extend=lambda: unless_lost(lock.reacquire),
            release=lambda: unless_lost(lock.release),
        )


if __name__ == "__main__":
    serve(RedisPyLock)
