title: A holder that is cut off from etcd gives up in time
description: >-
  The steps of etcd-lib-late-loss, with a deadline counted from when the last renewal was sent. a
  knows that the lock is lost before b can have it.
tags: [network]
backend: etcd
lock: etcd
store: plain
params: {ttl: 1s}
clients: [a, b]
steps:
  - run: {client: a, until: granted}
  - partition: a
  - run: b
  - heal: a
  - run: a
expect: {exclusion: upheld, isolation: upheld, data: upheld, linearizable: upheld, token-order: upheld, recovery: upheld}
