title: Behind a lock, one client rebuilds the entry
description: The load of cache-stampede. Whoever gets the lock rebuilds; the rest look again once they have it.
backend: redis
lock: redis
workload: cache
params: {ttl: 5s, items: 3, work: 100ms}
clients: 8
steps:
  - load: {operations: 3}
expect: {exclusion: upheld, isolation: upheld, data: upheld, linearizable: upheld}
