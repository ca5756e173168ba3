name: redlock-clock-drift
title: One clock jump gives Redlock two holders
description: Client a holds nodes 1 to 3. Node 3's clock jumps forward, so its key expires early, and b takes nodes 3 to 5. Both have a majority, and both sell the last item.
tags: [clock, network]
twin: redlock-clock-drift-versioned
backend: redis
nodes: 5
lock: redlock
workload: inventory
store: plain
storage: memory
guard: check
params: {stock: "1", ttl: 10s, work: 50ms}
clients: [a, b]
steps:
  - partition: {target: a, from: [n4, n5]}
  - partition: {target: b, from: [n1, n2]}
  - run: {client: a, until: read}
  - clock-jump: {target: n3, by: 2*ttl}
  - run: {client: b, until: written, wait: ttl/2}
  - heal: [a, b]
  - run: a
expect:
  data: refuted
  exclusion: refuted
  isolation: refuted
  linearizable: refuted
