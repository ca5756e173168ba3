title: A version column keeps the stock right, at the price of retries
description: >-
  Two buyers, then eight, sell out an item with no lock. A write that finds the version changed reads
  again, so retries grow with the contention.
backend: postgres
lock: sql-optimistic
params: {stock: 60, work: 5ms}
clients: 8
steps:
  - load: {clients: [c1, c2], operations: 5}
  - load: {operations: 10}
expect: {isolation: upheld, data: upheld, linearizable: upheld}
