title: Behind a pooler in transaction mode, a session lock lets everyone in
description: >-
  The lock belongs to the server's session, which PgBouncer lends to b as soon as a's statement has ended.
  To PostgreSQL that is the holder entering again. No fault is needed. In a larger pool it is luck which
  session a statement gets, and a release that gets another leaves the lock held for good.
tags: [settings]
twin: pgbouncer-transaction-lock
backend: pgbouncer
settings: {pool_mode: transaction, default_pool_size: 1}
lock: postgres-advisory
store: plain
params: {stock: 1}
clients: [a, b]
steps:
  - run: {client: a, until: read}
  - run: {client: b, wait: 0s}
  - run: a
expect: {exclusion: refuted, data: refuted, isolation: refuted, linearizable: refuted}
