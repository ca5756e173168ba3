title: The Lease's count of transitions fences the paused leader
description: >-
  The steps of kubernetes-leader-pause, on a store that rejects a token below the highest it has seen.
  Both clients may still take themselves for the leader.
tags: [pause, leader]
backend: kubernetes
lock: client-go
workload: leader
store: fenced
params: {ttl: 1s}
clients: [a, b]
steps:
  - run: {client: a, until: leading}
  - run: {client: b, until: queued}
  - run: {client: a, until: checked}
  - pause: a
  - run: {client: b, until: leading}
  - heal: a
  - run: a
  - run: b
expect: {data: upheld, exclusion: either, token-order: upheld}
