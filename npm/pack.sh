#!/bin/sh
# Builds the npm package mcpvisor, and the one with this system's Java runtime, into cli/target. Prints their paths.
# The runtime is made from the JDK in JAVA_HOME, which should be 25 or later. On Windows, run this in Git Bash.
set -eu
root=$(CDPATH='' cd -P -- "$(dirname "$0")/.." && pwd)
target=$root/cli/target
version=$(sed -n 's|.*<version>\(.*\)</version>|\1|p' "$root/pom.xml" | head -n 1)
systems='linux-x64 linux-arm64 darwin-arm64 darwin-x64 win32-x64'

archive=$target/mcpvisor-$version.tar.gz
if [ ! -f "$archive" ] || [ -n "$(find "$root"/pom.xml "$root"/*/pom.xml "$root"/*/src/main -type f -newer "$archive" | head -n 1)" ]; then
  (
    [ -f "${JAVA_HOME:-}/bin/javac" ] || [ "$(uname -s)" != Linux ] || unset JAVA_HOME # It is a JDK for Windows.
    cd "$root" && mvn -B -q -Dquick -Dmaven.test.skip -pl cli -am package
  ) >&2
fi
bundle=$("$root/cli/bundle.sh")
system=$(basename "$bundle" .tar.gz | sed "s/^mcpvisor-$version-//; s/macos/darwin/; s/windows/win32/; s/x86_64/x64/; s/aarch64/arm64/")

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
tar -xzf - <"$bundle"
built=mcpvisor-$version
jar=$built/lib/mcpvisor.jar
digest=$(node -p 'crypto.createHash("sha256").update(fs.readFileSync(process.argv[1])).digest("hex")' "$jar")

mkdir -p system/lib
cp -RL "$built/runtime" "$root/LICENSE" system
cat >system/package.json <<END
{
  "name": "@mcpvisor/$system",
  "version": "$version",
  "description": "The Java runtime that mcpvisor uses on $system.",
  "license": "Apache-2.0 AND GPL-2.0-only WITH Classpath-exception-2.0",
  "os": ["${system%-*}"],
  "cpu": ["${system#*-}"],
  "preferUnplugged": true
}
END
case $system in linux-*) (cd system && npm pkg set 'libc[]=glibc') ;; esac
if [ -f "$built/lib/serve.aot" ]; then
  mv "$built"/lib/*.aot system/lib
  seconds=$(node -p 'String(Math.floor(fs.statSync(process.argv[1]).mtimeMs / 1000))' "$jar")
  (cd system && npm pkg set "jarSha256=$digest" && npm pkg set --json "jarSeconds=$seconds")
fi

mkdir -p main/app
cp -R "$root/npm/bin" "$root/npm/lib" "$root/npm/package.json" "$built/README.md" "$built/LICENSE" main
cp -R "$built/bin" "$built/lib" main/app
set -- "version=$version" "jarSha256=$digest"
for each in $systems; do set -- "$@" "optionalDependencies.@mcpvisor/$each=$version"; done
(cd main && npm pkg set "$@")

for package in main system; do
  file=$(npm pack --silent "./$package")
  mv "$file" "$target"
  echo "$target/$file"
done
