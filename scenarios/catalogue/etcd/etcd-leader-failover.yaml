title: The holder and the queue outlive etcd's leader
description: >-
  The leader is killed while a holds the lock and b and c wait. Its successor has their keys and
  leases, so they finish in order. Compare redis-sentinel-failover.
tags: [crash]
backend: etcd
lock: etcd
store: plain
params: {ttl: 6s}
clients: [a, b, c]
steps:
  - run: {client: a, until: read}
  - run: {client: b, until: queued}
  - run: {client: c, until: queued}
  - failover: leader
  - run: a
  - run: b
  - run: c
expect: {exclusion: upheld, isolation: upheld, data: upheld, linearizable: upheld, token-order: upheld, fairness: upheld}
