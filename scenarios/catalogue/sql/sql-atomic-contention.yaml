title: One conditional UPDATE needs neither a lock nor retries
description: >-
  The load of sql-optimistic-contention. The server checks the stock and subtracts in one statement, and
  rejects a buyer who comes too late.
backend: mysql
lock: sql-atomic
params: {stock: 60, work: 5ms}
clients: 8
steps:
  - load: {clients: [c1, c2], operations: 5}
  - load: {operations: 10}
expect: {isolation: upheld, data: upheld, linearizable: upheld}
