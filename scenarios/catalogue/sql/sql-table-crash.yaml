title: An expiry frees the lock row of a crashed holder
description: >-
  Client a dies holding the lock, and b takes the row over when it has expired.
tags: [crash]
backend: mysql
lock: sql-table
params: {ttl: 500ms, stock: 1}
clients: [a, b]
steps:
  - run: {client: a, until: granted}
  - kill: a
  - run: b
expect: {exclusion: upheld, data: upheld, recovery: upheld, token-order: upheld}
