title: Waiters with a bounded GET_LOCK give up
description: >-
  Eight clients each wait for less time than one sale takes. Most are answered busy, and the sales of
  the rest are all accounted for.
backend: mysql
lock: mysql-named
storage: mysql
params: {stock: 100, work: 50ms}
clients: 8
steps:
  - load: {operations: 8, wait: work/2}
expect: {exclusion: upheld, isolation: upheld, data: upheld, linearizable: upheld}
