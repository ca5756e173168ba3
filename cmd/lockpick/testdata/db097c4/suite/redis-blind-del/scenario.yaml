name: redis-blind-del
title: A plain DEL releases someone else's lock
description: Client a is paused past its lease, and b takes over. a wakes and deletes the key without looking whose it is, which lets c in beside b.
tags: pause
twin: redis-watch-release
backend: redis
nodes: 1
lock: redis-blind-del
workload: inventory
store: plain
storage: memory
guard: check
params: {stock: "3", ttl: 1500ms}
clients: [a, b, c]
steps:
  - run: {client: a, until: written}
  - pause: a
  - run: {client: b, until: read}
  - heal: a
  - run: a
  - run: {client: c, wait: ttl/10}
  - run: {client: b, until: written}
expect:
  data: refuted
  exclusion: refuted
  isolation: refuted
  linearizable: refuted
  owner-release: refuted
