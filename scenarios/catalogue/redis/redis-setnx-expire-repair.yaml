title: A rival adds the TTL that a crashed client left out
description: The steps of redis-setnx-expire-crash, with rivals that set a TTL on a key that has none.
tags: [crash]
backend: redis
lock: redis-setnx-expire
params: {ttl: 500ms, stock: 1, repair: true}
clients: [a, b]
steps:
  - kill: {target: a, at: {client: a, node: n1, reply: 1}}
  - run: a
  - run: b
expect: {recovery: upheld}
