title: Work that outlasts the TTL needs no fault to oversell
description: >-
  Client a is still working when its lease ends, and never looks at the lock again. b sells the last
  item, and then so does a.
twin: redis-watchdog-long-job
backend: redis
lock: redis
guard: none
params: {ttl: 1s, stock: 1}
clients: [a, b]
steps:
  - run: {client: a, until: read}
  - run: {client: b, wait: 2.5*ttl}
  - run: a
expect: {exclusion: upheld, isolation: refuted, data: refuted, linearizable: refuted}
