#!/bin/sh
# Builds the programs under servers/: Consul, the Lease server, and the drivers on their client libraries.
# They go where `go install` puts them, or into the folder that is named. A first build takes some minutes.
set -eu
cd "$(dirname "$0")/../servers"

for module in */go.mod; do
	# Another consul on the PATH is used in place of ours.
	if [ "$module" = consul/go.mod ] && [ $# -eq 0 ] && command -v consul >/dev/null; then continue; fi
	echo "Building servers/${module%/*}" >&2
	if [ $# -eq 0 ]; then
		CGO_ENABLED=0 go -C "${module%/*}" install -ldflags '-s -w' ./...
	else
		CGO_ENABLED=0 go -C "${module%/*}" build -ldflags '-s -w' -o "$1/" ./...
	fi
done
