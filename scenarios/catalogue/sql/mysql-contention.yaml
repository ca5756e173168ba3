title: A MySQL named lock keeps eight buyers apart
description: >-
  With no fault, every sale from a table on the same server is accounted for.
backend: mysql
lock: mysql-named
storage: mysql
params: {stock: 100, work: 2ms}
clients: 8
steps:
  - load: {operations: 10}
expect: {exclusion: upheld, isolation: upheld, data: upheld, linearizable: upheld, retention: upheld}
