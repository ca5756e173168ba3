title: A master dies before its replica has the lock
description: >-
  The master of the lock's slot is cut off from the cluster, grants a the lock, and is killed. Its replica
  is elected without the key, and grants b the same lock with the same token.
tags: [amnesia, network]
backend: redis-cluster
lock: redis
store: plain
params: {ttl: 30s, stock: 1}
clients: [a, b]
steps:
  - acquire: a
  - release: a
  - partition: {target: leader, from: nodes}
  - run: {client: a, until: read, wait: 0s}
  - failover: leader
  - run: {client: b, wait: ttl/8}
  - run: a
expect: {exclusion: refuted, token-order: refuted, data: refuted, isolation: refuted, linearizable: refuted}
