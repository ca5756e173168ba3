title: Five nodes do not help a paused holder
description: >-
  Client a checks its Redlock, then freezes past the TTL. b sells the last item, and a wakes and
  sells it again. Redlock has no token to fence with; the remedy is a versioned store.
tags: [pause]
backend: redis
lock: redlock
store: plain
params: {ttl: 1s, stock: 1, work: 20ms}
clients: [a, b]
steps:
  - run: {client: a, until: checked}
  - pause: a
  - run: b
  - heal: a
  - run: a
expect: {exclusion: upheld, isolation: refuted, data: refuted, linearizable: refuted}
