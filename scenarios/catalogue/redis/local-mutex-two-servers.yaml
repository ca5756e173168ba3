title: A mutex in each process excludes nobody in the other
description: Like Java's synchronized on two application servers, each process lets in one buyer, and both sell the last item.
tags: [control]
twin: redis-contention
backend: redis
lock: local-mutex
params: {stock: 1, work: 20ms}
clients: [a, b]
steps:
  - run: {client: a, until: read}
  - run: b
  - run: a
expect: {exclusion: refuted, isolation: refuted, data: refuted, linearizable: refuted}
