title: A Lock whose reply is lost leaves a key that the session keeps alive
lock: etcd-concurrency
params: {ttl: 2s}
steps:
  - acquire: {client: a, key: warm-up}
  - release: a
  - partition: {target: a, one-way: in}
  - acquire: {client: a, wait: ttl/8}
  - heal
  - run: b
expect: {recovery: refuted}
