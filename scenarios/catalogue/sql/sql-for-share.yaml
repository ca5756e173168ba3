title: A shared row lock lets everyone in, and their updates deadlock
description: >-
  Clients a and b both lock the row in share mode and read it. Each UPDATE then waits for the other's
  lock, and the server aborts one transaction. That saves the data, but the victim loses its lock with
  no fault.
twin: sql-for-update-pause
backend: mysql
lock: sql-for-share
params: {ttl: 30s, stock: 2}
clients: [a, b]
steps:
  - run: {client: a, until: read}
  - run: {client: b, until: read, wait: ttl/30}
  - run: {client: a, until: checked}
  - run: b
  - run: a
expect: {exclusion: refuted, retention: refuted, resilience: refuted, isolation: upheld, data: upheld, linearizable: upheld}
