"""Your lock goes here, in place of kazoo's. Let errors and timeouts raise."""

from __future__ import annotations

from typing import Sequence
from urllib.parse import quote

from kazoo.client import KazooClient, KazooState
from kazoo.exceptions import LockTimeout

from protocol import Config, Grant, Request, serve


class MyLock:
    caps: Sequence[str] = ("renews", "try")  # drop what your lock lacks

    def __init__(self, config: Config) -> None:
        """Connect, through config.endpoints alone."""
        self.states: list[str] = []
        self.zk = KazooClient(",".join(config.endpoints), timeout=config.ttl_ms / 1000)
        self.zk.add_listener(self.states.append)
        self.zk.start()

    def acquire(self, request: Request) -> Grant | None:
        lock = self.zk.Lock("/lock-" + quote(request.key, safe=""), request.owner)
        try:
            if not lock.acquire(blocking=request.wait_ms > 0, timeout=request.wait_ms / 1000):
                return None
        except LockTimeout:
            return None
        granted = len(self.states)

        def check() -> bool:  # kazoo's documentation asks for a listener
            if KazooState.LOST not in self.states[granted:] and not self.zk.connected:
                raise ConnectionError("the connection is suspended")
            return lock.is_acquired and KazooState.LOST not in self.states[granted:]

        return Grant(check=check, release=lock.release)


if __name__ == "__main__":
    serve(MyLock)
