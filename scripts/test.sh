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

# The compiler would share the cores with real servers, so it goes first. `make lint` does the vetting.
go list "$race" -export -test -deps ./... >/dev/null
gotestsum="go run gotest.tools/gotestsum@v1.13.0"
$gotestsum --version >/dev/null
run() { $gotestsum --format pkgname-and-test-fails -- "$race" -vet=off -timeout 30m "$@"; }

# Two at a time: the tests mostly wait, but share the cores with real servers.
if [ $# -gt 0 ]; then
	run -p 2 "$@" ./...
	exit
fi
# The command's tests outlast all the others together, so those that use the cores least follow the others.
later=$(sed -n 's/^func \(Test[A-Za-z0-9]*\)(t .*/\1/p' cmd/lockpick/[m-z]*_test.go | paste -sd '|' -)
run -skip "^($later)\$" ./cmd/lockpick &
first=$!
failed=0
# shellcheck disable=SC2046
run -p 1 $(go list ./... | grep -v '/cmd/lockpick$') || failed=1
run -run "^($later)\$" ./cmd/lockpick || failed=1
wait $first || failed=1
exit $failed
