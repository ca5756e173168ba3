title: A dead holder keeps its permit for as long as others come
description: >-
  The holders share one TTL, which each acquire starts anew. Client a dies with a permit. The semaphore
  goes on working, so nobody notices that it has become a mutex.
tags: [semaphore, crash, flawed]
twin: redis-semaphore-leak-mended
backend: redis
lock: redis-semaphore-one-expiry
params: {ttl: 400ms, permits: 2, bound: 3*ttl}
clients: [a, b, c]
steps:
  - acquire: a
  - kill: a
  - fill: [b, c]
expect: {recovery: refuted}
