title: A dead holder's permit comes back with the end of its session
description: >-
  Three clients share a pool of two connections. One dies with a permit, and the other two then need both.
tags: [semaphore, crash]
backend: zookeeper
lock: zookeeper-semaphore
params: {ttl: 1s, permits: 2}
clients: [a, b, c]
steps:
  - run: {client: a, until: borrowed}
  - run: {client: b, until: borrowed}
  - kill: a
  - run: c
  - run: b
expect: {exclusion: upheld, data: upheld, recovery: upheld}
