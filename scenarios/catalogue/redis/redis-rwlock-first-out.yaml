title: The first reader to leave lets a writer in, and a report is torn
description: >-
  Clients a and b read. a releases, which deletes the key for both. c gets the lock to write and sells an
  item, between the two reads of b's report.
tags: [rwlock, flawed]
twin: redis-rwlock-first-out-mended
backend: redis
lock: redis-rwlock-first-out
guard: none
params: {ttl: 2s, stock: 5}
clients: [a, b, c]
steps:
  - run: {client: a, mode: shared, until: read}
  - run: {client: b, mode: shared, until: read}
  - run: a
  - run: {client: c, wait: 200ms}
  - run: b
expect: {exclusion: refuted, data: refuted, retention: refuted}
