title: Without a TTL, a crashed holder keeps the lock for ever
description: Client a dies holding a key that never expires. b asks until the recovery bound has passed.
tags: [crash]
twin: redis-holder-crash
backend: redis
lock: redis-no-ttl
params: {ttl: 500ms, stock: 1}
clients: [a, b]
steps:
  - run: {client: a, until: granted}
  - kill: a
  - run: b
expect: {recovery: refuted}
