title: Lock returns nil on a reply that is older than the session's end
lock: go-zookeeper
params: {ttl: 2s}
steps:
  - acquire: a
  - release: a
  - pause:
      target: a
      at: {client: a, node: nodes, reply: 2}
      for: 5*ttl
      then: [acquire: b, heal: a]
  - acquire: {client: a, wait: 10*ttl}
  - await: calm
  - check: b
expect: {exclusion: either}
