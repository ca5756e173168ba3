title: A former client-go leader frees its successor's Lease
description: >-
  With ReleaseOnCancel, it fetches the Lease but asks its own old record whether it leads. Then c gets in beside b.
lock: client-go
store: plain
params: {ttl: 1s}
clients: [a, b, c]
steps:
  - acquire: a
  - pause: a
  - acquire: b
  - heal: a
  - sleep: ttl/10
  - release: a
  - acquire: {client: c, wait: ttl/2}
  - check: b
expect: {exclusion: refuted, owner-release: refuted}
