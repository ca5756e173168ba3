title: An idempotency key survives a crash before the marker
description: The steps of job-crash-before-marker, on a store that applies the job's effect once for its key.
tags: [crash]
backend: redis
lock: redis
workload: job
store: idempotent
params: {ttl: 1s}
clients: [a, b]
steps:
  - run: {client: a, until: applied}
  - kill: a
  - run: b
expect: {exclusion: upheld, data: upheld, recovery: upheld}
