name: redis-gc-pause-fenced
title: A fencing token stops the paused holder's write
description: The steps of redis-gc-pause, on a store that rejects a token below the highest it has seen.
tags: pause
backend: redis
nodes: 1
lock: redis
workload: inventory
store: fenced
storage: memory
guard: check
params: {stock: "1", ttl: 1s, work: 20ms}
clients: [a, b]
steps:
  - run: {client: a, until: checked}
  - pause: a
  - run: b
  - heal: a
  - run: a
expect:
  data: upheld
  exclusion: upheld
  isolation: upheld
  linearizable: upheld
  token-order: upheld
