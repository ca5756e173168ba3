title: Jepsen's lost updates under an etcd lock
description: >-
  Five clients update one value under etcd's own mutex, with two-second leases and up to two seconds
  of work, and never check the lock. Every five seconds the leader is paused. A client whose
  keep-alives go to the paused member loses its lease, and if it is at work, its write can undo a
  rival's. That is rare here, and the share is often zero: a new leader starts every lease anew, and
  a waiter whose lease has ended is refused the lock.
tags: [pause, slow]
twin: etcd-jepsen-fenced
backend: etcd
lock: etcd-concurrency
store: plain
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
compare: {lost-updates-share: "Jepsen measured about 18% on etcd 3.4.3"}
expect: {exclusion: either, isolation: either, data: either, linearizable: either}
