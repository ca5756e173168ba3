title: A node that restarts empty gives Redlock two holders
description: >-
  Client a holds nodes 1 to 3. Node 3 crashes and comes straight back without its data, and b takes
  nodes 3 to 5.
tags: [amnesia, network]
twin: redlock-delayed-restart
backend: redis
nodes: 5
lock: redlock
store: plain
params: {ttl: 10s, stock: 1, work: 50ms}
clients: [a, b]
steps:
  - partition: {target: a, from: [n4, n5]}
  - partition: {target: b, from: [n1, n2]}
  - run: {client: a, until: read}
  - wipe: n3
  - heal: n3
  - run: {client: b, until: written, wait: ttl/2}
  - heal: [a, b]
  - run: a
expect: {exclusion: refuted, isolation: refuted, data: refuted, linearizable: refuted}
