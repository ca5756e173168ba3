name: my-lock-pause
title: A paused holder writes after its lease has ended
description: >-
  Client a checks its lock, then freezes. The lease ends and b sells the last item. a wakes and writes.
  No lock can prevent that alone: run it again with --store versioned to see the remedy.
driver: ./run.sh
driver-dir: .
backend: redis
store: plain
params: {ttl: 1s, stock: 1}
clients: [a, b]
steps:
  - run: {client: a, until: checked}
  - pause: a
  - run: b
  - heal: a
  - run: a
expect: {exclusion: upheld, data: refuted}
