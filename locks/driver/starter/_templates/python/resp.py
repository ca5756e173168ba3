"""Just enough of a Redis client for the placeholder. Delete it with that."""

from __future__ import annotations

import socket
from typing import BinaryIO, cast


class Redis:
    def __init__(self, endpoint: str) -> None:
        host, _, port = endpoint.rpartition(":")
        self.address = (host, int(port))
        self.stream: BinaryIO | None = None
        self.eval("return 1", [])  # connect now, so that an early fault finds a connection

    def eval(self, script: str, keys: list[str], *args: object) -> int:
        """Runs a Lua script that returns an integer."""
        words = [str(word).encode() for word in ("EVAL", script, len(keys), *keys, *args)]
        # A connection is kept only after a whole reply, so a late one can't answer the next call.
        stream, self.stream = self.stream or self.dial(), None
        stream.write(b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%b\r\n" % (len(w), w) for w in words))
        stream.flush()
        line = stream.readline()
        if not (line.startswith(b":") and line.endswith(b"\r\n")):
            raise ConnectionError(f"Redis answered {line!r}" if line else "Redis closed the connection")
        self.stream = stream
        return int(line[1:])

    def dial(self) -> BinaryIO:
        with socket.create_connection(self.address, timeout=5) as connection:
            return cast(BinaryIO, connection.makefile("rwb"))  # the file keeps the socket open
