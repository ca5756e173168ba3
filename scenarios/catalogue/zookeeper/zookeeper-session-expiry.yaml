title: A paused holder writes after its ZooKeeper session has expired
description: >-
  Client a checks its lock, then freezes. Its session expires, its node goes, and b sells the last
  item. a wakes and writes. Consensus among the servers does nothing for a client that has stopped.
tags: [pause]
twin: zookeeper-session-expiry-fenced
backend: zookeeper
lock: zookeeper
store: plain
params: {ttl: 1s, stock: 1, work: 20ms}
clients: [a, b]
steps:
  - run: {client: a, until: checked}
  - pause: a
  - run: b
  - heal: a
  - run: a
expect: {exclusion: upheld, isolation: refuted, data: refuted, linearizable: refuted, token-order: upheld, recovery: upheld}
