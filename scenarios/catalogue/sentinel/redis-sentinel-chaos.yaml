title: A Redis lock through Sentinel and a versioned store under random faults
description: >-
  Four buyers run freely through a seeded schedule of network, pause and crash faults. One that hides the
  primary for a second promotes a replica, which may lack the latest grants. Whether the lock then
  breaks is a race; the store keeps the data either way.
tags: [chaos]
backend: redis-sentinel
lock: redis-sentinel
store: versioned
params: {ttl: 1s}
clients: 4
steps:
  - load
  - await: {grants: 10}
  - chaos: {faults: 6}
expect: {data: upheld, isolation: upheld, linearizable: upheld, exclusion: either, token-order: either}
