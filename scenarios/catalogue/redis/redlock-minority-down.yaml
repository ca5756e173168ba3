title: Redlock keeps working with two of five nodes down
description: >-
  Two nodes are killed under load. The other three are a majority, so grants go on.
tags: [crash]
backend: redis
nodes: 5
lock: redlock
store: plain
params: {ttl: 2s}
clients: 3
steps:
  - load: {wait: ttl/2}
  - await: {grants: 20}
  - kill: [n4, n5]
  - await: {grants: 40}
expect: {exclusion: upheld, isolation: upheld, data: upheld, linearizable: upheld}
