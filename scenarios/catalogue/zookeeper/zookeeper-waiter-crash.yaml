title: A waiter's death does not let the next one past the holder
description: >-
  b, c and d queue behind a, and b is killed. When b's node expires, c's watch fires; c must look
  again and go on waiting, not take the event for a grant. c and d are then served in order.
tags: [crash]
backend: zookeeper
lock: zookeeper
params: {ttl: 1500ms}
clients: [a, b, c, d]
steps:
  - run: {client: a, until: read}
  - run: {client: b, until: queued, wait: 3*ttl+5s}
  - run: {client: c, until: queued, wait: 3*ttl+5s}
  - run: {client: d, until: queued, wait: 3*ttl+5s}
  - kill: b
  - keep: {client: a, for: ttl+500ms}
  - run: a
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
