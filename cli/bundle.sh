#!/bin/sh
# Adds a Java runtime to the archive of mvn package, so that it needs nothing else. The result is for
# the kind of machine that this runs on. On Windows, run it in Git Bash.
set -eu
target=$(CDPATH='' cd -P -- "$(dirname "$0")" && pwd)/target
name=mcpvisor-$(sed -n 's|.*<version>\(.*\)</version>|\1|p' "$target/../../pom.xml" | head -n 1)
jlink=${JAVA_HOME:+$JAVA_HOME/bin/}jlink

if [ ! -f "$target/$name.tar.gz" ]; then
  echo "There is no $target/$name.tar.gz yet. First run: mvn package -DskipTests" >&2
  exit 2
fi
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
(cd "$scratch" && tar -xzf -) <"$target/$name.tar.gz"

# The last three are found by name: elliptic curves for TLS, code pages, and Netty's buffers.
"$jlink" --output "$scratch/$name/runtime" --strip-java-debug-attributes --no-header-files --no-man-pages \
  --add-modules java.base,java.logging,java.net.http,jdk.httpserver,jdk.crypto.ec,jdk.charsets,jdk.unsupported
"$scratch/$name/runtime/bin/java" -XX:+UseSerialGC -Xshare:dump >/dev/null

case $(uname -s) in
  Darwin) system=macos ;;
  MINGW* | MSYS*) system=windows ;;
  *) system=$(uname -s | tr '[:upper:]' '[:lower:]') ;;
esac
bundle=$target/$name-$system-$(uname -m).tar.gz
(cd "$scratch" && tar -czf - "$name") >"$bundle"
echo "$bundle"
