# One story a document, and one column for each name. The first of a name gives the column its words.
# A lock gets the first whose tags name its backend's shape (see stories.go); no tags suit any.
#
# Where the story is not about expiry, the TTL is long: a lease that ran out on a slow machine would hide the fault.
# Before the fault strikes the holder, b asks for 100 ms: exclusion is upheld only if a rival is seen kept out.
name: no-fault
title: No fault
description: Four clients compete for one key.
params: {ttl: 30s, work: 5ms}
clients: 4
steps:
  - run: {client: c1, until: read} # On a busy machine, the load's holds can be too short to show a rival kept waiting.
  - run: {client: c2, wait: 100ms}
  - run: c1
  - load: {operations: 10}
---
name: holder-paused
title: Holder paused
description: The holder is stopped between its check and its write. A rival waits for up to three TTLs.
params: {ttl: 2s}
steps:
  - run: {client: a, until: read}
  - run: {client: b, wait: 100ms}
  - run: {client: a, until: checked}
  - pause: a
  - run: {client: b, wait: 3*ttl}
  - heal: a
  - run: a
  - run: b
---
name: holder-crashed
title: Holder crashed
description: The holder is killed after its read, and a rival asks for the lock.
params: {ttl: 2s}
steps:
  - run: {client: a, until: read}
  - run: {client: b, wait: 100ms}
  - kill: a
  - run: b
---
name: holder-partitioned
title: Holder cut off
description: The holder loses the network after its read. A rival waits for up to two TTLs, and then the holder goes on.
params: {ttl: 2s}
steps:
  - run: {client: a, until: read}
  - run: {client: b, wait: 100ms}
  - partition: {target: a, for: 2*ttl+1500ms}
  - run: {client: b, wait: 2*ttl}
  - run: a
  - await: calm
  - run: b
---
name: connection-reset
title: Connection reset
description: The holder's connections are reset during a stall, far shorter than the TTL, between its check and its write.
params: {ttl: 30s}
steps:
  - run: {client: a, until: read}
  - run: {client: b, wait: 100ms}
  - run: {client: a, until: checked}
  - pause: a
  - reset: a
  - run: {client: b, wait: 1s}
  - heal: a
  - run: a
---
name: server-crash
title: Server crash
description: While the lock is held, a leader that can be replaced is killed and another takes over. Any other server is killed and restarts with its data.
tags: [consensus, replicated, sharded]
params: {ttl: 30s}
steps:
  - run: {client: a, until: read}
  - run: {client: b, wait: 100ms}
  - sleep: 200ms # for an asynchronous replica to catch up; one that has not is amnesia
  - failover: leader
  - run: {client: b, wait: 2s}
  - run: a
---
name: server-crash
params: {ttl: 30s}
steps:
  - run: {client: a, until: read}
  - run: {client: b, wait: 100ms}
  - kill: n1
  - heal: n1
  - run: {client: b, wait: 2s}
  - run: a
---
name: clock-jump
title: Clock jump
description: While the lock is held, the wall clock of every node jumps forward by two TTLs.
params: {ttl: 30s}
steps:
  - run: {client: a, until: read}
  - run: {client: b, wait: 100ms}
  - clock-jump: {target: nodes, by: 2*ttl}
  - run: {client: b, wait: 2s}
  - run: a
---
name: amnesia
title: Server amnesia
description: While the lock is held, a replica that lacks the grant is promoted. Where there is no such replica, one server that has the grant restarts empty.
tags: [promoted]
nodes: 2
params: {ttl: 30s}
steps:
  - run: b
  - sleep: 200ms # for the replica to get the tables
  - refuse: {target: n2, from: n1}
  - reset: {target: n2, from: n1}
  - run: {client: a, until: read}
  - run: {client: b, wait: 100ms}
  - refuse: {target: b, from: n1}
  - reset: {target: b, from: n1}
  - promote: n2
  - run: {client: b, wait: 2s}
  - run: a
---
name: amnesia
tags: [replicated]
params: {ttl: 30s}
steps:
  - partition: {target: n1, from: [n2, n3]}
  - run: {client: a, until: read}
  - run: {client: b, wait: 100ms}
  - failover: leader
  - run: {client: b, wait: 4s}
  - run: a
---
name: amnesia
tags: [sharded]
params: {ttl: 30s}
steps:
  - run: b # which shows whose slot the lock is in
  - partition: {target: leader, from: nodes}
  - run: {client: a, until: read}
  - run: {client: b, wait: 100ms}
  - failover: leader
  - run: {client: b, wait: 4s}
  - run: a
---
name: amnesia
tags: [fronted]
params: {ttl: 30s}
steps:
  - run: {client: a, until: read}
  - run: {client: b, wait: 100ms}
  - wipe: nodes
  - heal
  - run: {client: b, wait: 2s}
  - run: a
---
name: amnesia
tags: [consensus]
params: {ttl: 30s}
steps:
  - run: {client: a, until: read}
  - run: {client: b, wait: 100ms}
  - wipe: leader
  - heal
  - run: {client: b, wait: 2s}
  - run: a
---
name: amnesia
tags: [independent-5]
params: {ttl: 30s}
steps:
  - partition: {target: a, from: [n4, n5]}
  - run: {client: a, until: read}
  - run: {client: b, wait: 100ms}
  - partition: {target: b, from: [n1, n2]}
  - wipe: n3
  - heal: n3
  - run: {client: b, until: written, wait: 4s}
  - heal: [a, b]
  - run: a
---
name: amnesia
tags: [independent-3]
params: {ttl: 30s}
steps:
  - partition: {target: a, from: n3}
  - run: {client: a, until: read}
  - run: {client: b, wait: 100ms}
  - partition: {target: b, from: n1}
  - wipe: n2
  - heal: n2
  - run: {client: b, until: written, wait: 4s}
  - heal: [a, b]
  - run: a
---
name: amnesia
params: {ttl: 30s}
steps:
  - run: {client: a, until: read}
  - run: {client: b, wait: 100ms}
  - wipe: n1
  - heal: n1
  - run: {client: b, wait: 2s}
  - run: a
