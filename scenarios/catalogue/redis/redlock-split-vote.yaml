title: A split vote lets nobody in, and leaves nothing behind
description: >-
  Clients a and b each reach two nodes of five, and both give up. c then needs every node that they
  reached, and gets the lock at once, long before their keys could have expired: they cleaned up.
tags: [network]
backend: redis
nodes: 5
lock: redlock
store: plain
params: {ttl: 10s, stock: 2, work: 20ms}
clients: [a, b, c]
steps:
  - partition: {target: a, from: [n3, n4, n5]}
  - partition: {target: b, from: [n1, n2, n3]}
  - run: {client: a, until: read, wait: 0s}
  - run: {client: b, wait: 0s}
  - partition: {target: c, from: n3}
  - run: {client: c, until: read, wait: ttl/3}
  - heal
  - run: {client: a, wait: 0s}
  - run: c
expect: {exclusion: upheld, isolation: upheld, data: upheld, linearizable: upheld}
