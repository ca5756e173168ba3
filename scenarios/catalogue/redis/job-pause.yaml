title: A paused job runner runs the nightly job a second time
description: >-
  Runner a finds the job not done, checks its lock, and freezes past the TTL. b runs the job. a wakes
  and runs it too.
tags: [pause]
twin: job-pause-idempotent
backend: redis
lock: redis
workload: job
store: plain
params: {ttl: 1s, work: 20ms}
clients: [a, b]
steps:
  - run: {client: a, until: checked}
  - pause: a
  - run: b
  - heal: a
  - run: a
expect: {exclusion: upheld, isolation: refuted, data: refuted, linearizable: refuted}
