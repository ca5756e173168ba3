title: A crash within Symfony's acquire leaves the lock for 300 s
description: >-
  The first command sets the store's initial TTL, and only the second sets the caller's.
backend: redis
driver: php known-bugs/php/symfony.php
driver-dir: ../..
store: plain
params: {ttl: 400ms}
clients: [a, b]
steps:
  - acquire: {client: a, key: warm-up}
  - release: a
  - kill: {target: a, at: {client: a, command: EVAL, reply: 1}}
  - acquire: a
  - await: calm
  - acquire: b
expect: {recovery: refuted}
