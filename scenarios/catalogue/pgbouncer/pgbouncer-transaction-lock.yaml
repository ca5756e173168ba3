title: A transaction's lock is safe behind the same pooler
description: >-
  The steps of pgbouncer-session-lock, with pg_try_advisory_xact_lock in a transaction that stays open.
  PgBouncer keeps the connection for a until it commits.
tags: [settings]
backend: pgbouncer
settings: {pool_mode: transaction}
lock: postgres-advisory-xact
store: plain
params: {stock: 1}
clients: [a, b]
steps:
  - run: {client: a, until: read}
  - run: {client: b, wait: 0s}
  - run: a
expect: {exclusion: upheld, data: upheld}
