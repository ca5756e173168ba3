title: With ReleaseOnCancel, a client-go leader that is cut off leads past its lease
description: >-
  No clock is wrong. Once its renewals have failed, the elector tries to release the Lease before it
  ends the leader's context, and that request hangs too.
lock: client-go
store: plain
params: {ttl: 1s}
clients: [a, b]
steps:
  - acquire: a
  - partition: a
  - acquire: b
  - check: a
expect: {exclusion: refuted}
