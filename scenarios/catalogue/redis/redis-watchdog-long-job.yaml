title: A watchdog keeps the lease for as long as the work takes
description: The steps of redis-ttl-too-short, with a lease renewed in the background. b is kept out until a is done.
backend: redis
lock: redis-watchdog
guard: none
params: {ttl: 1s, stock: 1}
clients: [a, b]
steps:
  - run: {client: a, until: read}
  - run: {client: b, wait: 2.5*ttl}
  - run: a
  - run: b
expect: {exclusion: upheld, isolation: upheld, data: upheld, linearizable: upheld}
