title: A Redis lock and a versioned store under random faults
description: Four buyers run freely through a seeded schedule of network, pause and crash faults.
tags: [chaos]
backend: redis
lock: redis
store: versioned
params: {ttl: 500ms}
clients: 4
steps:
  - load
  - await: {grants: 10}
  - chaos: {faults: 6}
expect: {data: upheld, isolation: upheld, linearizable: upheld}
