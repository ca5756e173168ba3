#!/bin/sh
# Starts Lockpick in its image as the owner of the working folder, who then owns the reports.
set -eu

uid=$(stat -c %u .) gid=$(stat -c %g .)
if [ "$(id -u)" -ne 0 ] || [ "$uid" -eq 0 ]; then
	exec lockpick "$@"
fi

# PostgreSQL refuses a user who has no name.
getent passwd "$uid" >/dev/null || echo "lockpick:x:$uid:$gid::/tmp:/bin/sh" >>/etc/passwd
HOME=/tmp exec setpriv --reuid "$uid" --regid "$gid" --clear-groups lockpick "$@"
