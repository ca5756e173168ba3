# The shortest plays come first, since the first play that has a placement tells it.
name: hold
clients: [a, b]
steps:
  - acquire: a
  - acquire: {client: b, wait: ttl/4}
  - release: b
  - check: a
  - release: a
---
name: try
clients: [a, b]
steps:
  - acquire: {client: a, wait: 0s}
  - acquire: {client: b, wait: 0s}
  - release: b
  - check: a
  - release: a
---
name: hand-off
clients: [a, b]
steps:
  - run: {client: a, until: read}
  - run: {client: b, until: queued}
  - run: {client: a, until: checked}
  - run: a
  - run: {client: b, until: granted}
  - acquire: {client: a, wait: 0s} # A waiter whose entry has expired may be granted, and keep nobody out.
  - release: a
  - run: b
---
# The extend comes late enough that a lease which it fails to move ends well before its holder thinks.
name: extend
tags: [extend]
clients: [a, b]
steps:
  - acquire: a
  - sleep: ttl/3
  - extend: a
  - acquire: {client: b, wait: 0s}
  - release: b
  - check: a
  - release: a
---
# A lock that writes in its own transaction must have committed by its release.
name: commit
tags: [store]
clients: [a, b]
steps:
  - run: {client: a, until: released}
  - run: {client: b, until: read}
  - run: a
  - run: b
---
name: stale handles
clients: [a, b, c]
steps:
  - acquire: a
  - release: a
  - acquire: b
  - extend: {client: a, stale: true}
  - release: {client: a, stale: true}
  - acquire: {client: c, wait: 0s}
  - check: b
  - release: c
  - release: b
---
# A process's old handle must not touch its own new grant, nor revive a free lock.
name: own stale handle
clients: [a, b]
steps:
  - acquire: a
  - release: a
  - acquire: a
  - release: {client: a, stale: true}
  - acquire: {client: b, wait: 0s}
  - check: a
  - release: b
  - release: a
  - extend: {client: a, stale: true}
---
name: first use
tags: [new-client]
clients: [a, b]
steps:
  - acquire: b
  - release: b
---
name: shared process
tags: [concurrent]
clients: [a, b, c]
share: [[a, c]]
steps:
  - acquire: a
  - acquire: {client: c, wait: 0s}
  - release: c
  - acquire: {client: c, key: other}
  - release: c
  - acquire: {client: b, wait: 0s}
  - release: b
  - acquire: {client: c, until: queued}
  - release: a
  - acquire: c
  - release: {client: a, stale: true}
  - acquire: {client: b, wait: 0s}
  - release: b
  - release: c
---
# One task of a process waits, and a second asks beside it.
name: shared wait
tags: [concurrent]
clients: [a, b, c]
share: [[a, c]]
steps:
  - acquire: b
  - acquire: {client: a, until: queued}
  - acquire: {client: c, wait: 0s}
  - release: c
  - release: b
  - acquire: a
  - release: a
  - run: c
---
# The first waiter gives up, which must neither let in nor strand the second.
name: three clients
clients: [a, b, c]
steps:
  - acquire: a
  - acquire: {client: b, until: queued, wait: ttl/4}
  - run: {client: c, until: queued}
  - acquire: b
  - release: b
  - run: {client: b, until: queued}
  - check: a
  - release: a
  - run: c
  - run: b
---
# Once a has the lock, all its messages are renewals. This play takes only the mild faults.
name: renewal
tags: [renews]
clients: [a, b]
steps:
  - acquire: a
  - sleep: ttl/2
  - run: {client: b, wait: 2*ttl}
  - check: a
  - release: a
---
# The holder overstays its lease, and then carries on as if it had not.
name: overrun
clients: [a, b, c]
steps:
  - acquire: a
  - acquire: {client: b, wait: 1.5*ttl}
  - check: a
  - extend: a
  - release: a
  - acquire: {client: c, wait: 0s}
  - check: b
  - release: c
  - release: b
---
# A rival comes and goes after the lease has ended, and the old holder extends.
name: comeback
clients: [a, b]
steps:
  - acquire: a
  - run: {client: b, wait: 1.5*ttl}
  - extend: a
  - check: a
  - release: a
---
name: reentry
tags: [reentrant]
clients: [a, b]
steps:
  - acquire: a
  - acquire: a
  - release: a
  - acquire: {client: b, wait: 1.3*ttl}
  - check: a
  - release: b
  - release: a
---
# The waiter waits longer than the TTL, and the release comes just as a renewal is due.
name: long hold
clients: [a, b]
steps:
  - acquire: a
  - acquire: {client: b, until: queued, wait: 4*ttl}
  - keep: {client: a, for: 2*ttl}
  - release: a
  - acquire: b
  - keep: {client: b, for: 2*ttl/3}
  - release: b
---
name: cancel
tags: [cancel, no-faults]
clients: [a, b]
steps:
  - acquire: a
  - acquire: {client: b, until: queued}
  - cancel: b
  - release: a
  - acquire: b
  - release: b
---
name: contention
tags: [no-faults]
clients: [a, b, c]
steps:
  - load: {clients: [a, b, c], for: ttl/2, wait: ttl}
---
name: extend and overrun
tags: [extend, no-faults]
clients: [a, b]
steps:
  - acquire: a
  - extend: a
  - sleep: ttl/2
  - extend: a
  - acquire: {client: b, wait: 1.5*ttl}
  - check: a
  - release: a
  - release: b
---
# Some bugs need a hundredth acquire, or a tenth extend.
name: long use
tags: [no-faults]
clients: [a, b]
steps:
  - repeat: {times: 130, steps: [acquire: a, release: a]}
  - acquire: a
  - repeat: {times: 20, steps: [extend: a]}
  - acquire: {client: b, wait: 1.5*ttl}
  - check: a
  - release: a
  - release: b
---
name: odd TTL
tags: [odd-ttl]
clients: [a, b]
steps:
  - acquire: a
  - acquire: {client: b, wait: 1.2*ttl}
  - check: a
  - release: a
  - release: b
---
name: extend with an odd TTL
tags: [odd-ttl, extend]
clients: [a, b]
steps:
  - acquire: a
  - extend: a
  - acquire: {client: b, wait: 1.2*ttl}
  - check: a
  - release: a
  - release: b
---
# The plays tagged counting have two free permits, and all others one.
name: side by side
tags: [counting]
clients: [a, b, c]
steps:
  - acquire: a
  - acquire: b
  - acquire: {client: c, wait: 0s}
  - release: c
  - release: b
  - acquire: c
  - acquire: {client: b, wait: 0s}
  - release: b
  - check: a
  - release: a
  - release: c
---
# The older hold ends by itself, which must free one permit and no more.
name: permits of two ages
tags: [counting]
clients: [a, b, c, d]
steps:
  - acquire: a
  - sleep: 2*ttl/3
  - acquire: b
  - acquire: {client: c, wait: ttl}
  - acquire: {client: d, wait: 0s}
  - check: b
  - release: d
  - release: b
  - release: c
  - release: a
---
name: one permit extended
tags: [counting, extend]
clients: [a, b, c, d]
steps:
  - acquire: a
  - acquire: b
  - sleep: 2*ttl/3
  - extend: a
  - acquire: {client: c, wait: ttl}
  - acquire: {client: d, wait: 0s}
  - check: a
  - release: d
  - release: a
  - release: c
  - release: b
---
name: two permits in one process
tags: [counting, no-faults]
clients: [a, b, c]
steps:
  - acquire: a
  - acquire: {client: a, wait: 0s}
  - acquire: {client: b, wait: 0s}
  - release: a
  - acquire: {client: c, wait: 0s}
  - check: a
  - release: a
  - release: b
  - release: c
---
# Each reader in turn is the one that stays, and must go on keeping the writer out.
name: two readers
tags: [shared]
clients: [a, b, c]
steps:
  - acquire: {client: a, mode: shared}
  - acquire: {client: b, mode: shared}
  - release: a
  - acquire: {client: c, wait: 0s}
  - release: c
  - acquire: {client: a, wait: 0s}
  - release: a
  - release: {client: a, stale: true}
  - acquire: {client: c, wait: 0s}
  - check: b
  - release: c
  - release: b
---
name: readers of two ages
tags: [shared]
clients: [a, b, c]
steps:
  - acquire: {client: a, mode: shared}
  - sleep: 2*ttl/3
  - acquire: {client: b, mode: shared}
  - acquire: {client: c, wait: ttl/2}
  - release: c
  - release: a
  - acquire: {client: c, wait: 0s}
  - check: b
  - release: c
  - release: b
---
name: one reader extended
tags: [shared, extend]
clients: [a, b, c]
steps:
  - acquire: {client: a, mode: shared}
  - acquire: {client: b, mode: shared}
  - sleep: 2*ttl/3
  - extend: a
  - acquire: {client: c, wait: ttl/2}
  - check: a
  - release: c
  - release: a
  - release: b
---
name: a writer between readers
tags: [shared]
clients: [a, b, c]
steps:
  - acquire: {client: a, mode: shared}
  - acquire: {client: c, until: queued}
  - acquire: {client: b, mode: shared, wait: ttl/8}
  - release: a
  - release: b
  - acquire: c
  - acquire: {client: b, wait: 0s}
  - check: c
  - release: b
  - release: c
---
# A reader asks to write beside another, and then a writer reads and stops reading.
name: a change of mode
tags: [shared, no-faults]
clients: [a, b]
steps:
  - acquire: {client: a, mode: shared}
  - acquire: {client: b, mode: shared}
  - acquire: {client: a, mode: exclusive, wait: 0s}
  - check: b
  - release: a
  - release: a
  - release: b
  - acquire: {client: a, mode: exclusive}
  - acquire: {client: a, wait: 0s}
  - release: a
  - acquire: {client: b, wait: 0s}
  - check: a
  - release: b
  - release: a
---
# Readers relieve each other, so that there is always one, while a writer waits.
name: starvation
tags: [shared, no-faults, starves]
clients: [a, b, c]
steps:
  - acquire: {client: a, mode: shared}
  - acquire: {client: c, until: queued}
  - repeat:
      times: 3
      steps: [acquire: {client: b, mode: shared, wait: 0s}, release: a, acquire: {client: a, wait: 0s}, release: b]
  - release: a
  - acquire: c
  - release: c
