#!/bin/sh
# Installs the real servers that are missing. It removes nothing, and starts no service.
# Arguments name further Debian packages; --list only prints ours.
set -eu

packages='redis-server redis-sentinel zookeeper libslf4j-java mariadb-server postgresql pgbouncer'
PATH=$PATH:/usr/sbin

has() {
	for program; do command -v "$program" >/dev/null && return; done
	return 1
}

# A package is not needed if another has the same server, and may conflict with it.
present() {
	case $1 in
	redis-server | redis-sentinel) has redis-server valkey-server ;;
	mariadb-server) has mariadbd mysqld ;;
	postgresql) has postgres /usr/lib/postgresql/*/bin/postgres ;;
	chromium) has google-chrome chromium ;;
	*) false ;;
	esac || [ "$(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null)" = installed ]
}

if [ "${1-}" = --list ]; then
	echo "$packages"
elif has apt-get; then
	missing=
	for package in $packages "$@"; do present "$package" || missing="$missing $package"; done
	[ "$missing" ] || exit 0
	root=
	[ "$(id -u)" -eq 0 ] || root=sudo
	# A package's scripts ask this program before they start a service.
	policy=${POLICY_RC_D:-/usr/sbin/policy-rc.d}
	if [ -e "$policy" ]; then
		$root mv "$policy" "$policy.before-lockpick"
		trap '$root mv "$policy.before-lockpick" "$policy"' EXIT
	else
		trap '$root rm -f "$policy"' EXIT
	fi
	trap 'exit 130' INT TERM HUP
	printf '#!/bin/sh\nexit 101\n' | $root tee "$policy" >/dev/null
	$root chmod 755 "$policy"
	$root apt-get update -qq
	$root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-remove --no-upgrade --no-install-recommends $missing
elif has brew; then
	has redis-server valkey-server || brew install redis
	has mariadbd mysqld || brew install mariadb
	has postgres || brew install postgresql@17
	brew install zookeeper pgbouncer
else
	echo "Neither apt nor Homebrew is here. Install Redis, ZooKeeper, MariaDB or MySQL, and PostgreSQL" >&2
	echo "with your package manager; 'lockpick doctor' says which it finds." >&2
	exit 1
fi
