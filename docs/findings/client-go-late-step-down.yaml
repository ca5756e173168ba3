title: With ReleaseOnCancel, a client-go leader that is cut off leads past its lease
description: >-
  No clock is wrong. Once its renewals have failed, the elector tries to release the Lease before it
  ends the leader's context, and that request hangs too.
lock: client-go
workload: leader
store: plain
params: {ttl: 3s}
clients: [a, b]
steps:
  - run: {client: a, until: leading}
  - run: {client: b, until: queued}
  - partition: a
  - run: {client: b, until: leading}
  - sleep: ttl/5
  - heal
  - run: a
  - run: b
expect: {exclusion: either}
