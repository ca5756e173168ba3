title: One script counts the holders and joins them
description: >-
  The steps of redis-semaphore-race, on a semaphore that does both in one atomic step.
tags: [semaphore, network]
backend: redis
lock: redis-semaphore
params: {ttl: 2s, permits: 2}
clients: [a, b, c]
steps:
  - run: {client: a, until: borrowed}
  - hold:
      at: {client: b, command: EVALSHA, request: 1}
      for: 200ms
      then: [run: {client: c, until: borrowed}]
  - run: {client: b, until: borrowed, wait: 400ms}
  - check: a
  - check: c
  - run: a
  - run: b
  - run: c
expect: {exclusion: upheld, data: upheld}
