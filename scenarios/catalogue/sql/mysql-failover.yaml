title: A promoted MySQL replica grants a lock that is still held
description: >-
  Client a holds the lock on the primary, which b can no longer reach. The replica is promoted. It was
  never told of the named lock, and grants it to b.
tags: [amnesia, network]
backend: mysql
nodes: 2
lock: mysql-named
params: {stock: 1}
clients: [a, b]
steps:
  - run: {client: a, until: read}
  - refuse: {target: b, from: n1}
  - promote: n2
  - run: {client: b, wait: 2*ttl}
  - run: a
expect: {exclusion: refuted, isolation: refuted, data: refuted, linearizable: refuted}
