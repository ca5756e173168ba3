title: A row lock does not follow a failover
description: >-
  Client a has locked the row on the primary, which b can no longer reach. Row locks are not replicated,
  so the promoted replica lets b lock it too, and each server sells the last item.
tags: [amnesia, network]
backend: postgres
nodes: 2
lock: sql-for-update
params: {stock: 1}
clients: [a, b]
steps:
  - run: {client: a, until: read}
  - refuse: {target: b, from: n1}
  - promote: n2
  - run: {client: b, wait: 2*ttl}
  - run: a
expect: {exclusion: refuted, data: refuted, linearizable: refuted}
