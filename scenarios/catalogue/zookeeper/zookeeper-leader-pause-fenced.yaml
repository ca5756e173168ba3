title: The term's token fences the paused leader's duty
description: >-
  The steps of zookeeper-leader-pause, on a store that rejects a token below the highest it has seen.
tags: [pause, leader]
backend: zookeeper
lock: zookeeper-election
workload: leader
store: fenced
params: {ttl: 1s}
clients: [a, b]
steps:
  - run: {client: a, until: leading}
  - run: {client: b, until: queued}
  - run: {client: a, until: checked}
  - pause: a
  - run: {client: b, until: leading}
  - heal: a
  - run: a
  - run: b
expect: {exclusion: upheld, data: upheld, token-order: upheld, recovery: upheld}
