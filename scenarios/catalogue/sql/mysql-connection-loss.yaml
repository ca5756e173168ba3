title: A lost connection frees a MySQL named lock, and the holder is not told
description: >-
  Client a checks its lock and is paused. Its connection to the lock is reset, so the server frees the
  lock and b sells the last item. a wakes and writes over another connection.
tags: [network, pause]
twin: mysql-contention
backend: mysql
lock: mysql-named
storage: mysql
params: {stock: 1}
clients: [a, b]
steps:
  - run: {client: a, until: read}
  - run: {client: b, wait: 0s} # refused, while a has its connection
  - run: {client: a, until: checked}
  - pause: a
  - reset: {target: a, from: n1}
  - run: {client: b, wait: ttl}
  - heal: a
  - run: a
expect: {exclusion: upheld, isolation: refuted, data: refuted, linearizable: refuted}
