title: The lock delay saves a short pause, and not a long one
description: >-
  When a session ends, Consul gives its key to nobody for the lock delay. Client a sleeps past its session
  but wakes within the delay: b is still kept out, and the key "short" stays right. Then a sleeps past
  both, and its late write oversells the key "long". The delay is a longer lease, and no fence.
tags: [pause]
twin: consul-gc-pause-fenced
backend: consul
lock: consul
store: plain
params: {ttl: 400ms, lock-delay: 1s, stock: 1}
clients: [a, b]
steps:
  - run: {client: a, key: short, until: checked}
  - pause: a
  - acquire: {client: b, key: short, wait: 3*ttl}
  - release: b
  - heal: a
  - run: a
  - run: {client: b, key: short}
  - run: {client: a, key: long, until: checked}
  - pause: a
  - run: {client: b, key: long}
  - heal: a
  - run: a
expect: {exclusion: upheld, data: refuted, recovery: upheld, isolation: refuted, linearizable: refuted}
