title: A TTL frees the lock of a crashed holder
description: Client a dies holding the lock, and b takes over when the lease ends.
tags: [crash]
backend: redis
lock: redis
params: {ttl: 500ms, stock: 1}
clients: [a, b]
steps:
  - run: {client: a, until: granted}
  - kill: a
  - run: b
expect: {exclusion: upheld, data: upheld, recovery: upheld}
