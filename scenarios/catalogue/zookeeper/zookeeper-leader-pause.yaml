title: A paused leader's duty lands after its successor's
description: >-
  Client a leads, checks that it still does, and freezes before its next duty. ZooKeeper elects b, which
  does its own. a wakes and does the duty that it had checked for. The election was sound throughout.
tags: [pause, leader]
twin: zookeeper-leader-pause-fenced
backend: zookeeper
lock: zookeeper-election
workload: leader
store: plain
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
expect: {exclusion: upheld, data: refuted, token-order: upheld, recovery: upheld, isolation: refuted}
