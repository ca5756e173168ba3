title: With its only server down, a Redis lock is unavailable but not wrong
description: >-
  The server is killed under load and comes back with its data. Nothing is refuted; the cost is the
  downtime. The store is fenced, as it should be behind any lease.
tags: [crash]
backend: redis
lock: redis
store: fenced
params: {ttl: 1s}
clients: 3
steps:
  - load: {wait: ttl/4}
  - await: {grants: 20}
  - kill: n1
  - await: {refusals: 6}
  - heal: n1
  - await: {grants: 20}
expect: {exclusion: upheld, isolation: upheld, data: upheld, linearizable: upheld, token-order: upheld}
