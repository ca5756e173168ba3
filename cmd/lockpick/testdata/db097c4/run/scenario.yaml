name: redis-gc-pause
title: A paused holder writes after its lease has ended
description: Client a checks its lock, then freezes as in a long garbage collection. The lease ends and b sells the last item. a wakes and writes. The lock did its job, and the data is still wrong.
tags: pause
twin: redis-gc-pause-fenced
backend: redis
nodes: 1
lock: redis
workload: inventory
store: plain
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
  data: refuted
  exclusion: upheld
  isolation: refuted
  linearizable: refuted
  token-order: upheld
