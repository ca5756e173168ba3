title: A fencing token stops the late write
description: >-
  The steps of sql-delayed-write, with an UPDATE that also requires the highest token that the row has
  seen.
tags: [network]
backend: mysql
lock: sql-table
storage: mysql
store: fenced
params: {ttl: 1s, stock: 1}
clients: [a, b]
steps:
  - run: {client: a, until: checked}
  - partition: {target: a, from: store, one-way: out}
  - run: b
  - heal: a
  - run: a
expect: {exclusion: upheld, isolation: upheld, data: upheld, linearizable: upheld, token-order: upheld}
