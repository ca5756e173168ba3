title: A fencing token stops the paused holder's write
description: >-
  The steps of redis-gc-pause, on a store that rejects a token below the highest it has seen.
tags: [pause]
backend: redis
lock: redis
store: fenced
params: {ttl: 1s, stock: 1, work: 20ms}
clients: [a, b]
steps:
  - run: {client: a, until: checked}
  - pause: a
  - run: b
  - heal: a
  - run: a
expect: {exclusion: upheld, isolation: upheld, data: upheld, linearizable: upheld, token-order: upheld}
