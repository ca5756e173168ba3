title: Two clients take the last permit, and overdraw the pool
description: >-
  Client a has one of two permits. b counts the holders, and its next request is slow. c counts them too
  and joins. Both saw a free permit, so three clients borrow from a pool of two.
tags: [semaphore, network, flawed]
twin: redis-semaphore-race-mended
backend: redis
lock: redis-semaphore-count-then-add
params: {ttl: 2s, permits: 2}
clients: [a, b, c]
steps:
  - run: {client: a, until: borrowed}
  - hold:
      at: {client: b, command: ZADD, request: 1}
      for: 200ms
      then: [run: {client: c, until: borrowed}]
  - run: {client: b, until: borrowed, wait: 400ms}
  - check: a
  - check: c
  - run: a
  - run: b
  - run: c
expect: {exclusion: refuted, data: refuted}
