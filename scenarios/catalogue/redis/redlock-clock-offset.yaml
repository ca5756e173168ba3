title: A clock that is merely wrong does Redlock no harm
description: >-
  Node 3's clock is an hour ahead from the start, but runs at the right speed. A TTL is relative, so
  a's key lives as long as it should and b is kept out.
tags: [clock, network]
backend: redis
nodes: 5
lock: redlock
store: plain
params: {ttl: 10s, stock: 1, work: 50ms}
clients: [a, b]
steps:
  - acquire: a # before any fault, the lock is seen to keep b out
  - run: {client: b, wait: 0s}
  - release: a
  - partition: {target: a, from: [n4, n5]}
  - partition: {target: b, from: [n1, n2]}
  - clock-offset: {target: n3, by: 1h}
  - run: {client: a, until: read}
  - run: {client: b, wait: ttl/5}
  - run: a
expect: {exclusion: upheld, isolation: upheld, data: upheld, linearizable: upheld}
