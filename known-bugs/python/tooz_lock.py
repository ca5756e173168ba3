"""tooz's lock on Redis, kept alive by the coordinator's heart."""

from __future__ import annotations

import uuid
from typing import Sequence

from tooz import coordination

from protocol import Config, Grant, Request, serve


class ToozLock:
    caps: Sequence[str] = ("renews", "try")

    def __init__(self, config: Config) -> None:
        url = f"redis://{config.endpoints[0]}?timeout={config.seconds()}"
        self.coordinator = coordination.get_coordinator(url, uuid.uuid4().bytes)
        self.coordinator.start(start_heart=True)

    def acquire(self, request: Request) -> Grant | None:
        lock = self.coordinator.get_lock(request.key.encode())
        if not lock.acquire(request.wait_ms / 1000 or False):
            return None
        return Grant(check=lock.is_still_owner, release=lock.release)


if __name__ == "__main__":
    serve(ToozLock)
