title: The primary dies before its replicas have the lock
description: >-
  Replication is held up, a is granted the lock, and the primary is killed. Sentinel promotes a replica
  that never saw the key or the token counter, and it grants b the same lock with the same token.
tags: [amnesia, network]
twin: redis-sentinel-failover-wait
backend: redis-sentinel
lock: redis-sentinel
store: plain
params: {ttl: 30s, stock: 1}
clients: [a, b]
steps:
  - partition: {target: n1, from: [n2, n3]}
  - run: {client: a, until: read, wait: 0s}
  - failover: leader
  - run: {client: b, wait: ttl/8}
  - run: a
expect: {exclusion: refuted, token-order: refuted, isolation: refuted, data: refuted, linearizable: refuted}
