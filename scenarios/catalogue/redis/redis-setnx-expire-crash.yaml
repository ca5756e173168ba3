title: A crash between SETNX and EXPIRE leaves a lock with no TTL
description: Client a is killed as the reply to its SETNX is on the way, so it never sends EXPIRE.
tags: [crash]
twin: redis-setnx-expire-repair
backend: redis
lock: redis-setnx-expire
params: {ttl: 500ms, stock: 1}
clients: [a, b]
steps:
  - kill: {target: a, at: {client: a, node: n1, reply: 1}}
  - run: a
  - run: b
expect: {recovery: refuted}
