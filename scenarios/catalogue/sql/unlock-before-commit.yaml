title: A lock released inside the transaction protects nothing
description: >-
  As under @Transactional, a unlocks before its write is committed. b takes the lock, reads the old
  stock, and sells the same item. The two never hold the lock at once.
twin: unlock-after-commit
backend: mysql
lock: unlock-before-commit
params: {stock: 1}
clients: [a, b]
steps:
  - run: {client: a, until: read}
  - run: {client: b, until: queued}
  - run: {client: a, until: released}
  - run: {client: b, until: read}
  - run: a
  - run: b
expect: {exclusion: upheld, isolation: refuted, data: refuted, linearizable: refuted}
