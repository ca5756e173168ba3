title: A write that is late in the network lands after the lease
description: >-
  Client a sends its write while it holds the lock, but the network holds the write back. The lease ends
  and b sells the last item. Then a's write arrives. No process was paused.
tags: [network]
twin: sql-delayed-write-fenced
backend: mysql
lock: sql-table
storage: mysql
store: plain
params: {ttl: 1s, stock: 1}
clients: [a, b]
steps:
  - run: {client: a, until: checked}
  - partition: {target: a, from: store, one-way: out}
  - run: b
  - heal: a
  - run: a
expect: {exclusion: upheld, isolation: refuted, data: refuted, linearizable: refuted, token-order: upheld}
