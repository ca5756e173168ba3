title: A row lock outlasts a pause of its holder
description: >-
  Client a is paused between its check and its write, for longer than the TTL that ends a lease. Its
  transaction stays open, so b is blocked until a has committed.
tags: [pause]
backend: mysql
lock: sql-for-update
params: {ttl: 500ms, stock: 2}
clients: [a, b]
steps:
  - run: {client: a, until: checked}
  - pause: a
  - run: {client: b, wait: 2*ttl}
  - heal: a
  - run: a
  - run: b
expect: {exclusion: upheld, isolation: upheld, data: upheld, linearizable: upheld}
