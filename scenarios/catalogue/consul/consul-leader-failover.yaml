title: A Consul lock outlives the leader that granted it
description: >-
  Client a holds the lock while the leader is killed. The new leader has the key and the session, so b
  is refused before and after, and gets the lock only once a has released it.
tags: [crash]
backend: consul
lock: consul
store: plain
params: {ttl: 20s}
clients: [a, b]
steps:
  - run: {client: a, until: read}
  - run: {client: b, wait: 0s}
  - failover: leader
  - run: {client: b, wait: 300ms}
  - run: a
  - run: b
expect: {exclusion: upheld, data: upheld, token-order: upheld}
