#!/bin/sh
# Runs the tests, then lists what was skipped. Arguments go to `go test`.
set -eu
cd "$(dirname "$0")/.."

# The race detector needs a C compiler, which a machine with only Go may lack.
if command -v "$(go env CC)" >/dev/null; then
	export CGO_ENABLED=1
	set -- -race "$@"
else
	echo "No C compiler, so no race detector."
fi

# Packages take turns: their tests start real servers and share the cores with them.
exec go run gotest.tools/gotestsum@v1.13.0 --format pkgname-and-test-fails -- -p 1 -timeout 30m "$@" ./...
