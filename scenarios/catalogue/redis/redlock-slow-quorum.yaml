title: Redlock refuses a quorum that took longer than the TTL
description: >-
  The steps of redlock-slow-quorum-unchecked. a subtracts the time that its request took, finds no
  lease left, and gives up.
tags: [network]
backend: redis
nodes: 5
lock: redlock
store: plain
params: {ttl: 1500ms, node-timeout: 5*ttl, stock: 1, work: 20ms}
clients: [a, b]
steps:
  - partition: {target: a, one-way: in}
  - run: {client: a, until: queued, wait: 0s}
  - await: fault
  - sleep: ttl
  - run: {client: b, until: read}
  - heal: a
  - run: a
  - run: {client: a, wait: ttl/10} # a asks again, and b keeps it out
  - run: {client: b, until: written}
expect: {exclusion: upheld, isolation: upheld, data: upheld, linearizable: upheld}
