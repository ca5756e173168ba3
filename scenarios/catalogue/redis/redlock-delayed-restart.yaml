title: Keeping a restarted node down for one TTL protects Redlock
description: >-
  As in redlock-node-restart, but node 3 stays down until every lease that it forgot has ended. b
  gets its majority only after a's lease is over, and a's check stops it from writing.
tags: [amnesia, network]
backend: redis
nodes: 5
lock: redlock
store: plain
params: {ttl: 1500ms, stock: 1, work: 50ms}
clients: [a, b]
steps:
  - acquire: a # before any fault, the lock is seen to keep b out
  - run: {client: b, wait: 0s}
  - release: a
  - partition: {target: a, from: [n4, n5]}
  - partition: {target: b, from: [n1, n2]}
  - run: {client: a, until: read}
  - wipe: {target: n3, for: ttl}
  - run: b
  - run: a
expect: {exclusion: upheld, isolation: upheld, data: upheld, linearizable: upheld}
