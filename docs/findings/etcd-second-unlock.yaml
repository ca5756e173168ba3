title: Retrying a failed Unlock frees the session's next lock
lock: etcd-concurrency
params: {ttl: 5s}
steps:
  - acquire: {client: a, key: warm-up}
  - release: a
  - acquire: a
  - drop: {at: {client: a, node: nodes, request: 1}}
  - release: a
  - await: calm
  - acquire: a
  - release: {client: a, stale: true}
  - acquire: {client: b, wait: 1s}
  - check: a
expect: {exclusion: refuted, token-order: refuted}
