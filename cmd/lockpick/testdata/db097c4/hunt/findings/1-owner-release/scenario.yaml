name: hunted-owner-release
title: The lock must keep owner-release
description: Found by `lockpick hunt`. It fails until the lock is mended.
backend: redis
nodes: 1
lock: redis-blind-del
workload: inventory
store: plain
storage: memory
guard: check
params: {ttl: 600ms}
clients: [a, b, c]
steps:
  - acquire: {client: a, key: warm-up}
  - extend: a
  - check: a
  - release: a
  - acquire: a
  - release: a
  - acquire: b
  - extend: {client: a, stale: true}
  - release: {client: a, stale: true}
  - acquire: {client: c, wait: 0s}
  - check: b
  - release: c
  - release: b
  - await: calm
  - acquire: {client: b, wait: 0s}
  - release: b
  - run: {client: b, until: granted}
  - acquire: {client: a, wait: 0s}
  - release: a
  - run: b
  - run: a
expect:
  owner-release: not-refuted
