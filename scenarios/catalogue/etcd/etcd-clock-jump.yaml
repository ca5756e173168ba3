title: etcd's leases ignore the wall clock
description: >-
  Every member's clock jumps an hour ahead while a holds the lock. Leases run on the monotonic
  clock, so b is kept out until a is done. Compare redlock-clock-drift.
tags: [clock]
backend: etcd
lock: etcd
store: plain
params: {ttl: 3s, stock: 1}
clients: [a, b]
steps:
  - run: {client: a, until: read}
  - clock-jump: {target: nodes, by: 1h}
  - run: {client: b, wait: ttl/2}
  - run: a
  - run: b
expect: {exclusion: upheld, isolation: upheld, data: upheld, linearizable: upheld, token-order: upheld}
