title: Every client rebuilds the same expired cache entry
description: Eight clients miss at once, and with no lock each does the expensive rebuild.
twin: cache-stampede-locked
backend: redis
lock: none
workload: cache
params: {ttl: 5s, items: 3, work: 100ms}
clients: 8
steps:
  - load: {operations: 3}
expect: {exclusion: refuted, isolation: refuted, data: refuted, linearizable: refuted}
