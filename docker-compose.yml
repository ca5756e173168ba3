# docker compose run --rm lockpick suite
services:
  lockpick:
    image: lockpick:local
    build: .
    pull_policy: never
    entrypoint: [entrypoint.sh]
    working_dir: /work
    init: true
    network_mode: none
    hostname: localhost # Java looks its own name up, and there is no DNS
    cap_add:
      # As root, Lockpick starts SQL servers as nobody, and must still read their /proc entries.
      # The entrypoint drops every capability for any other owner.
      - SYS_PTRACE
    security_opt:
      - no-new-privileges:true
    tmpfs:
      - /tmp:exec,mode=1777
    shm_size: 512m
    volumes:
      # Not just ./runs: the engine would create that as root, and hide who the user is.
      - .:/work
