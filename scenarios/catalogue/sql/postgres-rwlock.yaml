title: Shared advisory locks keep a writer out until the last reader leaves
description: >-
  Two clients read. A writer waits until both have finished their reports. Then all three read and write freely.
tags: [rwlock]
backend: postgres
lock: postgres-advisory-rwlock
clients: [a, b, c]
steps:
  - run: {client: a, mode: shared, until: read}
  - run: {client: b, mode: shared, until: read}
  - run: {client: c, until: queued}
  - run: a
  - run: b
  - run: c
  - load: {operations: 5}
expect: {exclusion: upheld, data: upheld, isolation: upheld}
