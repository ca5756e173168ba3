#!/bin/sh
# Debian's jars. Curator's are named by version, since later ones are free of the bug.
d=/usr/share/java
export CLASSPATH="$d/curator-recipes-5.4.0.jar:$d/curator-framework-5.4.0.jar:$d/curator-client-5.4.0.jar:$d/zookeeper.jar:$d/guava.jar:$d/slf4j-simple.jar"
if [ ! -f $d/curator-recipes-5.4.0.jar ]; then
	echo "Curator 5.4.0 is not in $d. On Debian 12: scripts/deps.sh libcurator-recipes-java default-jdk-headless" >&2
	exit 1
fi
exec "$(dirname "$0")/start.sh"
