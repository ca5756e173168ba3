title: Consensus does not stop a paused holder from writing
description: >-
  Client a checks its lock, then freezes, and its renewals with it. The lease ends and b sells the
  last item. a wakes and writes. etcd did its job, and the data is still wrong.
tags: [pause]
twin: etcd-gc-pause-fenced
backend: etcd
lock: etcd
store: plain
params: {ttl: 1s, stock: 1, work: 20ms}
clients: [a, b]
steps:
  - run: {client: a, until: checked}
  - pause: a
  - run: b
  - heal: a
  - run: a
expect: {exclusion: upheld, isolation: refuted, data: refuted, linearizable: refuted, token-order: upheld, recovery: upheld}
