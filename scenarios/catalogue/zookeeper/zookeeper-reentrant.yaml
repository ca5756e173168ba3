title: A ZooKeeper lock lets its owner in again, and frees on the last release
description: >-
  Client a enters twice, past b and c, who wait. After one release it still keeps d out. After the
  second, b and c are served in order.
backend: zookeeper
lock: zookeeper
params: {ttl: 3s}
clients: [a, b, c, d]
steps:
  - acquire: a
  - run: {client: b, until: queued}
  - run: {client: c, until: queued}
  - acquire: a
  - release: a
  - acquire: {client: d, wait: 0s}
  - check: a
  - release: a
  - run: b
  - run: c
expect:
  exclusion: upheld
  isolation: upheld
  data: upheld
  linearizable: upheld
  token-order: upheld
  recovery: upheld
  fairness: upheld
  reentrancy: upheld
