title: An etcd leader that is cut off grants nothing
description: >-
  Under load, the leader loses its peers while clients can still reach it. The other two elect a
  new one, clients move over, and grants go on.
tags: [network]
backend: etcd
lock: etcd
store: plain
params: {ttl: 3s}
clients: 3
steps:
  - load
  - await: {grants: 10}
  - partition: {target: leader, from: nodes}
  - await: {grants: 20}
  - heal
  - await: {grants: 10}
expect: {exclusion: upheld, isolation: upheld, data: upheld, linearizable: upheld, token-order: upheld, recovery: upheld}
