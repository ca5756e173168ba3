title: client-go tolerates a clock that is a fifth too fast
description: >-
  The steps of kubernetes-clock-rate, with a difference in rate below LeaseDuration over RenewDeadline.
tags: [clock, leader]
backend: kubernetes
lock: client-go
workload: leader
store: plain
params: {ttl: 3s, release-on-cancel: false}
clients: [a, b]
steps:
  - run: {client: a, until: leading}
  - partition: a
  - clock-rate: {target: b, rate: 1.2, monotonic: true}
  - run: {client: b, until: leading}
  - sleep: ttl/5
  - heal
  - run: a
  - run: b
expect: {exclusion: upheld, data: upheld}
