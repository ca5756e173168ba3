name: my-lock-crash
title: A holder dies, and the lock comes free
description: >-
  Client a holds the lock and keeps b waiting, until a is killed.
driver: ./run.sh
driver-dir: .
backend: {{backend}}
store: plain
params: {ttl: 2s}
clients: [a, b]
steps:
  - run: {client: a, until: read}
  - run: {client: b, until: queued}
  - kill: a
  - run: b
expect: {exclusion: upheld, data: upheld, recovery: not-refuted}
