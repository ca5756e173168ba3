title: A MySQL named lock and a versioned store under random faults
description: >-
  Four buyers run freely through a seeded schedule of network, pause and crash faults.
tags: [chaos]
backend: mysql
lock: mysql-named
store: versioned
params: {ttl: 500ms}
clients: 4
steps:
  - load
  - await: {grants: 10}
  - chaos: {faults: 6}
expect: {isolation: upheld, data: upheld, linearizable: upheld}
