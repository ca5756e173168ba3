title: A PostgreSQL advisory lock keeps eight buyers apart
description: >-
  With no fault, every sale from a table on the same server is accounted for.
backend: postgres
lock: postgres-advisory
storage: postgres
params: {stock: 100, work: 2ms}
clients: 8
steps:
  - load: {operations: 10}
expect: {exclusion: upheld, isolation: upheld, data: upheld, linearizable: upheld, retention: upheld}
