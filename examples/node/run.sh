#!/bin/sh
# A node_modules in or above this folder comes before Debian's modules.
NODE_PATH=${NODE_PATH:-/usr/share/nodejs} exec node "$(dirname "$0")/lock.cjs"
