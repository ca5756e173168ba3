title: A Lock that loses its connection leaves a node that the session keeps alive
lock: go-zookeeper
params: {ttl: 2s}
steps:
  - acquire: a
  - release: a
  - drop: {at: {client: a, node: nodes, reply: 2}}
  - acquire: a
  - await: calm
  - run: b
expect: {recovery: refuted}
