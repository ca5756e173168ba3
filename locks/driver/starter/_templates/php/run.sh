#!/bin/sh
exec php -d display_errors=stderr "$(dirname "$0")/lock.php"
