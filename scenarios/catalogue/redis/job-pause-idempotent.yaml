title: An idempotency key makes the second run harmless
description: >-
  The steps of job-pause, on a store that applies the job's effect once for its key.
tags: [pause]
backend: redis
lock: redis
workload: job
store: idempotent
params: {ttl: 1s, work: 20ms}
clients: [a, b]
steps:
  - run: {client: a, until: checked}
  - pause: a
  - run: b
  - heal: a
  - run: a
expect: {exclusion: upheld, data: upheld, linearizable: upheld}
