title: No lock helps a job that dies before marking itself done
description: Runner a applies the effect and is killed before it sets the marker. b takes over and applies it again.
tags: [crash]
twin: job-crash-idempotent
backend: redis
lock: redis
workload: job
store: plain
params: {ttl: 1s}
clients: [a, b]
steps:
  - run: {client: a, until: applied}
  - kill: a
  - run: b
expect: {exclusion: upheld, data: refuted, recovery: upheld}
