title: A fast clock on one node gives Redlock two holders
description: >-
  Client a holds nodes 1 to 3. Node 3's clock runs forty times too fast, far beyond the drift that
  Redlock allows for, so its key expires early and b takes nodes 3 to 5.
tags: [clock, network]
twin: redlock-clock-offset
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
  - clock-rate: {target: n3, rate: 40}
  - run: {client: b, until: written, wait: ttl/2}
  - heal: [a, b]
  - run: a
expect: {exclusion: refuted, isolation: refuted, data: refuted, linearizable: refuted}
