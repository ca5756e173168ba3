title: After an error, a rueidislock waiter sleeps on a free lock
description: >-
  It waits for the key to change, and nobody is going to change it.
backend: redis
driver: bin/rueidislock
driver-dir: ../..
store: plain
params: {ttl: 400ms}
clients: [a]
steps:
  - acquire: {client: a, key: warm-up}
  - release: a
  - error: {with: READONLY, at: {client: a, command: EVALSHA, request: 1}}
  - acquire: a
expect: {recovery: refuted}
