title: Expiry by the database's clock ignores a client's skew
description: >-
  The steps of sql-table-client-skew, with one clock for everyone. b is kept out.
tags: [clock]
backend: postgres
lock: sql-table
params: {ttl: 30s, stock: 1}
clients: [a, b]
steps:
  - run: {client: a, until: read}
  - clock-offset: {target: b, by: 2*ttl}
  - run: {client: b, wait: ttl/100}
  - run: a
expect: {exclusion: upheld, isolation: upheld, data: upheld, linearizable: upheld}
