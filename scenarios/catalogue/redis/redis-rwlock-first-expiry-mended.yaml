title: Each reader has a lease of its own
description: >-
  The steps of redis-rwlock-first-expiry, on a lock that keeps an expiry for each reader.
tags: [rwlock]
backend: redis
lock: redis-rwlock
params: {ttl: 1500ms, stock: 5}
clients: [a, b, c]
steps:
  - acquire: {client: a, mode: shared}
  - sleep: 3*ttl/4
  - run: {client: b, mode: shared, until: read}
  - release: a
  - run: {client: c, wait: ttl/2}
  - run: b
expect: {exclusion: upheld, data: upheld}
