#!/bin/sh
# Runs the tests, then lists what was skipped. Arguments go to `go test`.
set -eu
cd "$(dirname "$0")/.."

# The race detector needs a C compiler, which a machine with only Go may lack.
race=-race=false
if command -v "$(go env CC)" >/dev/null; then
	export CGO_ENABLED=1
	race=-race
else
	echo "No C compiler, so no race detector."
fi

# Two packages at a time: their tests mostly wait, but share the cores with real servers.
# The compiler would too, so it goes first. `make lint` does the vetting.
go list "$race" -export -test -deps ./... >/dev/null
exec go run gotest.tools/gotestsum@v1.13.0 --format pkgname-and-test-fails -- "$race" -vet=off -p 2 -timeout 30m "$@" ./...
