# The performance runs, in the form of faults.yaml. A lock's runs share their servers, so they have one TTL, and node-loss comes last.
# Where the load may never make a client wait, one acquire is refused on purpose, so that exclusion is put to the test.
name: low-contention
title: Low contention
description: 4 clients on 16 keys for 1 s, with 1 ms of work and a TTL of 2 s.
durable: true
params: {ttl: 2s, work: 1ms, items: 16}
clients: 4
steps:
  - load: {for: 1s}
  - acquire: c1
  - acquire: {client: c2, wait: 1ms}
  - release: c2
  - release: c1
---
name: high-contention
title: High contention
description: 8 clients on one key for 1.5 s, with 1 ms of work and a TTL of 2 s.
durable: true
params: {ttl: 2s, work: 1ms}
clients: 8
steps:
  - load: {for: 1500ms}
---
name: takeover
title: Takeover after a holder's crash
description: From the kill of a new holder to its rival's grant, with a TTL of 2 s.
durable: true
params: {ttl: 2s, work: 1ms}
steps:
  - acquire: a
  - acquire: {client: b, wait: 1ms}
  - release: b
  - release: a
  - run: {client: a, until: read}
  - kill: a
  - run: b
---
name: node-loss
title: Availability under node loss
description: The leader, or else the first node, is killed and stays down. This is the share of the next 3 s, in slices of 100 ms, in which one of 4 clients made a sale.
tags: [consensus, replicated]
durable: true
params: {ttl: 2s, work: 1ms, items: 4}
clients: 4
steps:
  - acquire: c1
  - acquire: {client: c2, wait: 1ms}
  - release: c2
  - release: c1
  - load: {wait: 250ms}
  - await: {grants: 80} # by when the store has set up every key
  - kill: leader
  - sleep: 3s
---
name: node-loss
durable: true
params: {ttl: 2s, work: 1ms, items: 4}
clients: 4
steps:
  - acquire: c1
  - acquire: {client: c2, wait: 1ms}
  - release: c2
  - release: c1
  - load: {wait: 250ms}
  - await: {grants: 80} # by when the store has set up every key
  - kill: n1
  - sleep: 3s
