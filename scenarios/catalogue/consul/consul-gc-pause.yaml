title: A Consul session does not stop a paused holder from writing
description: >-
  Client a checks its lock, then freezes, and its renewals with it. Consul ends the session after twice
  its TTL, and b sells the last item. a wakes and writes.
tags: [pause]
twin: consul-gc-pause-fenced
backend: consul
lock: consul
store: plain
params: {ttl: 500ms, stock: 1}
clients: [a, b]
steps:
  - run: {client: a, until: checked}
  - pause: a
  - run: b
  - heal: a
  - run: a
expect: {exclusion: upheld, data: refuted, token-order: upheld, recovery: upheld, isolation: refuted, linearizable: refuted}
