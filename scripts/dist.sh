#!/usr/bin/env bash
# Writes a static archive for each of PLATFORMS into dist/, with checksums.
set -euo pipefail
cd "$(dirname "$0")/.."

version=${VERSION:-$(git describe --tags --always --dirty)}
[[ $version =~ ^[A-Za-z0-9._+-]+$ ]] || { echo "VERSION '$version' may hold only letters, digits and . _ + -" >&2; exit 2; }

rm -rf dist
for platform in ${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64}; do
	name=lockpick_${version}_${platform/\//_}
	mkdir -p "dist/$name"
	CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/} \
		go build -ldflags "-s -w -X main.version=$version" -o "dist/$name/lockpick" ./cmd/lockpick
	cp LICENSE README.md "dist/$name"
	tar -C "dist/$name" -czf "dist/$name.tar.gz" lockpick LICENSE README.md
	rm -r "dist/$name"
	echo "dist/$name.tar.gz"
done
cd dist
shasum -a 256 -- *.tar.gz >SHA256SUMS
