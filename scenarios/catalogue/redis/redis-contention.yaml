title: A Redis lock keeps eight buyers apart
description: The load of no-lock, behind SET NX PX. Every sale is accounted for.
backend: redis
lock: redis
params: {ttl: 5s, stock: 100, work: 5ms}
clients: 8
steps:
  - load: {operations: 10}
expect: {exclusion: upheld, isolation: upheld, data: upheld, linearizable: upheld, token-order: upheld}
