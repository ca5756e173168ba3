title: wait_timeout turns a named lock into a lease
description: >-
  Client a checks its lock, then freezes. The server closes the idle connection, which frees the lock, and b
  sells the last item. a wakes and writes. Without the timeout, b would have waited for as long as a slept.
tags: [pause, settings]
backend: mysql
lock: mysql-named
settings: {wait_timeout: 1}
store: plain
params: {ttl: 1s, stock: 1}
clients: [a, b]
steps:
  - run: {client: a, until: checked}
  - pause: a
  - run: b
  - heal: a
  - run: a
expect: {exclusion: upheld, data: refuted, isolation: refuted, linearizable: refuted}
