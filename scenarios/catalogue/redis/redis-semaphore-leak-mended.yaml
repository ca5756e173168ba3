title: Each permit expires by itself
description: >-
  The steps of redis-semaphore-leak, on a semaphore that keeps an expiry for each holder.
tags: [semaphore, crash]
backend: redis
lock: redis-semaphore
params: {ttl: 400ms, permits: 2, bound: 3*ttl}
clients: [a, b, c]
steps:
  - acquire: a
  - kill: a
  - fill: [b, c]
expect: {recovery: upheld, exclusion: upheld}
