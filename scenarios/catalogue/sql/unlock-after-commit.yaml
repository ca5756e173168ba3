title: Committing before the release keeps the sale
description: >-
  The steps of unlock-before-commit, with each write committed while the lock is held. b finds the item
  sold.
backend: mysql
lock: mysql-named
storage: mysql
params: {stock: 1}
clients: [a, b]
steps:
  - run: {client: a, until: read}
  - run: {client: b, until: queued}
  - run: {client: a, until: released}
  - run: {client: b, until: read}
  - run: a
  - run: b
expect: {exclusion: upheld, isolation: upheld, data: upheld, linearizable: upheld}
