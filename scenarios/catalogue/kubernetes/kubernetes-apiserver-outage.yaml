title: With no API server there is no leader, and never two
description: >-
  The API server is down for longer than RenewDeadline. The leader cannot renew, and steps down although
  no rival could have taken its place. Once the server is back, b takes the Lease.
tags: [crash, leader]
backend: kubernetes
lock: client-go
workload: leader
store: plain
params: {ttl: 2s}
clients: [a, b]
steps:
  - run: {client: a, until: leading}
  - acquire: {client: b, wait: ttl/2}
  - release: b
  - run: {client: b, until: queued, wait: 4*ttl}
  - kill: {target: n1, for: 1.25*ttl}
  - await: calm
  - run: {client: b, until: leading}
  - run: a
  - run: b
expect: {exclusion: upheld, data: upheld, recovery: upheld}
