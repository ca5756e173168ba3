title: A lock row with no expiry outlives its holder
description: >-
  Client a dies, and nothing ever removes its row. b asks until the recovery bound has passed.
tags: [crash]
twin: sql-table-crash
backend: mysql
lock: sql-table-naive
params: {ttl: 500ms, stock: 1}
clients: [a, b]
steps:
  - run: {client: a, until: granted}
  - kill: a
  - run: b
expect: {recovery: refuted, exclusion: upheld}
