title: Symfony's PdoStore lets a rival in early, with no fault
description: >-
  Expiry is in whole seconds, so a lease of one second ends at the next tick of the clock. Each round starts later in its second.
backend: postgres
driver: php known-bugs/php/symfony.php
driver-dir: ../..
store: plain
params: {ttl: 1s}
clients: [a, b]
steps:
  - repeat:
      times: 4
      steps:
        - acquire: a
        - acquire: {client: b, wait: 0.6*ttl}
        - release: b
        - release: a
        - sleep: ttl/10
expect: {exclusion: refuted, retention: either}
