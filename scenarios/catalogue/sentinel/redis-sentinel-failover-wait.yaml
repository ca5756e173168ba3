title: With WAIT, a grant that no replica has is refused
description: >-
  Replication is held up, so a's WAIT times out and it is refused. After the failover b and then a are
  granted by the new primary. WAIT closes this window but not every one: Sentinel may still promote a
  replica that did not acknowledge.
tags: [amnesia, network]
backend: redis-sentinel
lock: redis-sentinel
store: plain
params: {ttl: 30s, stock: 1, wait: 1}
clients: [a, b]
steps:
  - partition: {target: n1, from: [n2, n3]}
  - run: {client: a, until: read, wait: 0s}
  - failover: leader
  - run: {client: b, until: read, wait: ttl/8}
  - run: {client: a, wait: ttl/30} # b keeps a out
  - run: b
  - run: a
expect: {exclusion: upheld, token-order: upheld, isolation: upheld, data: upheld, linearizable: upheld}
