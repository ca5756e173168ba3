title: With no lock, concurrent buyers oversell
description: Eight clients read the stock, work, and write it back, with nothing to keep them apart. No fault is needed.
tags: [control]
twin: redis-contention
backend: redis
lock: none
params: {stock: 100, work: 5ms}
clients: 8
steps:
  - load: {operations: 10}
expect: {exclusion: refuted, isolation: refuted, data: refuted, linearizable: refuted}
