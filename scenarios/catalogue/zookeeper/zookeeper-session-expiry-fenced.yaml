title: The node's czxid fences off the paused holder's write
description: >-
  The steps of zookeeper-session-expiry, on a store that rejects a token below the highest it has seen.
tags: [pause]
backend: zookeeper
lock: zookeeper
store: fenced
params: {ttl: 1s, stock: 1, work: 20ms}
clients: [a, b]
steps:
  - run: {client: a, until: checked}
  - pause: a
  - run: b
  - heal: a
  - run: a
expect: {exclusion: upheld, isolation: upheld, data: upheld, linearizable: upheld, token-order: upheld, recovery: upheld}
