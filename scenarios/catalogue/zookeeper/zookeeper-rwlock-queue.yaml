title: A queue lets the writer in before later readers
description: >-
  The steps of redis-rwlock-starvation, on a lock whose readers wait for any writer that came before them.
tags: [rwlock]
backend: zookeeper
lock: zookeeper-rwlock
params: {ttl: 2s, work: 20ms..40ms}
clients: [r1, r2, r3, r4, w]
steps:
  - load: {clients: [r1, r2, r3, r4], mode: shared}
  - await: {grants: 8}
  - run: {client: w, wait: 1s}
  - stop
expect: {exclusion: not-refuted, data: upheld}
