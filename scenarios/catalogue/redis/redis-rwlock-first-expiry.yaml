title: A later reader's lease ends with the first reader's
description: >-
  Only the first reader sets the TTL of the key. Client b joins when most of that is spent, and believes
  that it has a whole lease. c gets the lock to write between the two reads of b's report.
tags: [rwlock, flawed]
twin: redis-rwlock-first-expiry-mended
backend: redis
lock: redis-rwlock-first-expiry
params: {ttl: 1500ms, stock: 5}
clients: [a, b, c]
steps:
  - acquire: {client: a, mode: shared}
  - sleep: 3*ttl/4
  - run: {client: b, mode: shared, until: read}
  - release: a
  - run: {client: c, wait: ttl/2}
  - run: b
expect: {exclusion: refuted, data: refuted, retention: refuted}
