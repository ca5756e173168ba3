title: An owner column keeps a stale release off the successor's row
description: >-
  The steps of sql-table-naive-stale-release, with a release that names its owner. c is kept out.
tags: [pause]
backend: postgres
lock: sql-table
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
expect: {owner-release: upheld, exclusion: upheld, isolation: upheld, data: upheld, linearizable: upheld, token-order: upheld}
