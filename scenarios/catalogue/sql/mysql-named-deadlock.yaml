title: MySQL breaks a deadlock between named locks
description: >-
  Clients a and b take two names in opposite order. The server answers one of them with an error at once,
  and both keep the name that they had.
backend: mysql
lock: mysql-named
clients: [a, b]
steps:
  - acquire: {client: a, key: x}
  - acquire: {client: b, key: y}
  - acquire: {client: a, key: y, until: queued}
  - acquire: {client: b, key: x, wait: ttl}
  - release: b
  - release: b
  - release: a
  - release: a
expect: {exclusion: upheld, retention: upheld}
