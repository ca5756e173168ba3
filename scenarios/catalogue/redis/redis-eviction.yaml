title: A Redis that is also a cache evicts the lock
description: >-
  Client a holds the lock when another application fills the server's memory. To the eviction policy a lock is
  one more key with a TTL. It goes, b is granted the lock, and a is never told.
tags: [amnesia, settings]
twin: redis-eviction-off
backend: redis
lock: redis
settings: {maxmemory: 2mb, maxmemory-policy: volatile-ttl}
store: plain
params: {ttl: 30s, stock: 1}
clients: [a, b]
steps:
  - run: {client: a, until: read}
  - flood: n1
  - run: {client: b, wait: 0s}
  - run: a
expect: {exclusion: refuted, data: refuted, isolation: refuted, linearizable: refuted}
