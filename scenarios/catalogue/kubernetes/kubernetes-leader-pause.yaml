title: A paused client-go leader goes on after its successor has begun
description: >-
  Client a leads, checks that it still does, and freezes. b sees the Lease unchanged for its duration,
  takes it and does a duty. a wakes and does its own: it steps down only once a renewal has failed
  for a whole RenewDeadline. The package's documentation says that it does not fence.
tags: [pause, leader]
twin: kubernetes-leader-pause-fenced
backend: kubernetes
lock: client-go
workload: leader
store: plain
params: {ttl: 1s}
clients: [a, b]
steps:
  - run: {client: a, until: leading}
  - run: {client: b, until: queued}
  - run: {client: a, until: checked}
  - pause: a
  - run: {client: b, until: leading}
  - heal: a
  - run: a
  - run: b
expect: {data: refuted, isolation: refuted, exclusion: either, token-order: upheld}
