title: Counting the lease from the last reply gives two holders
description: >-
  Every node grants a's request, but the replies are held until the keys have expired and b has the
  lock. a starts its lease when they arrive, and walks in beside b.
tags: [network]
twin: redlock-slow-quorum
backend: redis
nodes: 5
lock: redlock-no-elapsed-check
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
  - run: {client: b, until: written}
expect: {exclusion: refuted, isolation: refuted, data: refuted, linearizable: refuted}
