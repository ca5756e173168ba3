title: A ZooKeeper lock and a versioned store under random faults
description: Four buyers run freely through a seeded schedule of network, pause and crash faults.
tags: [chaos]
backend: zookeeper
lock: zookeeper
store: versioned
params: {ttl: 2s} # The lock needs three heartbeats within a TTL, which a busy machine may not give it in 1 s.
clients: 4
steps:
  - load
  - await: {grants: 10}
  - chaos: {faults: 4}
expect: {data: upheld, isolation: upheld, linearizable: upheld}
