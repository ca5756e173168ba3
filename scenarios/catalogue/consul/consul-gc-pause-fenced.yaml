title: Consul's LockIndex fences the paused holder's write
description: >-
  The steps of consul-gc-pause, on a store that rejects a token below the highest it has seen.
tags: [pause]
backend: consul
lock: consul
store: fenced
params: {ttl: 500ms, stock: 1}
clients: [a, b]
steps:
  - run: {client: a, until: checked}
  - pause: a
  - run: b
  - heal: a
  - run: a
expect: {exclusion: upheld, data: upheld, token-order: upheld, recovery: upheld}
