title: A rueidislock holder that is cut off believes for half a TTL too long
description: >-
  Its extend gives up at the deadline that it asks for, and not at the one that it has.
backend: redis
driver: bin/rueidislock
driver-dir: ../..
store: plain
params: {ttl: 1s}
clients: [a, b]
steps:
  - acquire: a
  - partition: a
  - acquire: b
  - check: a
expect: {exclusion: refuted}
