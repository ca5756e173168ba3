title: With fencing, Jepsen's etcd test loses no update
description: >-
  The steps of etcd-jepsen-lost-updates, on a store that rejects a revision below the highest it has seen.
tags: [pause, slow]
backend: etcd
lock: etcd-concurrency
store: fenced
guard: none
params: {ttl: 2s, work: 0s..ttl}
clients: 5
steps:
  - load
  - await: {grants: 2}
  - repeat:
      times: 12
      steps:
        - pause: leader
        - sleep: 2*ttl
        - heal
        - sleep: ttl/2
expect: {exclusion: either, isolation: upheld, data: upheld, linearizable: upheld}
