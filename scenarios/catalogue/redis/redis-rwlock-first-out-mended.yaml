title: A reader removes only itself
description: >-
  The steps of redis-rwlock-first-out, on a lock whose release removes one holder.
tags: [rwlock]
backend: redis
lock: redis-rwlock
guard: none
params: {ttl: 2s, stock: 5}
clients: [a, b, c]
steps:
  - run: {client: a, mode: shared, until: read}
  - run: {client: b, mode: shared, until: read}
  - run: a
  - run: {client: c, wait: 200ms}
  - run: b
expect: {exclusion: upheld, data: upheld}
