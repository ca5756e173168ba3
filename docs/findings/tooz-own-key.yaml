title: A tooz acquire that is tried again loses to its own key
description: >-
  The reply is lost, and the second attempt has a new token.
backend: redis
driver: known-bugs/python/tooz.sh
driver-dir: ../..
store: plain
params: {ttl: 2s}
clients: [a, b]
steps:
  - acquire: {client: a, key: warm-up}
  - release: a
  - drop: {at: {client: a, command: SET, reply: 1}}
  - acquire: {client: a, wait: 0s}
  - await: calm
  - acquire: {client: b, wait: 0s}
expect: {truthful: refuted}
