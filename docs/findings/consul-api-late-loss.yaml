title: A consul/api holder that is cut off goes on believing
description: >-
  Its channel closes only when a blocking query ends, and that query has no deadline.
lock: consul-api
store: plain
params: {ttl: 1s}
clients: [a, b]
steps:
  - acquire: a
  - partition: a
  - acquire: b
  - check: a
expect: {exclusion: refuted}
