"""Lockpick's driver protocol, version 1. There is nothing to edit here.

Requests are served one at a time, on one thread. An exception is answered
"unknown": nobody can tell what the call did.
"""

from __future__ import annotations

import json
import os
import sys
import time
import traceback
from collections import OrderedDict
from dataclasses import dataclass
from typing import Any, Callable, Dict, Protocol, Sequence

Message = Dict[str, Any]
KEPT_GRANTS = 4096  # how many released or lost grants stay addressable


@dataclass(frozen=True)
class Config:
    backend: str
    endpoints: list[str]  # host:port; faults reach only the traffic that goes here
    ttl_ms: int
    params: dict[str, str]  # with the "counting" cap, params["permits"] says how many may hold a key


@dataclass(frozen=True)
class Request:
    key: str
    owner: str  # a reentrant lock lets the same owner in again
    wait_ms: int  # zero tries once
    queued: Callable[[], None]  # a fair lock calls it once the request has its place
    shared: bool = False  # a reader asks; only with the "shared" cap


@dataclass(frozen=True)
class Grant:
    """One acquisition. Each call returns False if the lock is no longer ours."""

    check: Callable[[], bool]
    release: Callable[[], bool]
    extend: Callable[[], bool] | None = None  # with the "extend" cap
    token: int | None = None  # with the "token" cap


class Lock(Protocol):
    caps: Sequence[str]  # any of token, extend, try, renews, reentrant, fair, counting, shared

    def acquire(self, request: Request) -> Grant | None:
        """Returns None if the lock is still taken when the wait is over."""


class _Session:
    def __init__(self, connect: Callable[[Config], Lock], send: Callable[[Message], None]) -> None:
        self.connect, self.send = connect, send
        self.lock: Lock | None = None
        self.live: dict[str, Grant] = {}
        self.ended: OrderedDict[str, Grant] = OrderedDict()

    def answer(self, message: Message) -> Message:
        op = message.get("op")
        if op == "init" and message.get("version") == 1:
            self.lock = self.connect(Config(
                message["backend"], message.get("endpoints", []), message["ttl_ms"], message.get("params", {})))
            return {"result": "ok", "caps": list(self.lock.caps)}
        if op == "acquire":
            return self.acquire(message)
        if op in ("check", "extend", "release"):
            return self.on_grant(op, message["grant"])
        if op == "do":  # answering shows that this process is awake
            return {"result": "ok"}
        if op == "time":
            return {"result": "ok", "unix_ms": time.time_ns() // 1_000_000}
        return {"result": "unsupported", "error": f"version 1 of this driver can't serve this {op}"}

    def acquire(self, message: Message) -> Message:
        if self.lock is None:
            raise RuntimeError("send init first")
        grant = self.lock.acquire(Request(
            message["key"], message.get("owner", ""), message.get("wait_ms", 0),
            lambda: self.send({"queued": message["id"]}), message.get("mode") == "shared"))
        if grant is None:
            return {"result": "busy"}
        self.live[message["grant"]] = grant
        return {"result": "ok"} if grant.token is None else {"result": "ok", "token": str(grant.token)}

    def on_grant(self, op: str, name: str) -> Message:
        grant = self.live.get(name) or self.ended.get(name)
        if grant is None:
            return {"result": "lost"}
        call = {"check": grant.check, "extend": grant.extend, "release": grant.release}[op]
        if call is None:
            return {"result": "unsupported", "error": "this grant has no extend"}
        if op == "release":
            self.retire(name)
        ours = call()
        if ours is None:  # a forgotten return must not pass for a lost lock
            raise TypeError(f"{op} returned None: return True or False")
        if not ours:
            self.retire(name)
            return {"result": "lost"}
        return {"result": "held" if op == "check" else "ok"}

    def retire(self, name: str) -> None:
        if name in self.live:
            self.ended[name] = self.live.pop(name)
            if len(self.ended) > KEPT_GRANTS:
                self.ended.popitem(last=False)


def serve(connect: Callable[[Config], Lock]) -> None:
    """Answers requests until the input ends, then exits."""
    replies, sys.stdout = sys.stdout, sys.stderr  # print() goes to the client's log

    def send(message: Message) -> None:
        replies.write(json.dumps(message) + "\n")
        replies.flush()

    session = _Session(connect, send)
    for line in sys.stdin.buffer:
        if not line.strip():
            continue
        message = json.loads(line)
        try:
            reply = session.answer(message)
        except Exception as error:
            traceback.print_exc()
            reply = {"result": "unknown", "error": f"{type(error).__name__}: {error}"}
        send({"id": message["id"], **reply})
    os._exit(0)  # a library's background threads must not keep the process alive
