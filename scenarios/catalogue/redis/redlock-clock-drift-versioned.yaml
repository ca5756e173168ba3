title: A version check saves the data when Redlock fails
description: >-
  The steps of redlock-clock-drift, on a store that accepts a write only if nothing changed since the
  read. There are still two holders, but the second write is rejected.
tags: [clock, network]
backend: redis
nodes: 5
lock: redlock
store: versioned
params: {ttl: 10s, stock: 1, work: 50ms}
clients: [a, b]
steps:
  - partition: {target: a, from: [n4, n5]}
  - partition: {target: b, from: [n1, n2]}
  - run: {client: a, until: read}
  - clock-jump: {target: n3, by: 2*ttl}
  - run: {client: b, until: written, wait: ttl/2}
  - heal: [a, b]
  - run: a
expect: {exclusion: refuted, isolation: upheld, data: upheld, linearizable: upheld}
