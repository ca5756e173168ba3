title: A kazoo waiter that gives up can leave its node behind
description: >-
  The delete is lost with its connection, and the clean-up swallows that error.
backend: zookeeper
driver: known-bugs/python/kazoo.sh
driver-dir: ../..
store: plain
params: {ttl: 2s}
clients: [a, b]
steps:
  - acquire: a
  - drop: {at: {client: b, command: delete, request: 1}}
  - acquire: {client: b, wait: ttl/4}
  - release: a
  - await: calm
  - acquire: {client: a, wait: 0s}
expect: {truthful: refuted}
