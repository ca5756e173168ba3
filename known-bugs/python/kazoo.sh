#!/bin/sh
CDPATH='' cd -- "$(dirname "$0")" && exec "${PYTHON:-/usr/bin/python3}" -B -m kazoo_lock
