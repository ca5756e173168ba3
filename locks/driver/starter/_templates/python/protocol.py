"""Lockpick's driver protocol, version 1. There is nothing to edit here.

Requests are served one at a time, or each on its own thread with the cap "concurrent".
An exception is answered "unknown": nobody can tell what the call did.
"""

from __future__ import annotations

import json
import math
import os
import sys
import threading
import time
import traceback
from collections import OrderedDict
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import Any, Callable, Dict, Protocol, Sequence

Message = Dict[str, Any]
KEPT_GRANTS = 4096  # how many released or lost grants stay addressable


@dataclass
class Config:
    backend: str
    endpoints: list[str]  # host:port; faults reach only the traffic that goes here
    ttl_ms: int
    params: dict[str, str]  # with the "counting" cap, params["permits"] says how many may hold a key

    def seconds(self) -> int:
        """Rounds the TTL up to whole seconds. Call it while connecting, and the lock is judged by that TTL."""
        self.ttl_ms = math.ceil(self.ttl_ms / 1000) * 1000
        return self.ttl_ms // 1000


@dataclass(frozen=True)
class Grant:
    """One acquisition. Each call returns False if the lock is no longer ours."""

    check: Callable[[], bool] | None  # With none, the lock counts as held while its lease must last.
    release: Callable[[], bool | None]  # It returns None if the library does not say how it went.
    extend: Callable[[], bool] | None = None  # with the "extend" cap
    token: int | None = None  # with the "token" cap


@dataclass
class Request:
    key: str
    owner: str  # a reentrant lock lets the same owner in again
    wait_ms: int  # zero tries once
    queued: Callable[[], None]  # a fair lock calls it once the request has its place
    shared: bool = False  # a reader asks; only with the "shared" cap
    cancelled: threading.Event = field(default_factory=threading.Event)  # with the "cancel" cap
    asked: float = field(default_factory=time.monotonic)  # The lease begins no earlier.

    def poll(self, try_once: Callable[[], Grant | None]) -> Grant | None:
        """Waits on behalf of a library that can only try."""
        deadline = time.monotonic() + self.wait_ms / 1000
        while not (grant := try_once()) and time.monotonic() < deadline and not self.cancelled.wait(0.01):
            self.asked = time.monotonic()
        return grant

    def block(self, take: Callable[[], Grant]) -> Grant:
        """Ends the wait of a library that has no timeout. A grant that comes too late is released."""
        taken = ThreadPoolExecutor(1).submit(take)
        deadline = time.monotonic() + max(self.wait_ms / 1000, 0.1)
        while not wait([taken], 0.01).done:
            if time.monotonic() >= deadline or self.cancelled.is_set():
                taken.add_done_callback(_release_late)
                raise TimeoutError("the library was still waiting")
        return taken.result()


def _release_late(taken: Future[Grant]) -> None:
    if not taken.exception():
        taken.result().release()


class Lock(Protocol):
    caps: Sequence[str]  # any of token, extend, try, renews, reentrant, fair, concurrent, cancel, counting, shared

    def acquire(self, request: Request) -> Grant | None:
        """Returns None if the lock is still taken when the wait is over."""


@dataclass
class _Hold:
    grant: Grant
    leased: float  # Its present lease began no earlier.
    ended: bool = False


class _Session:
    def __init__(self, connect: Callable[[Config], Lock]) -> None:
        self.connect, self.replies, self.mutex = connect, sys.stdout, threading.Lock()
        self.lock: Lock | None = None
        self.ttl = 0.0
        self.holds: dict[str, _Hold] = {}
        self.ended: OrderedDict[str, None] = OrderedDict()
        self.cancels: dict[int, threading.Event] = {}

    def has(self, cap: str) -> bool:
        return self.lock is not None and cap in self.lock.caps

    def send(self, message: Message) -> None:
        with self.mutex:
            self.replies.write(json.dumps(message) + "\n")
            self.replies.flush()

    def respond(self, message: Message) -> None:
        try:
            reply = self.answer(message)
        except Exception as error:
            traceback.print_exc()
            reply = {"result": "unknown", "error": f"{type(error).__name__}: {error}"}
        self.cancels.pop(message["id"], None)
        self.send({"id": message["id"], **reply})

    def answer(self, message: Message) -> Message:
        op = message.get("op")
        if op == "init" and message.get("version") == 1:
            config = Config(message["backend"], message.get("endpoints", []), message["ttl_ms"], message.get("params", {}))
            self.lock = self.connect(config)
            self.ttl = config.ttl_ms / 1000
            return {"result": "ok", "caps": list(self.lock.caps), "ttl_ms": config.ttl_ms}
        if op == "acquire":
            return self.acquire(message)
        if op in ("check", "extend", "release"):
            return self.on_grant(op, message["grant"])
        if op == "cancel":
            self.cancels.get(message["target"], threading.Event()).set()
        if op in ("cancel", "do"):  # Answering a do shows that this process is awake.
            return {"result": "ok"}
        if op == "time":
            return {"result": "ok", "unix_ms": time.time_ns() // 1_000_000}
        return {"result": "unsupported", "error": f"version 1 of this driver can't serve this {op}"}

    def acquire(self, message: Message) -> Message:
        if self.lock is None:
            raise RuntimeError("send init first")
        request = Request(
            message["key"], message.get("owner", ""), message.get("wait_ms", 0),
            lambda: self.send({"queued": message["id"]}), message.get("mode") == "shared", self.cancels[message["id"]])
        grant = self.lock.acquire(request)
        if grant is None:
            return {"result": "busy"}
        self.holds[message["grant"]] = _Hold(grant, request.asked)
        return {"result": "ok"} if grant.token is None else {"result": "ok", "token": str(grant.token)}

    def on_grant(self, op: str, name: str) -> Message:
        hold, sent = self.holds.get(name), time.monotonic()
        if hold is None:
            return {"result": "lost"}
        grant = hold.grant
        call = {"check": grant.check or self.lease_of(hold), "extend": grant.extend, "release": grant.release}[op]
        if call is None:
            return {"result": "unsupported", "error": "this grant has no extend"}
        if op == "release":
            self.retire(name, hold)
        ours = call()
        if ours is None:
            return {"result": "unknown", "error": f"{op} returned None, so the library did not say"}
        if not ours:
            self.retire(name, hold)
            return {"result": "lost"}
        if op == "extend":
            hold.leased = sent
        return {"result": "held" if op == "check" else "ok"}

    def lease_of(self, hold: _Hold) -> Callable[[], bool | None]:
        """The check of a library that has none. It claims no more than the grant itself promised."""
        sure = self.ttl * (0.25 if self.has("renews") else 0.75)  # A session may be older than the grant.
        return lambda: False if hold.ended else (time.monotonic() - hold.leased < sure or None)

    def retire(self, name: str, hold: _Hold) -> None:
        with self.mutex:
            hold.ended, self.ended[name] = True, None
            if len(self.ended) > KEPT_GRANTS:
                self.holds.pop(self.ended.popitem(last=False)[0], None)


def serve(connect: Callable[[Config], Lock]) -> None:
    """Answers requests until the input ends, then exits."""
    session, worker = _Session(connect), ThreadPoolExecutor(1)
    sys.stdout = sys.stderr  # print() goes to the client's log
    for line in sys.stdin.buffer:
        if not line.strip():
            continue
        message = json.loads(line)
        if message.get("op") == "acquire":
            session.cancels[message["id"]] = threading.Event()
        if message.get("op") == "cancel" or not (session.has("concurrent") or session.has("cancel")):
            session.respond(message)
        elif session.has("concurrent"):
            threading.Thread(target=session.respond, args=(message,)).start()
        else:  # This thread must stay free to read a cancel.
            worker.submit(session.respond, message)
    os._exit(0)  # a library's background threads must not keep the process alive
