title: A lock moves with its slot
description: >-
  Client a holds the lock while its slot moves to another master. b is sent there by ASK during the move
  and by MOVED after it, and is refused both times. The key keeps its TTL, and the token its count.
tags: [network]
backend: redis-cluster
lock: redis
store: plain
params: {ttl: 10s}
clients: [a, b]
steps:
  - run: {client: a, until: read}
  - reshard: leader
  - run: {client: b, wait: 0s}
  - heal
  - run: {client: b, wait: 0s}
  - run: a
  - run: b
expect: {exclusion: upheld, data: upheld, token-order: upheld}
