title: A fast clock gives client-go two leaders
description: >-
  client-go compares no timestamps, so it tolerates any offset between clocks. Its documentation says that it
  tolerates a difference in rate only up to LeaseDuration over RenewDeadline, here 1.5. The leader is cut off,
  and b, whose clock runs ten times as fast, takes the Lease long before a steps down.
tags: [clock, leader]
twin: kubernetes-clock-rate-tolerated
backend: kubernetes
lock: client-go
workload: leader
store: plain
params: {ttl: 3s, release-on-cancel: false}
clients: [a, b]
steps:
  - run: {client: a, until: leading}
  - partition: a
  - clock-rate: {target: b, rate: 10, monotonic: true}
  - run: {client: b, until: leading}
  - sleep: ttl/5
  - heal
  - run: a
  - run: b
expect: {exclusion: refuted, data: refuted, isolation: refuted}
