#!/bin/sh
# Installs the real servers. Arguments name further Debian packages; --list only prints ours.
set -eu

packages='redis-server redis-sentinel zookeeper libslf4j-java mariadb-server postgresql pgbouncer'

if [ "${1-}" = --list ]; then
	echo "$packages"
elif command -v apt-get >/dev/null; then
	root=
	[ "$(id -u)" -eq 0 ] || root=sudo
	$root apt-get update -qq
	$root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
		$packages "$@"
elif command -v brew >/dev/null; then
	brew install redis zookeeper mariadb postgresql@17 pgbouncer
else
	echo "Neither apt nor Homebrew is here. Install Redis, ZooKeeper, MariaDB or MySQL, and PostgreSQL" >&2
	echo "with your package manager; 'lockpick doctor' says which it finds." >&2
	exit 1
fi
