title: A plain DEL releases someone else's lock
description: >-
  Client a is paused past its lease, and b takes over. a wakes and deletes the key without looking
  whose it is, which lets c in beside b.
tags: [pause]
twin: redis-watch-release
backend: redis
lock: redis-blind-del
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
expect: {owner-release: refuted, exclusion: refuted, isolation: refuted, data: refuted, linearizable: refuted}
