title: With noeviction, a full Redis keeps its locks
description: >-
  The steps of redis-eviction, on a server that refuses writes when it is full.
tags: [amnesia, settings]
backend: redis
lock: redis
settings: {maxmemory: 2mb, maxmemory-policy: noeviction}
store: plain
params: {ttl: 30s, stock: 1}
clients: [a, b]
steps:
  - run: {client: a, until: read}
  - flood: n1
  - run: {client: b, wait: 0s}
  - run: a
expect: {exclusion: upheld, data: upheld}
