#!/usr/bin/env bash
# Builds the image lockpick:local. FROM=packages needs no registry; FROM=registry needs only Docker.
set -euo pipefail
cd "$(dirname "$0")/.."

packages="$(scripts/deps.sh --list) etcd-server"
base=lockpick-base:$(cksum <<<"$packages" | cut -d ' ' -f 1)
arch=$(docker version --format '{{.Server.Arch}}')

has_base() { docker image inspect "$base" >/dev/null 2>&1; }

# Debian 12 as the host's apt knows it. On any other host that is nothing, and mmdebstrap chooses.
# shellcheck disable=SC2016
sources() {
	apt-get indextargets --format 'deb $(REPO_URI) $(CODENAME) $(COMPONENT)' 'Origin: Debian' |
		sed -n '/ bookworm[a-z-]* main$/p' | sort -u
}

make_base() {
	command -v mmdebstrap >/dev/null || { echo 'FROM=packages needs mmdebstrap: apt-get install mmdebstrap' >&2; exit 1; }
	mapfile -t mirrors < <(sources)
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	# Through a file, so that a failed bootstrap is never imported.
	mmdebstrap --variant=apt --architectures="$arch" --include="$packages" --dpkgopt=force-unsafe-io \
		bookworm "$work/base.tar" "${mirrors[@]}" </dev/null
	docker import "$work/base.tar" "$base"
}

from=registry
if command -v go >/dev/null && { has_base || command -v mmdebstrap >/dev/null; }; then from=packages; fi

case ${FROM:-$from} in
packages)
	echo "Building lockpick:local from Debian's packages ($base), with no registry."
	has_base || make_base
	CGO_ENABLED=0 GOOS=linux GOARCH=$arch go build -ldflags '-s -w' -o bin/image/lockpick ./cmd/lockpick
	GOOS=linux GOARCH=$arch scripts/servers.sh "$PWD/bin/image"
	docker build --force-rm --tag lockpick:local --target prebuilt --build-arg BASE="$base" .
	;;
registry)
	echo "Building lockpick:local from the registry's golang and debian images."
	docker build --force-rm --tag lockpick:local .
	;;
*)
	echo "FROM is '$FROM'; it must be packages or registry" >&2
	exit 2
	;;
esac
