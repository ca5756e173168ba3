#!/bin/sh
# Debian's python3-redis belongs to /usr/bin/python3. Set PYTHON to use another.
exec "${PYTHON:-/usr/bin/python3}" -B "$(dirname "$0")/lock.py"
