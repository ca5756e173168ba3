title: Fencing only the writes still loses an update
description: >-
  The store's mark rises with writes but not with reads. The paused holder a wakes between b's read
  and b's write, so its stale token is still the highest seen, and both writes are accepted.
tags: [pause]
twin: redis-gc-pause-fenced
backend: redis
lock: redis
store: fenced-writes
params: {ttl: 1s, stock: 1, work: 20ms}
clients: [a, b]
steps:
  - run: {client: a, until: checked}
  - pause: a
  - run: {client: b, until: read}
  - heal: a
  - run: a
  - run: {client: b, until: written}
expect: {exclusion: upheld, isolation: refuted, data: refuted, linearizable: refuted, token-order: upheld}
