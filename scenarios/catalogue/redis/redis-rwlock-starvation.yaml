title: Readers that overlap keep a writer waiting
description: >-
  This lock lets a reader in whenever readers have it, and four of them never all leave at once. No promise
  is broken. The figures say how long the writer waited, and how many readers overtook it.
tags: [rwlock]
twin: zookeeper-rwlock-queue
backend: redis
lock: redis-rwlock
params: {ttl: 2s, work: 20ms..40ms}
clients: [r1, r2, r3, r4, w]
steps:
  - load: {clients: [r1, r2, r3, r4], mode: shared}
  - await: {grants: 8}
  - run: {client: w, wait: 1s}
  - stop
expect: {exclusion: upheld, data: upheld}
