title: A release on another pooled connection frees nothing
description: >-
  Client a takes the lock on one connection of its pool, and sends RELEASE_LOCK on another, which answers
  that the lock is not its own. The first stays open in the pool, holding the lock, and b waits in vain.
twin: mysql-contention
backend: mysql
lock: mysql-named-pooled
params: {ttl: 30s, bound: 2s}
clients: [a, b]
steps:
  - run: {client: a, until: read}
  - run: {client: b, wait: 0s} # rightly refused
  - run: a
  - run: b
expect: {recovery: refuted, retention: refuted, exclusion: upheld, data: upheld}
