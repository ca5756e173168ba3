version: "2"

linters:
  enable: [depguard, errorlint, misspell, unconvert, unparam]
  exclusions:
    rules:
      # Tests may start real servers and use any lock.
      - path: _test\.go
        linters: [depguard]
  settings:
    # The arrows of docs/architecture.md.
    depguard:
      rules:
        only-cmd-knows-locks:
          files: ["!**/cmd/**", "!**/bench/**", "!**/locks/**"]
          list-mode: lax
          allow:
            - github.com/lockpick/lockpick/locks/driver
            - github.com/lockpick/lockpick/locks/rest
            - github.com/lockpick/lockpick/locks/rows
          deny:
            - pkg: github.com/lockpick/lockpick/locks/
              desc: only cmd imports lock implementations
        locks:
          files: ["**/locks/**"]
          list-mode: lax
          allow:
            - github.com/lockpick/lockpick/locks
          deny: &the-rest
            - pkg: github.com/lockpick/lockpick
              desc: see the import rules in docs/architecture.md
        models:
          files: ["**/models/**"]
          list-mode: lax
          allow:
            - github.com/lockpick/lockpick/checker/history
          deny: *the-rest
        checker:
          files: ["**/checker/**"]
          list-mode: lax
          allow:
            - github.com/lockpick/lockpick/checker
            - github.com/lockpick/lockpick/models
          deny: *the-rest
        reports:
          files: ["**/reports/**"]
          list-mode: lax
          allow:
            - github.com/lockpick/lockpick/checker
            - github.com/lockpick/lockpick/internal/results$
            - github.com/lockpick/lockpick/internal/results/folder
            - github.com/lockpick/lockpick/reports
          deny: *the-rest
        results:
          files: ["**/internal/results/*.go", "**/internal/results/folder/**", "**/internal/memory/**"]
          list-mode: lax
          allow:
            - github.com/lockpick/lockpick/checker
            - github.com/lockpick/lockpick/internal/backend$
            - github.com/lockpick/lockpick/internal/memory
            - github.com/lockpick/lockpick/internal/results/folder
            - github.com/lockpick/lockpick/scenarios
          deny: *the-rest
        judging:
          files: ["**/internal/results/{judge,merge}/**"]
          list-mode: lax
          allow:
            - github.com/lockpick/lockpick/checker
            - github.com/lockpick/lockpick/internal/memory
            - github.com/lockpick/lockpick/internal/results
            - github.com/lockpick/lockpick/internal/suggest
            - github.com/lockpick/lockpick/models
            - github.com/lockpick/lockpick/reports
            - github.com/lockpick/lockpick/scenarios
          deny: *the-rest
        workloads:
          files: ["**/workloads/**"]
          list-mode: lax
          allow:
            - github.com/lockpick/lockpick/checker/history
            - github.com/lockpick/lockpick/locks
            - github.com/lockpick/lockpick/workloads
          deny: *the-rest
        nemesis:
          files: ["**/nemesis/**"]
          list-mode: lax
          allow:
            - github.com/lockpick/lockpick/checker/history
            - github.com/lockpick/lockpick/internal/backend$
            - github.com/lockpick/lockpick/internal/span
            - github.com/lockpick/lockpick/internal/traffic
          deny: *the-rest
        scenarios:
          files: ["**/scenarios/**"]
          list-mode: lax
          allow:
            - github.com/lockpick/lockpick/checker
            - github.com/lockpick/lockpick/internal/backend$
            - github.com/lockpick/lockpick/internal/span
            - github.com/lockpick/lockpick/internal/suggest
            - github.com/lockpick/lockpick/internal/traffic
            - github.com/lockpick/lockpick/locks
            - github.com/lockpick/lockpick/nemesis
            - github.com/lockpick/lockpick/workloads
          deny: *the-rest
        machinery:
          files: ["**/internal/{backend,cluster,reexec,span,suggest,traffic,wire}/**"]
          list-mode: lax
          allow:
            - github.com/lockpick/lockpick/internal/backend$
            - github.com/lockpick/lockpick/internal/cluster
            - github.com/lockpick/lockpick/internal/reexec
            - github.com/lockpick/lockpick/internal/suggest
            - github.com/lockpick/lockpick/internal/testenv
            - github.com/lockpick/lockpick/internal/traffic
            - github.com/lockpick/lockpick/internal/wire
            - github.com/lockpick/lockpick/locks/rest
          deny: *the-rest
        engine:
          files: ["**/internal/engine/**"]
          list-mode: lax
          allow:
            - github.com/lockpick/lockpick/checker
            - github.com/lockpick/lockpick/internal/client
            - github.com/lockpick/lockpick/internal/span
            - github.com/lockpick/lockpick/locks$
            - github.com/lockpick/lockpick/nemesis
            - github.com/lockpick/lockpick/scenarios
            - github.com/lockpick/lockpick/workloads
          deny: *the-rest
        runs:
          files: ["**/internal/{client,compare,doctor,hunt,measure,runner,verify}/**"]
          list-mode: lax
          deny:
            - pkg: github.com/lockpick/lockpick/reports
              desc: what makes a run does not show it

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]
