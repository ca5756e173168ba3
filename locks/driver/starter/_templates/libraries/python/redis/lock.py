"""Your lock goes here, in place of redis-py's. Let errors and timeouts raise."""

from __future__ import annotations

from typing import Any, Callable, Sequence

import redis

from protocol import Config, Grant, Request, serve


def unless_lost(call: Callable[[], object]) -> bool:
    try:
        call()
    except redis.exceptions.LockError:
        return False
    return True


class MyLock:
    caps: Sequence[str] = ("extend", "try", "concurrent", "cancel")  # drop what your lock lacks

    def __init__(self, config: Config) -> None:
        """Connect, through config.endpoints alone."""
        addresses = [(host, int(port)) for host, port in (endpoint.split(":") for endpoint in config.endpoints)]
        if config.backend == "redis-sentinel":
            self.redis: Any = redis.Sentinel(addresses, socket_timeout=5).master_for(config.params["master"])
        else:
            self.redis = (redis.RedisCluster if config.backend == "redis-cluster" else redis.Redis)(*addresses[0], socket_timeout=5)
        self.redis.ping()
        self.ttl = config.ttl_ms / 1000

    def acquire(self, request: Request) -> Grant | None:
        lock = self.redis.lock(request.key, timeout=self.ttl, thread_local=False)
        grant = Grant(check=lock.owned, extend=lambda: unless_lost(lock.reacquire), release=lambda: unless_lost(lock.release))
        return request.poll(lambda: grant if lock.acquire(blocking=False) else None)


if __name__ == "__main__":
    serve(MyLock)
