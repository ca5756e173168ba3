title: A client whose clock is ahead takes a live lock
description: >-
  Each client compares the row's expiry with its own clock. By b's, a's lease is long over, so both hold
  the lock.
tags: [clock]
twin: sql-table-db-clock
backend: postgres
lock: sql-table-client-clock
params: {ttl: 30s, stock: 1}
clients: [a, b]
steps:
  - run: {client: a, until: read}
  - clock-offset: {target: b, by: 2*ttl}
  - run: {client: b, wait: ttl/100}
  - run: a
expect: {exclusion: refuted, retention: refuted, isolation: refuted, data: refuted, linearizable: refuted, token-order: upheld}
