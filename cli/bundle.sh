#!/bin/sh
# Adds a Java runtime to the archive of mvn package, so that it needs nothing else. The result is for
# the kind of machine that this runs on. On Windows, run it in Git Bash. On Linux, a JDK for Windows in
# JAVA_HOME gives the archive for Windows, through Wine.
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

case $(uname -s) in
  Darwin) system=macos ;;
  MINGW* | MSYS*) system=windows ;;
  *) system=$(uname -s | tr '[:upper:]' '[:lower:]') ;;
esac
wine='' exe=''
if [ "$system" = linux ] && [ -f "$jlink.exe" ]; then system=windows wine=wine exe=.exe; fi

# The last three are found by name: TCP's keepalive, elliptic curves for TLS, and Netty's buffers.
modules=java.base,java.logging,jdk.httpserver,jdk.net,jdk.crypto.ec,jdk.unsupported
# Windows also needs its code pages and its certificate store.
[ "$system" != windows ] || modules=$modules,jdk.charsets,jdk.crypto.mscapi
(
  cd "$scratch/$name"
  $wine "$jlink$exe" --output runtime --strip-java-debug-attributes --no-header-files --no-man-pages --add-modules "$modules"
  # The names of the JVM's functions serve only its crash reports.
  if [ "$system" = linux ] && command -v strip >/dev/null; then strip runtime/lib/server/libjvm.so; fi
  # Only Java 25's caches still work in another folder. Without them, the JDK's own classes get an archive.
  if [ "$system" != windows ] && grep -Eq '^JAVA_VERSION="(2[5-9]|[3-9][0-9])' runtime/release; then
    lib/tune 2>"$scratch/tune.log" || { cat "$scratch/tune.log" && exit 1; }
  else
    $wine "runtime/bin/java$exe" -XX:+UseSerialGC -Xshare:dump >/dev/null
  fi
) >&2

bundle=$target/$name-$system-$(uname -m).tar.gz
(cd "$scratch" && tar -czf - "$name") >"$bundle"
echo "$bundle"
