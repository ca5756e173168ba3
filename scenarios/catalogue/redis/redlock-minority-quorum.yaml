title: Without a majority, clients on different nodes both win
description: >-
  Client a reaches nodes 1 and 2, and b reaches nodes 4 and 5. A lock that settles for two of five
  lets both in.
tags: [network]
twin: redlock-split-vote
backend: redis
nodes: 5
lock: redlock-minority
store: plain
params: {ttl: 10s, stock: 1, work: 50ms}
clients: [a, b]
steps:
  - partition: {target: a, from: [n3, n4, n5]}
  - partition: {target: b, from: [n1, n2, n3]}
  - run: {client: a, until: read, wait: ttl/3}
  - run: {client: b, wait: ttl/3}
  - run: a
expect: {exclusion: refuted, isolation: refuted, data: refuted, linearizable: refuted}
