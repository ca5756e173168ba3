title: A holder cut off with the old leader gives up before its successor starts
description: >-
  Client a and the leader are cut off from everyone else. The other servers elect a new
  leader and expire a's session. By the time b is granted, a's own deadline has passed, so it does
  not write. After the partition heals, waiters are served in order.
tags: [network]
backend: zookeeper
lock: zookeeper
params: {ttl: 1500ms}
clients: [a, b, c, d]
steps:
  - run: {client: a, until: read}
  - partition: {target: [a, leader]}
  - run: {client: b, until: read, wait: 2*ttl+15s}  # an election comes first
  - run: a
  - heal
  - run: {client: c, until: queued}
  - run: {client: d, until: queued}
  - run: b
  - run: c
  - run: d
expect:
  exclusion: upheld
  isolation: upheld
  data: upheld
  linearizable: upheld
  token-order: upheld
  recovery: upheld
  fairness: upheld
