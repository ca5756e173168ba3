#!/bin/sh
set -e
CDPATH='' cd -- "$(dirname "$0")"

# Debian's jars, unless CLASSPATH names others.
d=/usr/share/java
jars=${CLASSPATH:-$d/curator-recipes.jar:$d/curator-framework.jar:$d/curator-client.jar:$d/zookeeper.jar:$d/guava.jar:$d/slf4j-simple.jar}

# A build is named after its sources, so it is made once and never outlives an edit.
sum=$({ echo "$jars"; cat ./*.java; } | cksum | tr ' ' -)
build=${XDG_CACHE_HOME:-$HOME/.cache}/lockpick/java/$sum
if [ ! -d "$build" ]; then
	mkdir -p "${build%/*}"
	partial=$(mktemp -d "$build.XXXXXX") # several clients may be compiling at once
	javac -J-XX:TieredStopAtLevel=1 --release 17 -encoding UTF-8 -cp "$jars" -d "$partial" ./*.java >&2 ||
		{ rm -r "$partial"; exit 1; }
	mv "$partial" "$build"
fi
exec java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData -cp "$build:$jars" CuratorLock "$@"
