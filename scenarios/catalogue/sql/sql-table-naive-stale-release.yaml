title: A DELETE with no owner check removes the successor's row
description: >-
  Client a is paused for so long that its row is cleared away, and b takes over. a wakes and deletes the
  row without looking whose it is, which lets c in beside b.
tags: [pause]
twin: sql-table-stale-release
backend: postgres
lock: sql-table-naive
params: {ttl: 1500ms, stock: 3, cleanup: true}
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
