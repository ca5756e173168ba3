title: etcd's stock client may learn of its loss after the rival's grant
description: >-
  The holder is cut off. The library counts its lease from when a keep-alive was answered, and looks
  at that deadline once a second, so Session.Done often fires only after b has the lock. It is a
  race between the library's timer and the server's.
tags: [network]
twin: etcd-holder-partition
backend: etcd
lock: etcd-concurrency
store: plain
params: {ttl: 1s}
clients: [a, b]
steps:
  - run: {client: a, until: granted}
  - partition: a
  - run: b
  - heal: a
  - run: a
expect: {exclusion: either, isolation: upheld, data: upheld, linearizable: upheld, token-order: upheld, recovery: upheld}
