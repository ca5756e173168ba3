title: ROLLBACK does not free a named lock
description: >-
  Client a expects the end of its transaction to unlock. A named lock belongs to the connection, which
  goes back to the pool with it. b is told that a released lock is busy.
twin: mysql-contention
backend: mysql
lock: mysql-named-rollback
params: {ttl: 30s, bound: 2s}
clients: [a, b]
steps:
  - run: {client: a, until: read}
  - run: {client: b, wait: 0s} # rightly refused
  - run: a
  - run: b
expect: {recovery: refuted, truthful: refuted, exclusion: upheld, data: upheld}
