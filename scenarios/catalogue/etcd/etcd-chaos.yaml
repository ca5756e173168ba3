title: An etcd lock and a versioned store under random faults
description: Four buyers run freely through a seeded schedule of network, pause and crash faults.
tags: [chaos]
backend: etcd
lock: etcd
store: versioned
params: {ttl: 1s}
clients: 4
steps:
  - load
  - await: {grants: 10}
  - chaos: {faults: 6}
expect: {exclusion: upheld, isolation: upheld, data: upheld, linearizable: upheld, token-order: upheld}
