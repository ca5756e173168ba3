title: With three of five nodes down, Redlock stops and waits
description: >-
  Three nodes are killed under load, and later come back with their data. Nobody is granted in
  between: Redlock gives up availability, not exclusion.
tags: [crash]
backend: redis
nodes: 5
lock: redlock
store: plain
params: {ttl: 2s}
clients: 3
steps:
  - load: {wait: ttl/8}
  - await: {grants: 20}
  - kill: [n3, n4, n5]
  - await: {refusals: 6}
  - heal
  - await: {grants: 20}
expect: {exclusion: upheld, isolation: upheld, data: upheld, linearizable: upheld}
