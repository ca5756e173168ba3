title: A ZooKeeper lock outlives its leader
description: >-
  The leader is killed while a holds the lock and b and c wait. The new leader knows every session,
  so nobody gets in until a is done. All are then served in order, with tokens that still rise.
tags: [crash]
backend: zookeeper
lock: zookeeper
params: {ttl: 3s}
clients: [a, b, c, d]
steps:
  - run: {client: a, until: read}
  - run: {client: b, until: queued}
  - run: {client: c, until: queued}
  - failover: leader
  - run: {client: d, until: queued}
  - run: a
  - run: b
  - run: c
  - run: d
expect:
  exclusion: upheld
  isolation: upheld
  data: upheld
  linearizable: upheld
  token-order: upheld
  recovery: upheld
  fairness: upheld
