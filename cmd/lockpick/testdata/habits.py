"""A lock on one Redis, with the habit that its argument names. Its check always asks the server."""
import json
import os
import socket
import sys
import threading
import time

habit = sys.argv[1]

MINE = "redis.call('get', KEYS[1]) == ARGV[1] and "
CALLS = {
    "check": "return " + MINE + "1 or 0",
    "extend": "return " + MINE + "redis.call('pexpire', KEYS[1], ARGV[2]) or 0",
    "release": "return " + MINE + "redis.call('del', KEYS[1]) or 0",
}
FREE = {
    "overwrites": "true",
    # It means to take over a key with under 100 ms left, and compares seconds.
    "mixes-units": "redis.call('ttl', KEYS[1]) < 100",
    # It means to be reentrant, and takes the machine for the owner.
    "trusts-its-host": "(redis.call('get', KEYS[1]) or 'host:'):sub(1, 5) == ARGV[1]:sub(1, 5)",
}.get(habit, "redis.call('exists', KEYS[1]) == 0")
TAKE = "return " + FREE + " and redis.call('set', KEYS[1], ARGV[1], 'px', ARGV[2]) and 1 or 0"
RENEWALS = {"renews": 4, "stops-renewing": 4, "renews-early": 25}


class Connection:
    """Dials when it must, and runs scripts that return an integer."""

    def __init__(self):
        self.file = None
        self.failed = False

    def script(self, text, key="-", value="-"):
        if self.failed and habit == "stays-down":
            raise OSError("not connected")
        try:
            if self.file is None:
                time.sleep(0.2 if habit == "connects-late" else 0)
                self.file = socket.create_connection(address, 2).makefile("rw", newline="")
            words = ["EVAL", text, "1", key, value, str(ttl_ms)]
            self.file.write("*6\r\n" + "".join(f"${len(w)}\r\n{w}\r\n" for w in words))
            self.file.flush()
            answer = self.file.readline()
            if not answer.startswith(":"):
                raise OSError(answer or "closed")
            return int(answer[1:]) > 0
        except OSError:
            self.file, self.failed = None, True
            raise


def repeat(seconds, *script):
    own = Connection()
    while True:
        time.sleep(seconds)
        try:
            if not own.script(*script):
                return
        except OSError:
            if habit == "stops-renewing":
                return


def in_background(*args):
    threading.Thread(target=repeat, args=args, daemon=True).start()


def acquire(request):
    lease = request["key"], "host:" + os.urandom(8).hex()
    give_up = time.monotonic() + request["wait_ms"] / 1000
    if habit == "tidies-up" and not leases:  # It takes whatever it finds for a leftover of its last life.
        redis.script("return redis.call('del', KEYS[1])", *lease)
    while not redis.script(TAKE, *lease):
        left = give_up - time.monotonic()
        if left > 0:
            time.sleep(min(left, 0.7 if habit == "polls-slowly" else 0.02))
        elif habit == "loses-patience":
            redis.script("return redis.call('del', KEYS[1])", *lease)
        else:
            return "busy"
    leases[request["grant"]] = lease
    if habit in RENEWALS:
        in_background(ttl_ms / 1000 / RENEWALS[habit], CALLS["extend"], *lease)
    return "ok"


def serve(request):
    if request["op"] == "acquire":
        return acquire(request)
    if request["op"] not in CALLS:
        return "ok" if request["op"] == "do" else "unsupported"
    if not redis.script(CALLS[request["op"]], *leases[request["grant"]]):
        return "lost"
    return "held" if request["op"] == "check" else "ok"


def reply(request, **fields):
    print(json.dumps({"id": request["id"], **fields}), flush=True)


init = json.loads(input())
address = tuple(init["endpoints"][0].split(":"))
ttl_ms = max(init["ttl_ms"], 2000 if habit == "clamps" else 0)
redis, leases = Connection(), {}
if habit == "checks-health":
    in_background(0.03, "return 1")
reply(init, result="ok", caps=["try", "renews" if habit in RENEWALS else "extend"])
for request in map(json.loads, sys.stdin):
    try:
        reply(request, result=serve(request))
    except OSError as error:
        reply(request, result="unknown", error=str(error))
