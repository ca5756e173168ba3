#!/bin/sh
# Go's cache rebuilds only what changed. To import your own module, add it to go.mod with a
# replace line, or add this folder to your workspace and delete GOWORK=off.
CDPATH='' cd -- "$(dirname "$0")" && GOWORK=off exec go run -mod=mod .
