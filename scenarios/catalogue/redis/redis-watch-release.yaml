title: WATCH and MULTI release only the owner's lock
description: >-
  The steps of redis-blind-del, with a release that checks the key's value first. c is kept out.
tags: [pause]
backend: redis
lock: redis-watch
params: {ttl: 1500ms, stock: 3}
clients: [a, b, c]
steps:
  - run: {client: a, until: written}
  - pause: a
  - run: {client: b, until: read}
  - heal: a
  - run: a
  - run: {client: c, wait: ttl/10}
  - run: {client: b, until: written}
expect: {owner-release: upheld, exclusion: upheld, isolation: upheld, data: upheld, linearizable: upheld}
